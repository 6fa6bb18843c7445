// Takes b into a factor's units and precision, and the solution back out of them.
#pragma once

#include <spla/dense/detail/results.h>
#include <spla/dense/detail/scaling.h>

#include <cstddef>
#include <limits>
#include <string_view>
#include <type_traits>

namespace spla::detail {

// How the factored matrix stands to the caller's.
struct factor_units {
  const int* row_shifts = nullptr;
  const int* column_shifts = nullptr;
  int exponent = 0;                  // of its elements, roughly
  const double* diagonal = nullptr;  // if given, says that for each row instead
};

// The exponents of an element of b, and of the element of x that it is likely to give.
template <class T>
struct side_exponents {
  scaled_block<T> sides;
  factor_units units;

  SPLA_HOST_DEVICE exponent_range operator()(std::size_t i, std::size_t j) const {
    exponent_range range = sides.exponent(i, j);
    if (range.empty()) return range;
    const int solved =
        range.most - (units.diagonal == nullptr ? units.exponent : exponent_of(units.diagonal[i]));
    range.add({solved, solved});
    return range;
  }
};

struct centre_range {
  const exponent_range* ranges;
  int highest;
  int* shifts_in;
  int* shifts_out;

  SPLA_HOST_DEVICE void operator()(std::size_t j) const {
    const exponent_range range = ranges[j];
    shifts_out[j] =
        range.empty() ? 0 : greater((range.least + range.most) / 2, range.most - highest);
    shifts_in[j] = -shifts_out[j];
  }
};

// Writes a shift for each column of b, which puts it and its solution in the middle of T's range,
// and beside it one that undoes it. Does not wait.
template <class T, class Space, class B>
void find_side_shifts(const context& ctx, column_reducer<Space>& reducer, dense_block<const B> b,
                      const factor_units& units, dense_block<int> shifts) {
  using limits = std::numeric_limits<real_t<T>>;
  constexpr int highest = limits::max_exponent - limits::digits - 8;  // a solution may grow
  const auto* const ranges = reducer.template each<exponent_range>(
      ctx, b.rows, b.cols, b.transposed, side_exponents<B>{{b, units.row_shifts}, units});
  detail::for_each(ctx, Space{}, b.cols,
                   centre_range{ranges, highest, shifts.data, shifts.data + b.cols});
}

// Whether one of the operands' types has more range than T.
template <class T, class B, class X>
inline constexpr bool is_narrower = precision<T>::digits < precision<common_t<T, B, X>>::digits;

// The storage only ever grows.
template <class T, class Space>
class right_hand_sides {
 public:
  // x = solve(b), for a matrix of this shape. solve(columns) finds b on top of room for x, and
  // leaves x on top. Waits.
  template <class X, class B, class Solve>
  void solve(const context& ctx, std::string_view call, std::size_t rows, std::size_t cols,
             const factor_units& units, X& x, const B& b, const Solve& solve_in_place) {
    columns_.reshape_to_keep(ctx, greater(rows, cols), cols_of(b));
    const auto columns = columns_.block();
    const auto through = [&]<class Outer>(dense_block<Outer> outer, bool needs_scaling) {
      detail::load(ctx, Space{}, call, "b", input_of(call, b), outer.top(rows));
      if (needs_scaling && !columns.empty()) {
        shifts_.reshape_to_keep(ctx, columns.cols, 2);
        const int* const shifts = shifts_.input().data;
        const auto given = outer.top(rows).read_only();
        find_side_shifts<T>(ctx, reducer_, given, units, shifts_.block());
        copy_scaled(ctx, Space{}, scaled_block<Outer>{given, units.row_shifts, shifts},
                    columns.top(rows));
        solve_in_place(columns);
        const scaled_block<T> solution{columns.read_only(), units.column_shifts,
                                       shifts + columns.cols};
        copy_scaled(ctx, Space{}, solution, outer.top(cols));
      } else {
        solve_in_place(columns);
      }
      store_result(ctx, Space{}, call, "x", outer.top(cols), x);
    };
    if constexpr (is_narrower<T, typename input_t<B>::value_type, typename view_t<X>::value_type>) {
      wide_.reshape_to_keep(ctx, columns.rows, columns.cols);
      through(wide_.block(), true);
    } else {
      through(columns, units.row_shifts != nullptr || units.column_shifts != nullptr);
    }
  }

 private:
  dense_storage<T, Space> columns_;
  dense_storage<wide_t<T>, Space> wide_;
  dense_storage<int, Space> shifts_;
  column_reducer<Space> reducer_;
};

}  // namespace spla::detail
