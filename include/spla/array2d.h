// A dense matrix that owns its elements, in host or device memory.
//   spla::array2d<double, spla::host_memory> M{{1, 2}, {3, 4}};
#pragma once

#include <spla/formats/array2d.h>
#include <spla/multiply/dense.h>
