// The containers that a program may use after including only a solver, a preconditioner, or a
// gallery, graph or file header.
#pragma once

#include <spla/formats/array1d.h>
#include <spla/formats/array2d.h>
#include <spla/formats/coo_matrix.h>
#include <spla/formats/csr_matrix.h>
#include <spla/multiply/dense.h>
