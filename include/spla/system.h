// The GPUs and CUDA versions that are present; nothing here throws for lack of a driver.
//   for (const spla::device_info& device : spla::devices()) std::cout << device.name << '\n';
#pragma once

#include <spla/core/system.h>
