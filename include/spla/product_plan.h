// The pattern of a product of two sparse matrices, found once for many sets of values.
#pragma once

#include <spla/algebra/product_plan.h>
