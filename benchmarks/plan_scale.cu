// How a plan's times grow from 22 million entries to 2.2 billion, which is past 2^31. The matrices
// are made on the device, and every row of each product is checked. Needs 80 GB of device memory.
#include <spla/plan.h>

#include <cstdio>
#include <iostream>

#include "device_timer.h"

namespace {

template <class T>
using device_array = spla::array1d<T, spla::device_memory>;
using spla::detail::split_mix;

enum class pattern : std::uint8_t { stencil, banded, uniform };

// The values are small whole numbers, so that a row's sum is exact in any order.
struct generated_matrix {
  static constexpr std::size_t row_length = 27;

  pattern kind;
  std::size_t size;

  [[nodiscard]] __device__ static float whole_number(std::size_t i, std::uint64_t seed) {
    return static_cast<float>(split_mix(seed, i) % 15) - 7;
  }

  [[nodiscard]] __device__ std::size_t column(std::size_t k) const {
    const std::size_t row = k / row_length;
    const std::size_t place = k % row_length;
    if (kind == pattern::stencil) {
      return (row + place % 3 + place / 3 % 3 * 300 + place / 9 * 90'000) % size;
    }
    const std::size_t span = (kind == pattern::banded ? 4000 : size) / row_length;
    return ((kind == pattern::banded ? row : 0) + place * span + split_mix(1, k) % span) % size;
  }
};

struct write_arrays {
  generated_matrix matrix;
  std::int64_t* offsets;
  int* columns;
  float* values;
  float* x;

  __device__ void operator()(std::size_t k) const {
    columns[k] = static_cast<int>(matrix.column(k));
    values[k] = generated_matrix::whole_number(k, 2);
    if (k <= matrix.size) offsets[k] = static_cast<std::int64_t>(k * generated_matrix::row_length);
    if (k < matrix.size) x[k] = generated_matrix::whole_number(k, 3);
  }
};

struct is_wrong {
  generated_matrix matrix;
  const float* y;

  __device__ bool operator()(std::size_t row) const {
    float sum = 0;
    for (std::size_t place = 0; place < generated_matrix::row_length; ++place) {
      const std::size_t k = row * generated_matrix::row_length + place;
      sum += generated_matrix::whole_number(k, 2) *
             generated_matrix::whole_number(matrix.column(k), 3);
    }
    return y[row] != sum;
  }
};

void measure(const char* name, const generated_matrix& matrix) {
  const spla::context& ctx = spla::default_context();
  const std::size_t entries = matrix.size * generated_matrix::row_length;
  device_array<std::int64_t> offsets(matrix.size + 1);
  device_array<int> columns(entries);
  device_array<float> values(entries);
  device_array<float> x(matrix.size);
  device_array<float> y(matrix.size);
  spla::detail::for_each(ctx, spla::device_memory{}, entries,
                         write_arrays{matrix, offsets.raw_data(), columns.raw_data(),
                                      values.raw_data(), x.raw_data()});
  const auto A =
      spla::make_csr_matrix_view(matrix.size, matrix.size, entries, offsets, columns, values);
  spla::spmv_plan plan(A);  // fills the memory pool
  plan = {};
  const double build = bench::waiting_microseconds([&] { plan = spla::spmv_plan(A); });
  const double update = bench::waiting_microseconds([&] { plan.update_values(A); });
  const auto time = [&](const auto& operand) {
    y.assign(matrix.size, NAN);
    spla::multiply(operand, x, y);
    const std::size_t wrong = spla::detail::find_first(ctx, spla::device_memory{}, matrix.size,
                                                       is_wrong{matrix, y.raw_data()});
    if (wrong != matrix.size) {
      throw std::runtime_error(std::string(name) + " is wrong in row " + std::to_string(wrong));
    }
    return bench::device_microseconds(5, [&] { spla::multiply(operand, x, y); });
  };
  std::printf("%-8s %11zu %9.0f %9.0f %9.0f %9.0f  %s\n", name, entries, time(plan), build, update,
              time(A), std::string(plan.describe().layouts.front().name).c_str());
}

}  // namespace

int main() try {
  std::printf("%-8s %11s %9s %9s %9s %9s  (microseconds, float)\n", "", "entries", "multiply",
              "build", "update", "unplanned");
  for (const auto& [name, kind] : {std::pair{"stencil", pattern::stencil},
                                   {"banded", pattern::banded},
                                   {"uniform", pattern::uniform}}) {
    for (const std::size_t size : {815'000, 8'150'000, 81'500'000}) measure(name, {kind, size});
    spla::default_context().trim();
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
