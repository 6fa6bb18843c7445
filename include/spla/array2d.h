// A dense matrix that owns its elements, in host or device memory.
#pragma once

#include <spla/formats/array2d.h>
#include <spla/multiply/dense.h>
