// The operations of spla::blas.
#pragma once

#include <spla/blas/elementwise.h>
#include <spla/blas/matrix.h>
#include <spla/blas/reductions.h>
