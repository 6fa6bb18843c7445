// `convert(from, to)`, between any two formats, memory spaces and element types.
#pragma once

#include <spla/formats/store_triplets.h>
