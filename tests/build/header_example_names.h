// The names that the public headers' examples take as given. Nothing is linked, so none is defined.
#pragma once

#include <spla/all.h>

#include <algorithm>
#include <cstddef>
#include <iostream>
#include <tuple>
#include <vector>

#include <dlpack/dlpack.h>

namespace header_examples {

// As much of an mdspan as spla asks for, since C++20 has none.
struct any_mdspan {
  using element_type = double;
  using data_handle_type = double*;
  using reference = double&;

  static constexpr std::size_t rank() { return 2; }
  static constexpr bool is_always_strided() { return true; }
  [[nodiscard]] double* data_handle() const;
  [[nodiscard]] std::size_t size() const;
  [[nodiscard]] std::size_t extent(std::size_t axis) const;
  [[nodiscard]] std::size_t stride(std::size_t axis) const;
};

extern any_mdspan span;
extern DLTensor tensor;
extern spla::context ctx;
extern spla::stream_handle stream;
extern std::size_t n;
extern spla::csr_matrix<int, double, spla::host_memory> A, B, C;
extern spla::csr_matrix<int, double, spla::device_memory> device_A;
extern spla::array2d<double, spla::host_memory> D, X, member_values, sides;
extern spla::array2d<int, spla::host_memory> elements;
extern spla::permutation_matrix<int, spla::host_memory> P;
extern spla::array1d<double, spla::host_memory> x, y, b, values, shifts;
extern spla::array1d<int, spla::host_memory> rows, columns, offsets, labels;
extern spla::monitor<double> monitor;
extern spla::precond::diagonal<double, spla::host_memory> M;

}  // namespace header_examples
