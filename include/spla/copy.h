// `copy(from, to)`, between any two containers or views. It is documented in detail/conversion.h.
#pragma once

#include <spla/convert.h>
