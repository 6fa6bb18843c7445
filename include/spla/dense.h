// Dense factorizations and solves by LAPACK and cuSOLVER, for the CMake target spla::dense.
//   spla::dense::solve(D, x, b);
#pragma once

#include <spla/array2d.h>
#include <spla/dense/cholesky.h>
#include <spla/dense/eigh.h>
#include <spla/dense/least_squares.h>
#include <spla/dense/lu.h>
#include <spla/dense/mixed_cholesky.h>
#include <spla/dense/options.h>
#include <spla/dense/qr.h>
#include <spla/dense/solve.h>
#include <spla/dense/svd.h>
