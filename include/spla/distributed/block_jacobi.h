// A preconditioner for a distributed matrix, made of a local one on each rank.
#pragma once

#include <spla/distributed/csr_matrix.h>

#include <concepts>
#include <optional>
#include <string_view>
#include <utility>

namespace spla {
namespace distributed {

/// Each rank applies a Local, such as `precond::ilu0<double, Space>`, that is made from its
/// `diagonal_block()`. Applying it sends no messages. It leaves out the entries between ranks, so a
/// solve takes more steps on more ranks.
template <class Local>
class block_jacobi : public detail::distributed_preconditioner_tag {
 public:
  using value_type = typename Local::value_type;
  using memory_space = typename Local::memory_space;

  /// Has no communicator; collective calls throw if they are given it.
  block_jacobi() = default;

  /// Makes Local(ctx, block, arguments...), or Local(block, arguments...) if it takes no context.
  /// Collective, and waits. Throws `invalid_input_exception` unless A's rows and columns have one
  /// partition. If Local throws on one rank, all ranks throw; a row in the message is local to that
  /// rank.
  template <distributed_matrix_operand Matrix, class... Arguments>
  block_jacobi(const context& ctx, const Matrix& A, Arguments&&... arguments)
      : partition_(A.row_partition()) {
    require_square_system(name, A);
    detail::group_of(name, partition_).together([&] {
      const auto& block = A.diagonal_block();
      if constexpr (std::constructible_from<Local, const context&, decltype(block), Arguments...>) {
        local_.emplace(ctx, block, std::forward<Arguments>(arguments)...);
      } else {
        local_.emplace(block, std::forward<Arguments>(arguments)...);
      }
    });
  }

  template <distributed_matrix_operand Matrix, class... Arguments>
  explicit block_jacobi(const Matrix& A, Arguments&&... arguments)
      : block_jacobi(detail::after_all_streams(memory_space{}), A,
                     std::forward<Arguments>(arguments)...) {}

  /// Hands A's diagonal block to Local's `update_values`. Collective, and waits. Throws as the
  /// constructor; ranks that did not fail then keep the new values.
  template <distributed_matrix_operand Matrix>
  void update_values(const context& ctx, const Matrix& A) {
    detail::group_of(name, partition_).together([&] {
      if (A.row_partition() != partition_ || A.column_partition() != partition_) {
        detail::fail(detail::join(name, "::update_values"),
                     "A's partitions are not the one that this was made with");
      }
      local().update_values(ctx, A.diagonal_block());
    });
  }

  template <distributed_matrix_operand Matrix>
  void update_values(const Matrix& A) {
    update_values(detail::after_all_streams(memory_space{}), A);
  }

  /// The partition of the matrix's rows.
  [[nodiscard]] const distributed::partition& partition() const { return partition_; }

  /// This rank's preconditioner. Throws `invalid_input_exception` if this is default-constructed.
  [[nodiscard]] Local& local() { return local_of(*this); }
  [[nodiscard]] const Local& local() const { return local_of(*this); }

 private:
  static constexpr std::string_view name = "distributed::block_jacobi";

  template <class Self>
  static auto& local_of(Self& self) {
    if (!self.local_) detail::fail(name, "it is default-constructed");
    return *self.local_;
  }

  distributed::partition partition_;
  std::optional<Local> local_;
};

}  // namespace distributed

/// y = M x. Collective; it waits if the local preconditioner does, or if M sends messages. Throws
/// `invalid_input_exception` if a partition does not match or y is x, and whatever that throws.
template <std::derived_from<detail::distributed_preconditioner_tag> Preconditioner,
          distributed_vector_operand X, distributed_vector_operand Y>
void multiply(const context& ctx, Preconditioner& M, const X& x, Y& y) {
  constexpr const char* call = "multiply";
  detail::rank_group& group = detail::group_of(call, M.partition());
  group.together([&] {
    detail::require_vector(call, "x", x, "M", M.partition(), "columns");
    detail::require_vector(call, "y", y, "M", M.partition(), "rows");
  });
  if constexpr (std::derived_from<Preconditioner, detail::collective_preconditioner>) {
    group.together([&] {
      detail::matrix_access::require_usable(call, M);
      detail::require_disjoint(call, "x", x.local(), "y", y.local());
    });
    group.together(
        [&] { detail::matrix_access::apply(M, ctx, x.local().raw_data(), y.local().raw_data()); });
  } else {
    group.together([&] { detail::apply_operator(ctx, call, M.local(), x.local(), y.local()); });
  }
}

template <std::derived_from<detail::distributed_preconditioner_tag> Preconditioner,
          distributed_vector_operand X, distributed_vector_operand Y>
void multiply(Preconditioner& M, const X& x, Y& y) {
  spla::multiply(default_context(), M, x, y);
}

}  // namespace spla
