// Everything that needs no library to link.
#pragma once

#include <spla/array1d.h>
#include <spla/array2d.h>
#include <spla/assemble.h>
#include <spla/blas.h>
#include <spla/bsr_matrix.h>
#include <spla/complex.h>
#include <spla/convert.h>
#include <spla/coo_matrix.h>
#include <spla/copy.h>
#include <spla/csr_matrix.h>
#include <spla/dia_matrix.h>
#include <spla/ell_matrix.h>
#include <spla/exception.h>
#include <spla/hyb_matrix.h>
#include <spla/io/matrix_market.h>
#include <spla/memory.h>
#include <spla/multiply.h>
#include <spla/plan.h>
#include <spla/print.h>
#include <spla/system.h>
#include <spla/transpose.h>
#include <spla/verify.h>
#include <spla/version.h>
