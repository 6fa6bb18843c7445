// The products of a sparse matrix. Each format's header brings what its own products need.
#pragma once

#include <spla/multiply/block.h>
#include <spla/multiply/semiring.h>
#include <spla/multiply/sparse.h>
#include <spla/multiply/vector.h>
