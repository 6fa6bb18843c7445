// What the .cu half of the mixed program offers to the .cpp half.
#pragma once

#include <spla/array1d.h>
#include <spla/csr_matrix.h>

#include <string>

namespace mixed {

using host_matrix = spla::csr_matrix<int, double, spla::host_memory>;
using host_array = spla::array1d<double, spla::host_memory>;
using device_view = spla::array_view<double, spla::device_memory>;

std::string runtime_version();

host_array multiply_on_host(const host_matrix& A, host_array::const_view x);

// Takes over the matrix, grows it to 5 x 5 with no entries, and hands it back.
host_matrix regrow(host_matrix A);

// Copies A and the elements to the device, and multiplies A by the part that `choose` returns.
host_array multiply_on_device(const host_matrix& A, const host_array& elements,
                              device_view (*choose)(device_view));

}  // namespace mixed
