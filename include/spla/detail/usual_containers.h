// The containers that a program may use after including only a solver, a preconditioner, or a
// gallery, graph or file header.
#pragma once

#include <spla/array1d.h>
#include <spla/array2d.h>
#include <spla/coo_matrix.h>
#include <spla/csr_matrix.h>
