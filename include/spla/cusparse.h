// The cuSPARSE adapter: `handle`, `make_descriptor` and a vendor product. CMake target
// spla::cusparse.
#pragma once

#include <spla/interop/cusparse.h>
