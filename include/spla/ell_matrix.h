// A matrix in ELLPACK format that owns its arrays, and its view.
#pragma once

#include <spla/formats/ell_matrix.h>
#include <spla/multiply/dense.h>
#include <spla/multiply/padded.h>
