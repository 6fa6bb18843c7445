// Imposes Dirichlet values on a system, and keeps its pattern and symmetry.
//   spla::fix_unknowns(A, b, rows, 0.0);
#pragma once

#include <spla/algebra/fix_unknowns.h>
