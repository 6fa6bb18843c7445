// A matrix in compressed sparse row format that owns its arrays, and its view.
#pragma once

#include <spla/formats/csr_matrix.h>
