// Operators that are known only by what they do to a vector.
#pragma once

#include <spla/iterative/linear_operator.h>
