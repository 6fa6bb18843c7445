// A matrix in block compressed sparse row format that owns its arrays, and its view.
#pragma once

#include <spla/formats/bsr_matrix.h>
#include <spla/multiply/dense.h>
#include <spla/multiply/padded.h>
