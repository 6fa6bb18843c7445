// Dot products, norms and the other BLAS operations on vectors and dense matrices.
//   spla::blas::axpy(x, y, -spla::blas::dotc(x, y));  // y -= <x, y> x
#pragma once

#include <spla/blas/elementwise.h>
#include <spla/blas/matrix.h>
#include <spla/blas/reductions.h>
