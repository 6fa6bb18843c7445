// The lower and upper triangles of a matrix.
#pragma once

#include <spla/algebra/kept_entries.h>
