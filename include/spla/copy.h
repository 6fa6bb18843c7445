// `copy(from, to)`, between any two containers or views.
#pragma once

#include <spla/formats/store_triplets.h>
