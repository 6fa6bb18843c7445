// The methods of `spla::solve` across ranks. All their members but `is_singular` are collective.
#pragma once

#include <spla/distributed/gather.h>
#include <spla/distributed/multigrid.h>
#include <spla/io/detail/host_storage.h>
#include <spla/solve/local_methods.h>

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

namespace spla::detail {

// The names that each method uses, for the caller's type of matrix.
template <class Matrix>
struct spread_types {
  using index = typename Matrix::index_type;
  using value = compute_t<typename Matrix::value_type>;
  using space = typename Matrix::memory_space;
  using halo = column_halo<index, space>;
  using method = solution_method<index, value, space, halo>;
  using matrix = kept_matrix<index, value, space, halo>;
  using vector = work_vector<value, space>;
  using spread_vector = distributed::vector<value, space>;

  // Calls work(from, to) on distributed copies of two vectors, and copies the second back.
  template <class Work>
  static void on_copies(const context& ctx, const Matrix& A, const vector& from, const vector& to,
                        const Work& work) {
    const spread_vector spread_from(ctx, A.row_partition(), from.view());
    spread_vector spread_to(ctx, A.row_partition());
    work(spread_from, spread_to);
    blas::copy(ctx, spread_to.local(), to.view());
  }
};

template <class Matrix, class Types = spread_types<Matrix>>
class spread_cg_method final
    : public semidefinite_method<typename Types::index, typename Types::value,
                                 typename Types::space, typename Types::halo> {
  using matrix = typename Types::matrix;
  using vector = typename Types::vector;

 public:
  explicit spread_cg_method(const Matrix& A) : A_(&A) {}

  void set_up(const context& ctx, matrix& /*A*/, const solve_options& /*options*/) override {
    M_ = {ctx, *A_};
  }

  stop_reason correct(const context& ctx, matrix& /*A*/, const vector& r, const vector& change,
                      const correction_goal& goal) override {
    stop_reason reason{};
    Types::on_copies(ctx, *A_, r, change, [&](const auto& b, auto& x) {
      reason = iterate_towards(ctx, b, goal,
                               [&](auto& watch) { return krylov::cg(ctx, *A_, x, b, watch, M_); });
    });
    return reason;
  }

  void precondition(const context& ctx, const vector& x, const vector& y) override {
    Types::on_copies(ctx, *A_, x, y,
                     [&](const auto& from, auto& to) { spla::multiply(ctx, M_, from, to); });
  }

 private:
  const Matrix* A_;
  distributed::smoothed_aggregation<typename Types::index, typename Types::value,
                                    typename Types::space>
      M_;
};

// Each rank preconditions its diagonal block alone.
template <class Matrix, class Local, class Types = spread_types<Matrix>>
class spread_bicgstab_method final : public Types::method {
  using matrix = typename Types::matrix;
  using vector = typename Types::vector;

 public:
  explicit spread_bicgstab_method(const Matrix& A) : A_(&A) {}

  void set_up(const context& ctx, matrix& /*A*/, const solve_options& /*options*/) override {
    M_ = {ctx, *A_};
  }

  // Early steps foretell nothing, as with ILU in one process.
  stop_reason correct(const context& ctx, matrix& /*A*/, const vector& r, const vector& change,
                      const correction_goal& goal) override {
    correction_goal own = goal;
    own.may_give_up = false;
    stop_reason reason{};
    Types::on_copies(ctx, *A_, r, change, [&](const auto& b, auto& x) {
      reason = iterate_towards(
          ctx, b, own, [&](auto& watch) { return krylov::bicgstab(ctx, *A_, x, b, watch, M_); });
    });
    return reason;
  }

 private:
  const Matrix* A_;
  distributed::block_jacobi<Local> M_;
};

// A method for one process, which rank 0 runs on all of A.
template <class Matrix, class Types = spread_types<Matrix>>
class gathered_method final : public Types::method {
  using index = typename Types::index;
  using value = typename Types::value;
  using space = typename Types::space;
  using matrix = typename Types::matrix;
  using vector = typename Types::vector;
  static constexpr const char* call = "solve";

 public:
  // Several methods share the gathered matrix, which is empty except on rank 0.
  using gathered = std::optional<kept_matrix<index, value, space>>;

  gathered_method(const Matrix& A, gathered& whole_A, solve_method kind)
      : A_(&A), whole_(&whole_A), method_(local_methods<index, value, space>::make(kind)) {}

  direct::factor_cost cost(const context& ctx, matrix& /*A*/,
                           const solve_options& options) override {
    if (!*whole_) gather(ctx);
    return on_root([&](auto& A) { return method_->cost(ctx, A, options); });
  }

  void set_up(const context& ctx, matrix& /*A*/, const solve_options& options) override {
    is_singular_ = on_root([&](auto& A) {
      method_->set_up(ctx, A, options);
      return method_->is_singular();
    });
  }

  stop_reason correct(const context& ctx, matrix& own, const vector& r, const vector& change,
                      const correction_goal& goal) override {
    struct outcome {
      stop_reason reason;
      bool is_singular;
      std::size_t steps;
      std::size_t residuals;
    };
    solve_attempt& attempt = *goal.attempt;
    const vector whole_r = to_root(ctx, r);
    const vector whole_change(ctx, is_root() ? A_->num_cols : 0);
    const outcome found = on_root([&](auto& A) {
      const stop_reason reason = method_->correct(ctx, A, whole_r, whole_change, goal);
      return outcome{reason, method_->is_singular(), attempt.steps, attempt.residuals.size()};
    });
    is_singular_ = found.is_singular;
    attempt.steps = found.steps;
    attempt.residuals.resize(found.residuals);
    if (!is_root()) std::ranges::fill(attempt.residuals, 0);
    own.halo().add_up(ctx, spla::make_array1d_view(attempt.residuals));
    from_root(ctx, A_->column_partition(), whole_change, change);
    return found.reason;
  }

  [[nodiscard]] bool is_singular() const override { return is_singular_; }

  std::optional<vector> suspect(const context& ctx, matrix& own, const vector& b,
                                const correction_goal& goal) override {
    const vector whole_b = to_root(ctx, b);
    vector whole_y(ctx, 0);
    const bool is_found = on_root([&](auto& A) {
      std::optional<vector> found = method_->suspect(ctx, A, whole_b, goal);
      if (found) whole_y = std::move(*found);
      return found.has_value();
    });
    if (!is_found) return std::nullopt;
    vector y(ctx, own.rows());
    from_root(ctx, A_->row_partition(), whole_y, y);
    return y;
  }

 private:
  [[nodiscard]] rank_group& group() const { return group_of(call, A_->row_partition()); }
  [[nodiscard]] bool is_root() const { return group().rank() == 0; }

  // Returns work(all of A) on every rank.
  template <class Work>
  auto on_root(const Work& work) const {
    // NOLINTBEGIN(bugprone-unchecked-optional-access): `cost` comes first, and gathers it
    decltype(work(**whole_)) result{};
    group().together([&] {
      if (is_root()) result = work(**whole_);
    });
    // NOLINTEND(bugprone-unchecked-optional-access)
    return group().value_of_rank(0, result);
  }

  void gather(const context& ctx) {
    constexpr std::size_t bytes_an_entry = 4 * (sizeof(std::int64_t) + sizeof(value));
    if (is_root()) require_memory(call, "gathered entries", A_->num_entries, bytes_an_entry);
    kept_matrix<index, value, space> kept;
    detail::with_whole(ctx, call, *A_, 0, [&](const auto& all) {
      kept.take(ctx, call, {ctx, call, input_of(call, csr_matrix<index, value, space>(ctx, all))});
    });
    *whole_ = std::move(kept);
  }

  [[nodiscard]] vector to_root(const context& ctx, const vector& own) const {
    const auto all = detail::join_on_root(group(), 0, detail::download(ctx, own.storage()));
    vector joined(ctx, all.size());
    spla::copy(ctx, all, joined.view());
    return joined;
  }

  void from_root(const context& ctx, const distributed::partition& runs, const vector& all,
                 const vector& own) const {
    spla::copy(ctx, detail::share_from_root(group(), runs, detail::download(ctx, all.storage())),
               own.view());
  }

  const Matrix* A_;
  gathered* whole_;
  std::unique_ptr<solution_method<index, value, space>> method_;
  bool is_singular_ = false;
};

template <class Matrix, class Types = spread_types<Matrix>>
class spread_methods {
  using index = typename Types::index;
  using value = typename Types::value;
  using space = typename Types::space;

 public:
  using halo_type = typename Types::halo;

  explicit spread_methods(const Matrix& A) : A_(&A) {}

  std::unique_ptr<typename Types::method> make(solve_method kind) {
    if (kind == solve_method::multigrid_cg) return std::make_unique<spread_cg_method<Matrix>>(*A_);
    if (kind == solve_method::ilu_bicgstab) return by_blocks<precond::ilu0<value, space, index>>();
    if (kind == solve_method::multigrid_bicgstab)
      return by_blocks<precond::classical_multigrid<index, value, space>>();
    return std::make_unique<gathered_method<Matrix>>(*A_, whole_, kind);
  }

 private:
  template <class Local>
  [[nodiscard]] auto by_blocks() const {
    return std::make_unique<spread_bicgstab_method<Matrix, Local>>(*A_);
  }

  const Matrix* A_;
  typename gathered_method<Matrix>::gathered whole_;
};

}  // namespace spla::detail
