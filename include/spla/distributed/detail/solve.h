// The overloads through which the solvers take distributed operands. All are collective.
#pragma once

#include <spla/distributed/detail/solve_frame.h>
#include <spla/distributed/detail/solve_operators.h>
#include <spla/distributed/vector.h>
#include <spla/iterative/solve.h>

#include <array>
#include <cstddef>
#include <memory>
#include <string_view>

namespace spla::detail {

// Makes the ranks' monitors act as one.
template <class Monitor>
class monitor_across_ranks : public monitor_access<Monitor> {
  using own = monitor_access<Monitor>;

 public:
  monitor_across_ranks(std::string_view call, rank_group& group, Monitor& watched)
      : own(watched), group_(&group), has_callback_(group.any(own::has_callback())) {
    group.require_same(call, "the monitor's iteration limit", watched.iteration_limit());
    const std::array<double, 2> mine{this->has_default_tolerance() ? -1 : this->relative(),
                                     this->absolute()};
    if (!group.any(mine != group.value_of_rank(0, mine))) return;
    group.together([&] { fail(call, "the monitor's tolerance is not the same on every rank"); });
  }

  void begin(double norm, double b_norm) const {
    group_->attempt([&] { own::begin(norm, b_norm); });
  }

  [[nodiscard]] bool step(double norm) const {
    bool is_stopped = false;
    group_->attempt([&] { is_stopped = own::step(norm); });
    return has_callback_ && group_->any(is_stopped);
  }

  // Checks after every step, since the host already waits for each step's sums.
  [[nodiscard]] std::size_t steps_unseen() const {
    return lesser<std::size_t>(this->steps_left(), 1);
  }

 private:
  rank_group* group_;
  bool has_callback_;  // on any rank
};

template <distributed_matrix_operand Matrix, class Check>
void check_on_all_ranks(std::string_view call, const Matrix& A, const Check& check_own) {
  group_of(call, A.row_partition()).together(check_own);
}

template <distributed_matrix_operand Matrix>
void require_same_setting(std::string_view call, const Matrix& A, std::string_view name,
                          std::size_t value) {
  rank_group& group = group_of(call, A.row_partition());
  group.agree();
  group.require_same(call, name, value);
}

template <distributed_matrix_operand Shape>
void require_square_system(std::string_view call, const Shape& A) {
  check_on_all_ranks(call, A, [&] {
    const distributed::partition& rows = A.row_partition();
    const distributed::partition& columns = A.column_partition();
    if (rows.size() != columns.size()) {
      fail(call, "A is ", rows.size(), " x ", columns.size(), " but must be square");
    }
    if (rows != columns) fail(call, "A's rows and columns must have the same partition");
  });
}

template <class T, class Space, distributed_matrix_operand Matrix>
operator_pointer<T, Space> make_solver_operator(const context& ctx, std::string_view call,
                                                Matrix& A) {
  operator_pointer<T, Space> made;
  group_of(call, A.row_partition()).together([&] {
    made = std::make_unique<matrix_across_ranks<bare<Matrix>, T, Space>>(ctx, call, A);
  });
  return made;
}

// M on this rank's elements. Unlike the others here, it is not collective.
template <class T, class Space, class Preconditioner>
operator_pointer<T, Space> own_preconditioner([[maybe_unused]] const context& ctx,
                                              std::string_view call, Preconditioner& M,
                                              const distributed::partition& runs) {
  if constexpr (distributed_matrix_operand<Preconditioner>) {
    require_one_space<array_view<T, Space>, Preconditioner>();
    require_partition(call, "b", runs, "M", M.column_partition(), "columns");
    require_partition(call, "x", runs, "M", M.row_partition(), "rows");
    matrix_access::rows(call, M)->require_whole(call);
    return std::make_unique<matrix_across_ranks<bare<Preconditioner>, T, Space>>(ctx, call, M);
  } else if constexpr (std::derived_from<Preconditioner, collective_preconditioner>) {
    require_one_space<array_view<T, Space>, Preconditioner>();
    require_partition(call, "x", runs, "M", M.partition(), "rows");
    matrix_access::require_usable(call, M);
    return std::make_unique<collective_operator<T, Space, bare<Preconditioner>>>(M);
  } else if constexpr (distributed_operator<Preconditioner>) {
    require_partition(call, "x", runs, "M", M.partition(), "rows");
    return preconditioner_for<T, Space>(call, "this rank's M", M.local(), runs.local_size());
  } else {
    return preconditioner_for<T, Space>(call, "this rank's M", M, runs.local_size());
  }
}

// A comes from the `make_solver_operator` above.
template <template <class, class> class Method, class T, class Space, distributed_vector_operand X,
          class B, class Monitor, class Preconditioner, class... Settings>
solve_result solve_with(const context& ctx, std::string_view call, solver_operator<T, Space>& A,
                        solve_workspace<Space>& workspace, X& x, const B& b, Monitor& monitor,
                        Preconditioner& M, Settings&&... settings) {
  if constexpr (require_one_space<array_view<T, Space>, X, B>()) {
    static_assert(std::same_as<solve_value_t<X>, T>, "spla: x must have the solver's value type");
    const auto& spread_A = static_cast<partitioned_operator<T, Space>&>(A);
    const distributed::partition& runs = spread_A.runs;
    rank_group& group = group_of(call, runs);
    auto&& watched = monitor_or_default<T>(monitor);
    bool is_under_way = false;
    try {
      spread_A.require_usable();
      require_vector(call, "x", x, "A", runs, "columns");
      require_vector(call, "b", b, "A", runs, "rows");
      const auto own_M = own_preconditioner<T, Space>(ctx, call, M, runs);
      const auto solve = [&](T* to, const T* from) {
        if (const auto whole_A = spread_A.alone(ctx)) {
          solve_frame<T, Space> frame{
              ctx, *whole_A, *own_M, to, from, workspace, watched.iteration_limit()};
          Method<T, Space> method(frame, settings...);
          const solve_result result = detail::iterate(method, monitor_access(watched));
          group.agree();
          return result;
        }
        auto* const state = workspace.template take<solve_state<T>>(ctx, 1);
        is_under_way = true;
        group.agree();
        agreed_preconditioner<T, Space> agreed_M(group, *own_M);
        const monitor_across_ranks watch(call, group, watched);
        solve_frame<T, across_ranks<Space>> frame{
            {ctx, A, agreed_M, to, from, workspace, watched.iteration_limit(), state},
            group,
            runs.size(),
            nccl_for(ctx, Space{}, group)};
        Method<T, across_ranks<Space>> method(frame, settings...);
        return detail::iterate(method, watch);
      };
      return with_plain_vectors<T>(ctx, call, workspace, x.local(), b.local(), solve);
    } catch (...) {
      if (!is_under_way) group.together([] { throw; });  // meets the others in the `agree` above
      throw;
    }
  } else {
    return {};
  }
}

}  // namespace spla::detail
