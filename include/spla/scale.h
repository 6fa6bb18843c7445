// Scales a matrix's rows or columns in place.
#pragma once

#include <spla/algebra/scale.h>
