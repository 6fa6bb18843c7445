// A matrix in compressed sparse row format that owns its arrays, and its view.
//   auto view = spla::make_csr_matrix_view(n, n, values.size(), offsets, columns, values);
//   spla::csr_matrix<int, double, spla::host_memory> owner(view);
#pragma once

#include <spla/formats/csr_matrix.h>
