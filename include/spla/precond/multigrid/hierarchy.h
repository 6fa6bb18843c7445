// The levels of an algebraic multigrid, and the V-cycle over them. A method is a set of parts:
//
//   coarsen(A, rows, level)            returns the `level_transfer` to the next level, if any
//   refresh(A, rows, level, transfer)  writes new values into a transfer that has its patterns
//   smoother(A, rows, level)           returns a `smoother_type`, such as `chebyshev_smoother`
//   is_hermitian                       says whether R = P^H, and the coarse solve needs no pivoting
#pragma once

#include <spla/core/interruption.h>
#include <spla/plan/solver_matrix.h>
#include <spla/precond/multigrid/dense_inverse.h>
#include <spla/precond/multigrid/galerkin.h>

#include <cstddef>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

namespace spla::detail {

// Matrix holds a level's matrices, in one process or across ranks.
template <class Index, class T, class Space, class Smoother,
          class Matrix = solver_matrix<Index, T, Space, layout_set::diagonals>>
class hierarchy {
  using matrix = Matrix;
  using view = bare<decltype(matrix().rows())>;
  using halo_type = decltype(halo_of(view()));
  using transfer_type = level_transfer<Index, T, Space, halo_type>;

 public:
  struct level {
    std::size_t rows = 0;
    std::size_t entries = 0;
    matrix A;
    matrix prolongator;  // from the next level
    matrix restrictor;
    Smoother smoother;
    buffer<T, Space> b;
    buffer<T, Space> x;
    buffer<T, Space> spare;
  };

  hierarchy() = default;

  // A last level of more than `coarsest_rows` is only smoothed. Given an `earlier`
  // hierarchy, it takes all its patterns from that. The result may outlive the context's stream.
  // Waits.
  template <class Parts>
  hierarchy(const context& ctx, std::string_view call, const view& finest,
            std::size_t coarsest_rows, Parts& parts, const hierarchy* earlier) {
    if (!halo_of(finest).any(finest.num_rows != 0)) return;
    matrix next(finest);
    buffer<double, Space> rounding;
    for (bool is_last = false; !is_last;) {
      allow_interruption();
      const std::size_t number = levels_.size();
      level& made = levels_.emplace_back();
      made.A = std::exchange(next, {});
      const view& A = made.A.rows();
      made.rows = A.num_rows;
      made.entries = A.num_entries;
      inspected_rows<T, Space> rows(ctx, call, A, number, std::exchange(rounding, {}));
      const bool is_small =
          halo_of(A).is_on_one_rank() && halo_of(A).total(A.num_rows) <= coarsest_rows;
      std::optional<transfer_type> transfer;
      if (earlier == nullptr) {
        if (!is_small) transfer = parts.coarsen(A, rows, number);
      } else if (number + 1 < earlier->levels_.size()) {
        parts.refresh(A, rows, number, transfer.emplace(earlier->patterns_from(ctx, call, number)));
      }
      is_last = !transfer;
      if (transfer) {
        rounding = detail::coarse_rounding(ctx, transfer->restrictor, rows, Parts::is_hermitian);
        made.prolongator = matrix(std::move(transfer->prolongator));
        made.restrictor = matrix(std::move(transfer->restrictor));
        next = matrix(std::move(transfer->coarse));
      } else if (is_small) {
        coarse_solve_.emplace(ctx, A, rows, !Parts::is_hermitian);
        break;
      }
      made.smoother = parts.smoother(A, std::move(rows), number);
    }
    if constexpr (halo_type::is_spread) {
      for (level& each : levels_) {
        for (matrix* part : {&each.A, &each.prolongator, &each.restrictor}) part->split(ctx, call);
      }
    }
    // Planned only now, so that this memory is not held together with the products' temporaries.
    if (matrix& A = levels_.front().A; !A.plan(ctx)) A.copy_unless_planned(ctx, call);
    for (level& each : levels_) {
      each.spare = {ctx, each.rows};
      // The first level uses the caller's vectors; a float hierarchy needs its own to convert into.
      if (&each == &levels_.front() && !precision<T>::is_single) continue;
      each.b = {ctx, each.rows};
      each.x = {ctx, each.rows};
    }
    for_each_part(*this, [](auto& part) { part.detach(); });
  }

  // One V-cycle for A out = b, from a zero guess.
  void cycle(const context& ctx, const T* b, T* out, std::size_t number = 0) const {
    using step = row_step<T>;
    const bool is_last = number + 1 == levels_.size();
    if (is_last && coarse_solve_) {
      coarse_solve_->solve(ctx, b, out);
      return;
    }
    const level& own = levels_[number];
    T* x = own.spare.data();  // the smoother's last step leaves it in `out`
    T* spare = out;
    own.smoother.before(ctx, own.A, b, x, spare);
    if (!is_last) {
      const level& coarse = levels_[number + 1];
      // b_coarse = R (b - A x)
      own.A.multiply_fused(ctx, x, step::residual(spare, b));
      own.restrictor.multiply_fused(ctx, spare, step::product(coarse.b.data()));
      // x += P inverse(A_coarse) b_coarse
      cycle(ctx, coarse.b.data(), coarse.x.data(), number + 1);
      own.prolongator.multiply_fused(ctx, coarse.x.data(), step::product(x, x));
    }
    own.smoother.after(ctx, own.A, b, x, spare);
  }

  [[nodiscard]] const std::vector<level>& levels() const { return levels_; }

  [[nodiscard]] std::size_t bytes() const {
    std::size_t total = 0;
    for_each_part(*this, [&](const auto& part) { total += part.bytes(); });
    return total;
  }

 private:
  [[nodiscard]] transfer_type patterns_from([[maybe_unused]] const context& ctx,
                                            [[maybe_unused]] std::string_view call,
                                            [[maybe_unused]] std::size_t number) const {
    if constexpr (halo_type::is_spread) {
      return {};
    } else {
      const auto like = [&](const matrix& kept) {
        return owned_csr<Index, T, Space>::with_pattern_of(ctx, call, kept.rows());
      };
      const level& own = levels_[number];
      return {like(own.prolongator), like(own.restrictor), like(levels_[number + 1].A)};
    }
  }

  template <class Self, class Visit>
  static void for_each_part(Self& self, const Visit& visit) {
    for (auto& each : self.levels_) {
      for (auto* part : {&each.A, &each.prolongator, &each.restrictor}) visit(*part);
      for (auto* part : {&each.b, &each.x, &each.spare}) visit(*part);
      visit(each.smoother);
    }
    if (self.coarse_solve_) visit(*self.coarse_solve_);
  }

  std::vector<level> levels_;
  std::optional<dense_inverse<Index, T, Space>> coarse_solve_;
};

}  // namespace spla::detail
