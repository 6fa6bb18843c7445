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

// An x that is still moving is no yardstick for what counts as nothing.
template <class T>
struct write_size_if_settled {
  write_size_of_solution<T> write;
  const exponent_range* corrections;  // in the caller's units

  SPLA_HOST_DEVICE void operator()(std::size_t i, std::size_t j) const {
    write(i, j);
    if (corrections[j].most > write.given[j].most - precision<T>::digits / 2) write.to(i, j) = T();
  }
};

// The blocks of a refinement, in the scaled units.
template <class T, class Space>
class refined_columns {
 public:
  refined_columns(const context& ctx, std::size_t rows, std::size_t cols)
      : cols_(cols), all_(ctx, rows, 4 * cols), moduli_(ctx, rows, cols) {}

  [[nodiscard]] dense_block<T> b() const { return block(0); }
  [[nodiscard]] dense_block<T> solution() const { return block(1); }
  [[nodiscard]] dense_block<T> residual() const { return block(2); }
  [[nodiscard]] dense_block<T> correction() const { return block(3); }

  // Zeroes each residual that is within the tolerance of its row's terms, for this x.
  template <class Products>
  void clear_settled(const context& ctx, const Products& A, dense_block<T> x,
                     double tolerance) const {
    A.moduli(ctx)(x.read_only(), moduli_.block());
    for_each_element(
        ctx, Space{}, all_.rows(), cols_,
        clear_settled_residual<T>{b().read_only(), moduli_.input(), tolerance, residual()});
  }

 private:
  [[nodiscard]] dense_block<T> block(std::size_t number) const {
    return all_.block().part(0, number * cols_, all_.rows(), cols_);
  }

  std::size_t cols_;
  dense_storage<T, Space> all_;
  dense_storage<real_t<T>, Space> moduli_;
};

// Queues the tests with which `refinement` ends: the residual is small in norm, and in each row it
// is rounding error, or nothing beside the solution. The shifts take that to the caller's units.
// The residual and the correction are overwritten.
template <class Space, class T, class Products>
void judge_solution(const context& ctx, const Products& A, const refined_columns<T, Space>& columns,
                    const int* shifts, verdict found) {
  const double tolerance = attainable_error<T>(A.terms());
  const dense_block<T> x = columns.solution();
  column_reducer<Space> reducers[3];
  const auto judge = [&](double allowed) {
    const auto* const sizes = reducers[0].template each<column_sizes>(
        ctx, x.rows, x.cols, false,
        element_sizes<T>{columns.residual().read_only(), x.read_only(), nullptr});
    detail::for_each(ctx, Space{}, x.cols, judge_residual{sizes, allowed, found});
    return sizes;
  };
  const auto exponents = [&](column_reducer<Space>& reducer, dense_block<T> block) {
    return reducer.template each<exponent_range>(ctx, x.rows, x.cols, false,
                                                 element_exponent<T>{{block.read_only(), shifts}});
  };
  const dense_block<T> size_of_x = columns.correction();
  for_each_element(
      ctx, Space{}, x.rows, x.cols,
      write_size_if_settled<T>{{judge(tolerance), exponents(reducers[1], x), shifts, size_of_x},
                               exponents(reducers[2], columns.correction())});
  columns.clear_settled(ctx, A, x, tolerance);
  columns.clear_settled(ctx, A, size_of_x, tolerance);
  judge(0);
}

}  // namespace detail
}  // namespace spla
