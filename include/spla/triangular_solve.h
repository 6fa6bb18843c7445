// Solves with one triangle of a sparse matrix.
#pragma once

#include <spla/triangular/triangular_solve.h>
