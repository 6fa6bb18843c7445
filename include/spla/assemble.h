// Builds a matrix from unordered triplets.
#pragma once

#include <spla/algebra/assemble.h>
