// The order of a list of triplets, found once for many sets of values.
//   spla::assembly_plan plan(n, n, rows, columns);
//   plan.assemble(A, values);
#pragma once

#include <spla/algebra/assemble.h>
