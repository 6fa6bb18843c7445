// The matrix of a stencil on a regular grid of any dimension.
//   std::vector<std::tuple<std::tuple<int>, double>> points{{{-1}, -1}, {{0}, 2}, {{1}, -1}};
//   spla::gallery::generate_matrix_from_stencil(A, points, std::tuple(100));
#pragma once

#include <spla/gallery/detail/generate.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

namespace spla {
namespace detail {

template <class Value, std::size_t Axes>
struct stencil_point {
  std::int64_t steps[Axes];
  compute_t<Value> value;

  // Orders points as their columns are ordered.
  friend bool operator<(const stencil_point& a, const stencil_point& b) {
    return std::lexicographical_compare(std::rbegin(a.steps), std::rend(a.steps),
                                        std::rbegin(b.steps), std::rend(b.steps));
  }
};

template <class Value, std::size_t Axes>
struct stencil_rule {
  std::size_t sizes[Axes];
  const stencil_point<Value, Axes>* points;
  std::size_t count;

  template <class Emit>
  SPLA_HOST_DEVICE void visit(std::size_t row, const Emit& emit) const {
    std::size_t at[Axes];
    for (std::size_t axis = 0; axis < Axes; row /= sizes[axis++]) at[axis] = row % sizes[axis];
    for (std::size_t p = 0; p < count; ++p) {
      std::size_t column = 0;
      bool is_inside = true;
      for (std::size_t axis = Axes; axis-- > 0;) {
        // A negative index wraps to a huge one, so one comparison is enough.
        const std::size_t place = at[axis] + static_cast<std::size_t>(points[p].steps[axis]);
        is_inside = is_inside && place < sizes[axis];
        column = column * sizes[axis] + place;
      }
      if (is_inside) emit(column, points[p].value);
    }
  }
};

// The points come in any order, and those at one place add up.
template <class Matrix, class Value, std::size_t Axes>
void generate_stencil(const context& ctx, std::string_view call, Matrix& A,
                      const std::vector<stencil_point<Value, Axes>>& points,
                      const std::array<std::size_t, Axes>& sizes) {
  using point = stencil_point<Value, Axes>;
  stencil_rule<Value, Axes> rule{};
  std::size_t size = 1;
  for (std::size_t axis = 0; axis < Axes; ++axis) {
    rule.sizes[axis] = sizes[axis];
    size = checked_product(call, size, sizes[axis]);
  }

  std::vector<point> merged;
  std::size_t entries = 0;
  for (const point& next : points) {
    const auto place = std::lower_bound(merged.begin(), merged.end(), next);
    if (place != merged.end() && !(next < *place)) {
      place->value =
          detail::narrowed<Value>(call, working_t<compute_t<Value>>(place->value) + next.value);
      continue;
    }
    merged.insert(place, next);
    std::size_t uses = 1;
    for (std::size_t axis = 0; axis < Axes; ++axis) {
      const auto step = static_cast<std::size_t>(next.steps[axis]);
      uses *= sizes[axis] - lesser(sizes[axis], lesser(step, 0 - step));
    }
    if (uses > largest_size - entries) fail(call, "the number of entries overflows 64 bits");
    entries += uses;
  }
  detail::require_generable(call, size, size, entries, A);

  const auto stored = detail::clone_as<point, typename Matrix::memory_space>(
      ctx, call, spla::make_array1d_view(merged));
  rule.points = stored.data();
  rule.count = stored.size();
  detail::generate(ctx, call, size, entries, rule, A);
}

// The points that differ from the centre by one step along 1 to `reach` axes, with one value.
template <class Value, std::size_t Axes>
std::vector<stencil_point<Value, Axes>> neighbour_points(std::size_t reach, int value) {
  std::vector<stencil_point<Value, Axes>> points{
      {{}, scalar_as<Value>("gallery", "a neighbour's value", value)}};
  for (std::size_t axis = 0; axis < Axes; ++axis) {
    for (auto point : std::vector(points)) {
      if (Axes - static_cast<std::size_t>(std::ranges::count(point.steps, 0)) == reach) continue;
      for (const int step : {-1, 1}) {
        point.steps[axis] = step;
        points.push_back(point);
      }
    }
  }
  points.erase(points.begin());
  return points;
}

template <class Matrix, class Stencil, class Grid, std::size_t... Axis>
void generate_from_tuples(const context& ctx, Matrix& A, const Stencil& stencil, const Grid& grid,
                          std::index_sequence<Axis...> /*axes*/) {
  using std::get;
  using value = typename Matrix::value_type;
  constexpr const char* call = "gallery::generate_matrix_from_stencil";
  std::vector<stencil_point<value, sizeof...(Axis)>> points;
  for (const std::ranges::range_value_t<Stencil>& given : stencil) {
    static_assert(std::tuple_size_v<bare<decltype(get<0>(given))>> == sizeof...(Axis),
                  "spla: a stencil's offsets need one number for each of the grid's axes");
    points.push_back({{static_cast<std::int64_t>(get<Axis>(get<0>(given)))...},
                      scalar_as<value>(call, "a stencil's value", get<1>(given))});
  }
  detail::generate_stencil(ctx, call, A, points, {static_cast<std::size_t>(get<Axis>(grid))...});
}

}  // namespace detail

namespace gallery {

/// Makes A the matrix of a stencil. `grid` is a tuple of sizes, and `stencil` a range of tuples
/// (tuple of offsets, value), with std's or Thrust's tuples. Points are numbered with the first
/// axis fastest. Offsets that leave the grid are dropped, repeated ones add up, and zeros are kept.
///
/// This holds for every generator: A has any format and is built in its own memory space. An owner
/// is resized, and a view must have the result's shape. The call waits. It throws
/// `invalid_input_exception`, before allocating, for a size that is negative or past the index
/// type, and otherwise as `convert`; A is then as it was.
template <matrix_operand Matrix, class Stencil, class Grid>
void generate_matrix_from_stencil(const context& ctx, Matrix&& A, const Stencil& stencil,
                                  const Grid& grid) {
  detail::generate_from_tuples(ctx, A, stencil, grid,
                               std::make_index_sequence<std::tuple_size_v<Grid>>());
}

template <matrix_operand Matrix, class Stencil, class Grid>
void generate_matrix_from_stencil(Matrix&& A, const Stencil& stencil, const Grid& grid) {
  gallery::generate_matrix_from_stencil(default_context(), A, stencil, grid);
}

}  // namespace gallery
}  // namespace spla
