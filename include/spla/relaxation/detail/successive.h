// What Gauss-Seidel and SOR share: triangular solves in the order of a colouring, in which the rows
// of one colour are independent.
#pragma once

#include <spla/graph/vertex_coloring.h>
#include <spla/iterative/inverse_diagonal.h>
#include <spla/iterative/row_groups.h>
#include <spla/primitives/primitives.h>
#include <spla/relaxation/detail/relaxation.h>

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <utility>

namespace spla::detail {

// Splits the off-diagonal entries into two CSR matrices, stored one after the other with rows in
// colour order: the entries whose column has an earlier colour, and those with a later one.
template <class Index, class T>
struct split_by_color {
  std::size_t size;
  const Index* offsets;
  const Index* columns;
  const T* values;
  const Index* colors;
  const position_t<Index>* row_of_step;
  Index* split_offsets;
  Index* split_columns;  // null to count the entries instead
  T* split_values;

  SPLA_HOST_DEVICE void operator()(std::size_t half) const {
    const std::size_t row = row_of_step[half % size];
    Index next = split_columns == nullptr ? 0 : split_offsets[half];
    for (Index k = offsets[row]; k < offsets[row + 1]; ++k) {
      const Index color = colors[columns[k]];
      if (color == colors[row] || (color < colors[row]) != (half < size)) continue;
      if (split_columns != nullptr) {
        split_columns[next] = columns[k];
        detail::write(split_values[next], values[k]);
      }
      ++next;
    }
    if (split_columns == nullptr) split_offsets[half] = next;
  }
};

// One pass sets v = kept v + inverse(D) (scaled v - omega T v), where T is one of the triangles.
template <class Real>
struct pass_weights {
  Real kept;
  Real scaled;
  Real omega;
};

template <class Index, class T, class Element, class X>
struct relax_color {
  const position_t<Index>* rows;
  const Index* offsets;
  const Index* columns;
  const T* values;
  const T* reciprocals;
  pass_weights<real_t<Element>> weights;
  Element* v;
  X* x;  // the result is added to it, unless it is null

  SPLA_HOST_DEVICE void operator()(const lane_team& team) const {
    const std::size_t end = team.has_task ? offsets[team.task + 1] : 0;
    Element sum{};
    for (std::size_t k = offsets[team.task] + std::size_t{team.member}; k < end; k += team.size) {
      sum += detail::times<Element>(values[k], v[columns[k]]);
    }
    sum = team.sum(sum);
    if (!team.has_task || team.member != 0) return;
    const std::size_t row = rows[team.task];
    const Element result =
        v[row] * weights.kept +
        detail::times<Element>(reciprocals[row], v[row] * weights.scaled - sum * weights.omega);
    v[row] = result;
    if (x != nullptr) detail::write(x[row], detail::cast<Element>(x[row]) + result);
  }
};

template <class Index, class T, class Space>
class colored_triangles {
 public:
  colored_triangles() = default;

  // A is the view of a square `ordered_csr`. Reuses the colours of `model` if not null. Waits.
  colored_triangles(const context& ctx, std::string_view call,
                    const const_csr_view<Index, T, Space>& A, const colored_triangles* model) {
    const std::size_t size = A.num_rows;
    if (size == 0) return;
    inverse_diagonal<T, Space>(ctx, call, A).store(ctx, call, reciprocals_);
    const std::size_t spoilt = detail::first_row_not_finite(ctx, A.row_offsets, A.values);
    if (spoilt != size) fail_for_row_not_finite(call, spoilt);
    if (model != nullptr) {
      colors_ = {ctx, model->colors_};
    } else {
      graph::vertex_coloring(ctx, A, colors_);
    }
    groups_ = {ctx, colors_.raw_data(), size};

    offsets_ = {ctx, 2 * size + 1};
    const auto split = [&] {
      detail::for_each(ctx, Space{}, 2 * size,
                       split_by_color<Index, T>{
                           size, A.row_offsets.raw_data(), A.column_indices.raw_data(),
                           A.values.raw_data(), colors_.raw_data(), groups_.row_of_step.raw_data(),
                           offsets_.raw_data(), columns_.raw_data(), values_.raw_data()});
    };
    split();
    detail::exclusive_scan(ctx, Space{}, view_of(call, offsets_));
    const std::size_t entries = A.num_entries - size;
    if (entries == 0) return;
    columns_ = {ctx, entries};
    values_ = {ctx, entries};
    split();
    // About four entries for each lane.
    while (lanes_ < whole_warp && 8 * size * lanes_ < entries) lanes_ *= 2;
  }

  [[nodiscard]] const array1d<Index, Space>& colors() const { return colors_; }

  // One pass: over ascending colours with the lower triangle, or descending with the upper.
  template <class Element, class X>
  void pass(const context& ctx, bool is_forward, pass_weights<real_t<Element>> weights, Element* v,
            X* x) const {
    const Index* const offsets = offsets_.raw_data() + (is_forward ? 0 : colors_.size());
    for (std::size_t turn = 0; turn < groups_.count(); ++turn) {
      const std::size_t color = is_forward ? turn : groups_.count() - 1 - turn;
      const std::size_t first = groups_.starts[color];
      detail::for_each_team(
          ctx, Space{}, lane_tasks{groups_.width(color), lanes_},
          relax_color<Index, T, Element, X>{groups_.row_of_step.raw_data() + first, offsets + first,
                                            columns_.raw_data(), values_.raw_data(),
                                            reciprocals_.raw_data(), weights, v, x});
    }
  }

 private:
  array1d<Index, Space> colors_;
  row_groups<Index, Space> groups_;
  array1d<Index, Space> offsets_;
  array1d<Index, Space> columns_;
  array1d<T, Space> values_;
  array1d<T, Space> reciprocals_;
  std::uint32_t lanes_ = 1;
};

}  // namespace spla::detail

namespace spla::relaxation {

/// The direction of a pass. `SYMMETRIC`, which suits CG, is `FORWARD` and then `BACKWARD`.
enum class sweep : std::uint8_t { FORWARD, BACKWARD, SYMMETRIC };
using enum sweep;

}  // namespace spla::relaxation

namespace spla::detail {

template <class Method, class T, class Space, class Index>
class successive_relaxation
    : public relaxation_method<Method, T, Space, Index, ordered_csr<Index, T, Space>> {
 public:
  /// Each row's colour, as `graph::vertex_coloring` gives it in either space. A forward pass takes
  /// the colours in ascending order.
  [[nodiscard]] const array1d<Index, Space>& colors() const { return triangles_.colors(); }

 private:
  friend Method;
  friend method_access;
  successive_relaxation() = default;

  static void require_settings(double omega, relaxation::sweep direction) {
    constexpr std::string_view call = method_access::name_of<Method>();
    if (std::isnan(omega) || omega <= 0 || omega >= 2) {
      fail(call, "omega must lie between 0 and 2, or the method cannot converge");
    }
    if (direction > relaxation::SYMMETRIC) fail(call, "there is no such direction");
  }

  void build(const context& ctx, std::string_view call, const ordered_csr<Index, T, Space>& A,
             bool keeps_pattern) {
    triangles_ = {ctx, call, A.view, keeps_pattern ? &triangles_ : nullptr};
  }

  // With L and U the entries of earlier and later colours, a forward step adds to x
  // c = omega inverse(D + omega L) r, and a symmetric one (2 - omega) inverse(D + omega U) D c.
  template <class Element, class X>
  void correct(const context& ctx, const relaxation_step<Element, X, Space>& step, double omega,
               relaxation::sweep direction) const {
    require_settings(omega, direction);
    const auto weight = static_cast<real_t<Element>>(omega);
    const bool is_symmetric = direction == relaxation::SYMMETRIC;
    X* const x = step.x.raw_data();
    triangles_.pass(ctx, direction != relaxation::BACKWARD, {0, weight, weight}, step.work,
                    is_symmetric ? nullptr : x);
    if (is_symmetric) triangles_.pass(ctx, false, {2 - weight, 0, weight}, step.work, x);
  }

  colored_triangles<Index, T, Space> triangles_;
};

}  // namespace spla::detail
