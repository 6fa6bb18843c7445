// The operations of spla::blas, under the path that CUSP has for them.
#pragma once

#include <spla/blas/elementwise.h>
#include <spla/blas/matrix.h>
#include <spla/blas/reductions.h>
