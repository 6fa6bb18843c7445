// A matrix in coordinate format that owns its arrays, and its view.
#pragma once

#include <spla/formats/coo_matrix.h>
