// `convert(from, to)`, between any two formats, memory spaces and element types. It is documented
// in detail/conversion.h.
#pragma once

#include <spla/detail/conversion.h>
#include <spla/detail/store_triplets.h>
