// cuSPARSE's handle, descriptors and product, for the CMake target spla::cusparse.
//   auto descriptor = spla::cusparse::make_descriptor(device_A);  // pass descriptor.get()
#pragma once

#include <spla/interop/cusparse.h>
