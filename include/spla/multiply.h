// The products of a sparse matrix. Each format's header brings what its own products need.
#pragma once

#include <spla/multiply/multiply.h>
