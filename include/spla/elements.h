// Assembles a matrix from the matrices of finite elements.
//   spla::assemble_elements(A, n, elements, values);
#pragma once

#include <spla/algebra/elements.h>
