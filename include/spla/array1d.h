// A vector that owns its elements, in host or device memory.
//   spla::array1d<double, spla::host_memory> ones(100, 1.0);
#pragma once

#include <spla/formats/array1d.h>
