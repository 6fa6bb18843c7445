// A permutation matrix that owns its array, and its view.
#pragma once

#include <spla/formats/permutation_matrix.h>
#include <spla/multiply/permutation.h>
