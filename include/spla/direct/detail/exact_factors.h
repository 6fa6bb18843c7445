// A sparse factor in the matrix's own precision.
#pragma once

#include <spla/core/out_of_memory.h>
#include <spla/direct/detail/analysed_pattern.h>
#include <spla/direct/detail/hermitian_checks.h>
#include <spla/direct/detail/solve_fronts.h>

#include <cmath>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <string_view>

namespace spla::detail {

// Runs the allocations of a factor, which come to `bytes`.
template <class Space, class Allocate>
void allocate_factor(std::string_view call, double bytes, const Allocate& allocate) {
  constexpr bool on_host = std::same_as<Space, host_memory>;
  const bool may_fit = bytes <= static_cast<double>(on_host ? installed_memory() : largest_size);
  if (may_fit && fits_in_memory(allocate)) return;
  fail<runtime_exception>(
      call, "the factor needs ", static_cast<std::uint64_t>(std::ceil(bytes / (1U << 20U))),
      " MiB, which is more ", on_host ? "host" : "device",
      " memory than there is to be had; try another ordering or an iterative solver");
}

// Waits.
template <class Space>
front_tree<Space> tree_for(const context& ctx, std::string_view call,
                           const analysed_pattern& analysed) {
  require_index_fits<slot_number>(call, "the number of rows in all fronts",
                                  analysed.schedule.slots + 1);
  return {ctx, analysed.schedule, analysed.pattern, analysed.part};
}

// Throws for a pivot that is no more than rounding could leave of a zero. Waits.
template <class T, class Space>
void factor_or_fail(const context& ctx, std::string_view call, const front_tree<Space>& tree,
                    const T* values, front_factor<compute_t<T>, Space>& factor) {
  const std::size_t column = factor.factor(ctx, tree, values, epsilon<T>);
  if (column == tree.size()) return;
  fail_not_positive_definite(call, tree.schedule.order[column], "the pivot");
}

template <class T, class Space, class Index>
struct exact_factors {
  front_tree<Space> tree;
  front_factor<compute_t<T>, Space> factor;

  static double bytes(const analysed_pattern& analysed) {
    return front_factor<compute_t<T>, Space>::bytes(analysed.schedule) +
           static_cast<double>(front_indices::bytes(analysed.schedule, analysed.mark.num_entries));
  }

  [[nodiscard]] std::size_t rows() const { return tree.size(); }
  [[nodiscard]] std::size_t cols() const { return tree.size(); }

  void allocate(const context& ctx, std::string_view call, const analysed_pattern& analysed) {
    factor = {ctx, analysed.schedule};
    tree = tree_for<Space>(ctx, call, analysed);
  }

  void refactor(const context& ctx, std::string_view call, const const_csr_view<Index, T, Space>& A,
                triangle part) {
    checked_diagonal(ctx, call, A, part);
    factor_or_fail(ctx, call, tree, A.values.raw_data(), factor);
  }
};

}  // namespace spla::detail
