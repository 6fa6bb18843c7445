// A and M as a method sees them on one rank. Neither throws on that rank alone: an exception is
// stored until the ranks next add up their sums.
#pragma once

#include <spla/distributed/detail/rank_rows.h>
#include <spla/iterative/system_matrix.h>

#include <string_view>

namespace spla::detail {

// Its shape is that of the rank's diagonal block.
template <class T, class Space>
class partitioned_operator : public solver_operator<T, Space> {
 public:
  explicit partitioned_operator(const distributed::partition& given)
      : solver_operator<T, Space>(owner_shape(given.local_size(), given.local_size(), 0)),
        runs(given) {}

  virtual void require_usable() const = 0;

  // The whole operator if there is one rank, which can then solve as if there were no MPI.
  [[nodiscard]] virtual operator_pointer<T, Space> alone(const context& ctx) const = 0;

  // The largest modulus in each of the rank's rows.
  virtual void find_largest(const context& ctx, double* largest) const = 0;

  distributed::partition runs;
};

template <class Matrix, class T, class Space>
class matrix_across_ranks final : public partitioned_operator<T, Space> {
  static_assert(std::same_as<common_t<typename Matrix::value_type, T>, T>,
                "spla: a solver's x must be at least as precise as A, and complex if A is");

 public:
  // Needs A's two partitions to be equal.
  matrix_across_ranks(const context& ctx, std::string_view call, const Matrix& A)
      : partitioned_operator<T, Space>(A.row_partition()),
        call_(call),
        group_(&group_of(call, this->runs)),
        rows_(matrix_access::rows(call, A).get()) {
    rows_->template reserve<T, T>(ctx);
  }

  void require_usable() const override { rows_->require_whole(call_); }

  [[nodiscard]] operator_pointer<T, Space> alone(const context& ctx) const override {
    // A plan with no copy does not know its rows' sizes.
    if (!group_->is_alone() || this->num_rows == 0 ||
        detail::product_view_of(call_, rows_->plan()).followed != nullptr)
      return nullptr;
    return detail::make_solver_operator<T, Space>(ctx, call_, rows_->plan());
  }

  void find_largest(const context& ctx, double* largest) const override {
    const auto& parts = rows_->parts();
    detail::find_largest_in_rows(ctx, input_of(call_, parts.own), 0, largest);
    detail::find_largest_in_rows(ctx, input_of(call_, parts.remote), 0, largest,
                                 parts.border_rows.data());
  }

  void apply(const context& ctx, const T* x, T* y) override {
    group_->attempt([&] { rows_->multiply(ctx, T(1), x, T(), y); });
  }

 private:
  std::string_view call_;
  rank_group* group_;
  rank_rows<typename Matrix::index_type, typename Matrix::value_type, Space>* rows_;
};

// A preconditioner that sends messages, which every rank must therefore apply.
template <class T, class Space, class Preconditioner>
class collective_operator final : public solver_operator<T, Space> {
 public:
  explicit collective_operator(const Preconditioner& M)
      : solver_operator<T, Space>(
            owner_shape(M.partition().local_size(), M.partition().local_size(), 0)),
        M_(&M) {}

  void apply(const context& ctx, const T* x, T* y) override {
    matrix_access::apply(*M_, ctx, x, y);
  }

 private:
  const Preconditioner* M_;
};

// A fused M changes which passes a method runs, so it is fused only if every rank's M allows it.
template <class T, class Space>
class agreed_preconditioner final : public solver_operator<T, Space> {
 public:
  // Collective.
  agreed_preconditioner(rank_group& group, solver_operator<T, Space>& own)
      : solver_operator<T, Space>(static_cast<const owner_shape&>(own)),
        group_(&group),
        own_(&own),
        is_identity_(!group.any(own.num_rows != 0 && !own.is_identity())),
        is_diagonal_(!is_identity_ && !group.any(own.num_rows != 0 && own.diagonal() == nullptr)) {}

  void apply(const context& ctx, const T* x, T* y) override {
    group_->attempt([&] { own_->apply(ctx, x, y); });
  }

  [[nodiscard]] bool is_identity() const override { return is_identity_; }

  [[nodiscard]] const T* diagonal() const override {
    if (!is_diagonal_) return nullptr;
    return this->num_rows != 0 ? own_->diagonal() : &never_read_;
  }

 private:
  rank_group* group_;
  solver_operator<T, Space>* own_;
  bool is_identity_;
  bool is_diagonal_;
  T never_read_{};
};

}  // namespace spla::detail
