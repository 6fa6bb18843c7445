// The two products with a sparse matrix that iterative refinement needs.
#pragma once

#include <spla/backend/common/dense_survey.h>
#include <spla/backend/common/slots.h>
#include <spla/formats/csr_result.h>
#include <spla/primitives/primitives.h>
#include <spla/views/dense_block.h>

#include <bit>
#include <cstddef>
#include <cstdint>

namespace spla::detail {

// r -= A x, summed in at least double, or else moduli = |A| |x|.
template <class Index, class T>
struct sum_row_terms {
  csr_slots<Index, Index, T> A;
  bool conjugates;
  dense_block<const T> x;
  dense_block<T> r;
  dense_block<real_t<T>> moduli;

  SPLA_HOST_DEVICE void operator()(const lane_team& team) const {
    using wide = common_t<T, double>;
    const std::size_t row = team.task;
    const std::size_t first = A.row_start(row) + team.member;
    const std::size_t end = A.row_end(row);
    const bool writes = team.has_task && team.member == 0;
    for (std::size_t j = 0; j < moduli.cols; ++j) {
      double sum = 0;
      for (std::size_t k = first; k < end; k += team.size) {
        sum += double{magnitude(detail::read(A.values[k]))} * magnitude(x.value(A.column(k), j));
      }
      sum = team.sum(sum);
      if (writes) moduli(row, j) = static_cast<real_t<T>>(sum);
    }
    for (std::size_t j = 0; j < r.cols; ++j) {
      wide sum{};
      for (std::size_t k = first; k < end; k += team.size) {
        const auto value = detail::read(A.values[k]);
        sum += detail::times<wide>(conjugates ? spla::conj(value) : value, x.value(A.column(k), j));
      }
      sum = team.sum(sum);
      if (writes) detail::write(r(row, j), detail::cast<wide>(r.value(row, j)) - sum);
    }
  }
};

// The functions that it makes for `refinement` last no longer than this and the context.
template <class Index, class T, class Space>
struct row_products {
  const_csr_view<Index, T, Space> A;  // with offsets
  std::size_t longest_row;
  bool conjugates = false;

  // The `terms` of `refinement`. A long row adds to the matrix's norm as well as to the rounding
  // error of its sum.
  [[nodiscard]] std::size_t terms() const {
    return greater<std::size_t>(longest_row, 16) * greater<std::size_t>(longest_row, 8);
  }

  [[nodiscard]] auto subtracter(const context& ctx) const {
    return [this, &ctx](dense_block<const T> x, dense_block<T> r) { run(ctx, x, r, {}); };
  }

  [[nodiscard]] auto moduli(const context& ctx) const {
    return [this, &ctx](dense_block<const T> x, dense_block<real_t<T>> sums) {
      run(ctx, x, {}, sums);
    };
  }

 private:
  void run(const context& ctx, dense_block<const T> x, dense_block<T> r,
           dense_block<real_t<T>> sums) const {
    if (A.num_rows == 0) return;
    const std::size_t wanted = greater(A.num_entries / A.num_rows / 4, longest_row / 256);
    const auto lanes =
        static_cast<std::uint32_t>(std::bit_ceil(lesser<std::size_t>(wanted, whole_warp)));
    detail::for_each_team(ctx, Space{}, lane_tasks{A.num_rows, lanes},
                          sum_row_terms<Index, T>{slots_of(A), conjugates, x, r, sums});
  }
};

}  // namespace spla::detail
