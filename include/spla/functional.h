// Function objects for `thrust::transform` and `std::transform`, and for the functions of a
// semiring or of `elementwise`. Each runs on the host and on the device, and neither waits nor
// throws: its arithmetic is the language's own.
#pragma once

#include <spla/core/functional.h>
