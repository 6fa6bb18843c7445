// A vector that owns its elements, in host or device memory.
#pragma once

#include <spla/formats/array1d.h>
