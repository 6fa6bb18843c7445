// The checks of a queued factor. None waits: each leaves its verdict in the factor's memory space.
#pragma once

#include <spla/backend/common/shared_words.h>
#include <spla/dense/detail/refinement.h>

#include <cmath>
#include <cstddef>
#include <cstdint>

namespace spla {
namespace direct {

/// How the calls of a `queued_lu` or `queued_ldlt` went, from best to worst.
enum class queued_status : std::uint8_t {
  ok,
  /// An element of x is too large for its type.
  overflow,
  /// The residual was not rounding error after the corrections that were asked for.
  inaccurate,
  /// A is singular, or has values that need a new analysis.
  bad_factor,
  /// A or b has a NaN or an infinity.
  not_finite,
  /// A's offsets or columns are not those that were analysed.
  changed_pattern
};

}  // namespace direct

namespace detail {

// Refers to the worst status that has been found.
struct verdict {
  std::uint32_t* word;

  SPLA_HOST_DEVICE void unless(bool holds, direct::queued_status status) const {
    if (!holds) shared_word(*word).raise_to(static_cast<std::uint32_t>(status));
  }
};

struct pass_verdict_on {
  verdict from;
  verdict to;

  SPLA_HOST_DEVICE void operator()(std::size_t /*i*/) const {
    shared_word(*to.word).raise_to(*from.word);
  }
};

template <class Given, class Index>
struct judge_index {
  const Given* given;
  const Index* analysed;
  verdict found;

  SPLA_HOST_DEVICE void operator()(std::size_t i) const {
    found.unless(static_cast<std::size_t>(given[i]) == static_cast<std::size_t>(analysed[i]),
                 direct::queued_status::changed_pattern);
  }
};

template <class T>
struct judge_finite {
  scaled_block<T> elements;
  verdict found;
  direct::queued_status otherwise;

  SPLA_HOST_DEVICE void operator()(std::size_t i, std::size_t j) const {
    found.unless(is_finite(detail::cast<compute_t<T>>(elements.value(i, j))), otherwise);
  }
};

template <class T>
struct squared_in_block {
  dense_block<const T> block;

  SPLA_HOST_DEVICE running_sum operator()(std::size_t i, std::size_t j) const {
    return squared_element<T>{&block(0, j)}(i, 0);
  }
};

// If A is singular, no x removes a random b's part along the left null vector. That part is under
// the bound one time in 35, so all the trials pass about one time in a million.
struct judge_trial {
  static constexpr std::size_t trials = 4;
  static constexpr double bound = 0.02;

  const running_sum* squares;  // of each residual
  verdict found;

  SPLA_HOST_DEVICE void operator()(std::size_t j) const {
    found.unless(squares[j].value <= bound * bound, direct::queued_status::bad_factor);
  }
};

struct judge_residual {
  const column_sizes* sizes;
  double tolerance;  // as a share of the solution
  verdict found;

  SPLA_HOST_DEVICE void operator()(std::size_t j) const {
    found.unless(
        std::isfinite(sizes[j].solution) && sizes[j].residual <= tolerance * sizes[j].solution,
        direct::queued_status::inaccurate);
  }
};

// Queues the tests with which `refinement` ends: the residual is small in norm, and in each row it
// is rounding error, or nothing beside the solution. The residual is overwritten.
template <class Space, class T, class Moduli>
void judge_solution(const context& ctx, const Moduli& moduli, std::size_t terms,
                    dense_block<const T> b, scaled_block<T> x, dense_block<T> residual,
                    verdict found) {
  const double tolerance = attainable_error<T>(terms);
  const dense_storage<real_t<T>, Space> sums(ctx, b.rows, b.cols);
  const dense_storage<T, Space> size_of_x(ctx, b.rows, b.cols);
  column_reducer<Space> reducers[2];
  const auto judge = [&](double allowed) {
    const auto* const sizes = reducers[0].template each<column_sizes>(
        ctx, b.rows, b.cols, false, element_sizes<T>{residual.read_only(), x.block, nullptr});
    detail::for_each(ctx, Space{}, b.cols, judge_residual{sizes, allowed, found});
    return sizes;
  };
  const column_sizes* const sizes = judge(tolerance);
  const auto* const given =
      reducers[1].template each<exponent_range>(ctx, b.rows, b.cols, false, element_exponent<T>{x});
  for_each_element(ctx, Space{}, b.rows, b.cols,
                   write_size_of_solution<T>{sizes, given, x.row_shifts, size_of_x.block()});
  for (const dense_block<const T>& factors : {x.block, size_of_x.input()}) {
    moduli(factors, sums.block());
    for_each_element(ctx, Space{}, b.rows, b.cols,
                     clear_settled_residual<T>{b, sums.input(), tolerance, residual});
  }
  judge(0);
}

}  // namespace detail
}  // namespace spla
