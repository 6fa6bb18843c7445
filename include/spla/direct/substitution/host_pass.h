// A pass of a sparse solve on the host.
//
// A few right-hand sides are bound by memory, so they use OpenMP's threads alone: on whole
// subtrees, and then within each front above those. More of them go to BLAS, front by front.
#pragma once

#include <spla/backend/host/blas.h>
#include <spla/direct/substitution/factored_front.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

namespace spla::detail {

template <class T>
class host_substitution {
 public:
  std::vector<factored_front<T>> fronts;
  // Fronts in their order. Each list is of whole subtrees, but for the last, which has the rest. A
  // small factor has no lists.
  std::vector<std::vector<std::uint32_t>> groups;

  host_substitution() = default;

  host_substitution(const context& /*ctx*/, const front_schedule& schedule,
                    std::vector<factored_front<T>> all)
      : fronts(std::move(all)) {
    constexpr std::size_t least_for_threads = 1U << 18U;
    if (schedule.factor_size < least_for_threads) return;
    const std::size_t share = schedule.factor_size / 128;
    std::vector<std::size_t> sizes(fronts.size());
    for (std::size_t f = 0; f < fronts.size(); ++f) {
      sizes[f] += schedule.fronts[f].panel_size();
      if (schedule.parents[f] != no_node) sizes[schedule.parents[f]] += sizes[f];
    }
    std::vector<node_id> group_of(fronts.size(), no_node);
    std::size_t held = SIZE_MAX;
    for (std::size_t f = fronts.size(); f-- > 0;) {
      if (schedule.parents[f] != no_node) group_of[f] = group_of[schedule.parents[f]];
      if (group_of[f] != no_node || sizes[f] > share) continue;
      if (held > share / 2) {
        groups.emplace_back();
        held = 0;
      }
      held += sizes[f];
      group_of[f] = static_cast<node_id>(groups.size() - 1);
    }
    groups.emplace_back();
    for (std::uint32_t f = 0; f < fronts.size(); ++f)
      (group_of[f] != no_node ? groups[group_of[f]] : groups.back()).push_back(f);
  }

  static std::size_t bytes(const front_schedule& schedule) {
    return schedule.fronts.size() * (sizeof(factored_front<T>) + sizeof(std::uint32_t));
  }

  [[nodiscard]] bool empty() const { return fronts.empty(); }
};

// Several partial sums, in a fixed order, let the compiler use vector instructions.
template <class T>
T row_times(const T* row, bool conjugates, const T* x, std::size_t count) {
  constexpr std::size_t lanes = 4;
  const auto term = [&](std::size_t k) {
    return (conjugates ? spla::conj(row[k]) : row[k]) * x[k];
  };
  std::array<T, lanes> sums{};
  std::size_t k = 0;
  for (; k + lanes <= count; k += lanes) {
    for (std::size_t lane = 0; lane < lanes; ++lane) sums[lane] += term(k + lane);
  }
  for (; k < count; ++k) sums[0] += term(k);
  return (sums[0] + sums[1]) + (sums[2] + sums[3]);
}

template <class T>
void subtract_multiple(const T* column, bool conjugates, T multiple, T* y, std::size_t count) {
  SPLA_OMP(simd)
  for (std::size_t i = 0; i < count; ++i)
    y[i] -= (conjugates ? spla::conj(column[i]) : column[i]) * multiple;
}

// The dense steps for one right-hand side. With `uses_threads` a large product is shared by rows.
struct vector_steps {
  bool uses_threads;

  // y -= M x
  template <class T>
  void subtract(const dense_block<const T>& M, const T* x, T* y) const {
    const auto subtract_rows = [&](std::size_t first, std::size_t end) {
      if (M.transposed) {
        for (std::size_t i = first; i < end; ++i)
          y[i] -= row_times(M.data + i * M.pitch, M.conjugated, x, M.cols);
      } else {
        for (std::size_t j = 0; j < M.cols; ++j)
          subtract_multiple(M.data + j * M.pitch + first, M.conjugated, x[j], y + first,
                            end - first);
      }
    };
    if (!uses_threads || M.rows * M.cols < 4 * host_piece) {
      subtract_rows(0, M.rows);
      return;
    }
    const auto height = greater<std::size_t>(M.transposed ? 4 : 128, host_piece / M.cols);
    detail::for_each_piece(ceil_div(M.rows, height), [&](std::size_t piece) {
      subtract_rows(piece * height, lesser(M.rows, (piece + 1) * height));
    });
  }

  template <class T>
  void solve(const dense_block<const T>& M, bool is_lower, bool is_unit, T* x) const {
    constexpr std::size_t widest = 128;
    if (M.rows > widest) {
      const std::size_t half = M.rows / 2;
      const std::array<std::size_t, 2> starts{is_lower ? 0 : half, is_lower ? half : 0};
      const std::array<std::size_t, 2> sizes{is_lower ? half : M.rows - half,
                                             is_lower ? M.rows - half : half};
      solve(M.part(starts[0], starts[0], sizes[0], sizes[0]), is_lower, is_unit, x + starts[0]);
      subtract(M.part(starts[1], starts[0], sizes[1], sizes[0]), x + starts[0], x + starts[1]);
      solve(M.part(starts[1], starts[1], sizes[1], sizes[1]), is_lower, is_unit, x + starts[1]);
      return;
    }
    for (std::size_t turn = 0; turn < M.rows; ++turn) {
      const std::size_t j = is_lower ? turn : M.rows - 1 - turn;
      // Line j of the storage has the elements on one side of the diagonal.
      const std::size_t first = is_lower == M.transposed ? 0 : j + 1;
      const std::size_t count = is_lower == M.transposed ? j : M.rows - first;
      const T* const line = M.data + j * M.pitch + first;
      if (M.transposed) x[j] -= row_times(line, M.conjugated, x + first, count);
      if (!is_unit) x[j] /= M.value(j, j);
      if (!M.transposed) subtract_multiple(line, M.conjugated, x[j], x + first, count);
    }
  }
};

template <class T>
class front_substituter {
 public:
  front_substituter(const context& ctx, const front_tree<host_memory>& tree,
                    const substitution_pass& pass, const dense_block<T>& work)
      : ctx_(&ctx),
        lists_(tree.lists()),
        pass_(pass),
        work_(work),
        largest_without_blas_(work.cols <= 2 ? SIZE_MAX : tree.schedule.tuning.library_panel) {}

  [[nodiscard]] bool uses_blas() const { return largest_without_blas_ != SIZE_MAX; }

  void operator()(const factored_front<T>& own, vector_steps steps) const {
    for (std::size_t j = 0; j < work_.cols; ++j) load(own, work_.data + j * work_.pitch);
    if (own.pivots != 0) eliminate(own, steps);
    if (own.ids == nullptr) return;
    const front_row_id* const ids = ids_of(own);
    for (std::size_t j = 0; j < work_.cols; ++j) {
      for (auto i = pass_.is_forward ? own.pivots : 0;
           i < (pass_.is_forward ? own.summed : own.pivots); ++i)
        work_(ids[i], j) = work_(own.first_summed + i, j);
    }
  }

 private:
  [[nodiscard]] const front_row_id* ids_of(const factored_front<T>& own) const {
    return own.ids + (pass_.reads_u ? own.summed : 0);
  }

  // Forward, a front row takes what its children have left; backward, a row of the update takes its
  // parent's.
  void load(const factored_front<T>& own, T* w) const {
    T* const z = w + own.first_summed;
    const front_row_id end = own.first_update_row + (own.rows - own.summed);
    if (pass_.is_forward) {
      for (front_row_id row = own.first_row; row < end; ++row) {
        for (auto k = lists_.source_starts[row]; k < lists_.source_starts[row + 1]; ++k)
          w[row] += w[lists_.sources[k]];
      }
    } else {
      for (front_row_id row = own.first_update_row; row < end; ++row)
        w[row] = w[lists_.row_in_parent[row]];
    }
    for (std::uint32_t k = 0; pass_.divides && k < own.pivots; ++k) {
      const T first = divided_by_pivot(own, pass_.conjugates, z, k);
      const bool is_pair = own.ids[own.summed + k] == 2;
      if (is_pair) z[k + 1] = divided_by_pivot(own, pass_.conjugates, z, k + 1);
      z[k] = first;
      k += is_pair ? 1 : 0;
    }
    if (own.ids == nullptr) return;
    for (auto i = pass_.is_forward ? 0 : own.pivots; i < own.summed; ++i) z[i] = w[ids_of(own)[i]];
  }

  void eliminate(const factored_front<T>& own, vector_steps steps) const {
    // The pivot columns of L, or the pivot rows of U transposed.
    const std::size_t pitch = own.rows;
    const dense_block<const T> summed{own.panel, own.summed,    own.pivots,
                                      pitch,     pass_.reads_u, pass_.conjugates};
    const dense_block<const T> rest{own.panel + own.summed * (pass_.reads_u ? pitch : 1),
                                    own.rows - own.summed,
                                    own.pivots,
                                    pass_.reads_u ? own.summed : pitch,
                                    pass_.reads_u,
                                    pass_.conjugates};
    const dense_block<T> z = work_.part(own.first_summed, 0, own.pivots, work_.cols);
    const bool by_blas = pitch * own.pivots > largest_without_blas_;
    const auto solve = [&](const dense_block<const T>& M) {
      if (by_blas) {
        detail::trsm(*ctx_, host_memory{}, side::left,
                     pass_.reads_u ? triangle::upper : triangle::lower, 1, M, z, pass_.is_unit);
        return;
      }
      for (std::size_t j = 0; j < z.cols; ++j)
        steps.solve(M, pass_.is_forward, pass_.is_unit, &z(0, j));
    };
    const auto subtract = [&](const dense_block<const T>& under, std::size_t first) {
      const dense_block<T> others = work_.part(first, 0, under.rows, work_.cols);
      const dense_block<const T> M = pass_.is_forward ? under : under.flipped();
      const dense_block<T>& x = pass_.is_forward ? z : others;
      const dense_block<T>& y = pass_.is_forward ? others : z;
      if (by_blas) {
        detail::gemm(*ctx_, host_memory{}, -1, M, x.read_only(), 1, y);
        return;
      }
      for (std::size_t j = 0; j < z.cols; ++j) steps.subtract(M, &x(0, j), &y(0, j));
    };
    if (pass_.is_forward) solve(summed.top(own.pivots));
    if (own.summed != own.pivots)
      subtract(summed.part(own.pivots, 0, own.summed - own.pivots, own.pivots),
               own.first_summed + own.pivots);
    if (own.rows != own.summed) subtract(rest, own.first_update_row);
    if (!pass_.is_forward) solve(summed.top(own.pivots).flipped());
  }

  const context* ctx_;
  front_lists lists_;
  substitution_pass pass_;
  dense_block<T> work_;
  std::size_t largest_without_blas_;  // panel
};

template <class T>
void substitute_pass(const context& ctx, host_memory /*space*/, const front_tree<host_memory>& tree,
                     const host_substitution<T>& plan, const substitution_pass& pass,
                     const dense_block<T>& work) {
  const front_substituter<T> substitute(ctx, tree, pass, work);
  const auto run = [&](const auto& numbers, bool uses_threads) {
    const std::size_t count = numbers.size();
    for (std::size_t k = 0; k < count; ++k)
      substitute(plan.fronts[numbers[pass.is_forward ? k : count - 1 - k]], {uses_threads});
  };
  const std::vector<front_stage>& stages = tree.schedule.stages;
  const std::size_t first = stages[pass.first_stage].first;
  const std::size_t end = stages[pass.end_stage - 1].end;
  if (plan.groups.empty() || substitute.uses_blas() || 2 * (end - first) < plan.fronts.size()) {
    for (std::size_t k = 0; k < end - first; ++k)
      substitute(plan.fronts[pass.is_forward ? first + k : end - 1 - k], {!substitute.uses_blas()});
    return;
  }
  const auto in_pass = [&](const std::vector<std::uint32_t>& group) {
    return std::span(std::ranges::lower_bound(group, first), std::ranges::lower_bound(group, end));
  };
  if (!pass.is_forward) run(in_pass(plan.groups.back()), true);
  detail::for_each_piece(plan.groups.size() - 1,
                         [&](std::size_t k) { run(in_pass(plan.groups[k]), false); });
  if (pass.is_forward) run(in_pass(plan.groups.back()), true);
}

}  // namespace spla::detail
