// What one rank holds of a distributed matrix, and its share of a product.
#pragma once

#include <spla/distributed/detail/halo.h>
#include <spla/distributed/detail/split_rows.h>
#include <spla/iterative/concepts.h>
#include <spla/plan/plan.h>

#include <cstddef>
#include <memory>
#include <string_view>

namespace spla::detail {

template <class Sum, class Output>
struct add_border_sum {
  const std::uint64_t* rows;
  const Sum* sums;
  Output* y;

  SPLA_HOST_DEVICE void operator()(std::size_t k) const {
    detail::write(y[rows[k]], sums[k] + detail::cast<Sum>(y[rows[k]]));
  }
};

template <class Index, class T, class Space>
class rank_rows {
  template <class Matrix>
  using checked_csr = unsorted_csr<common_index_t<Matrix>, T, Space>;

 public:
  // Needs partitions on one communicator, and A to have their shape. It calls release() once it has
  // no more use for A. Collective, and waits.
  template <class Matrix, class Release>
  rank_rows(const context& ctx, std::string_view call, const distributed::partition& columns,
            const Matrix& A, const plan_options& options, const Release& release) {
    require_plan_space<Space, Matrix>();
    group_of(call, columns).together([&] {
      {
        const checked_csr<Matrix> given(ctx, call, input_of(call, A));
        parts_ = std::make_unique<split_rows<Index, T, Space>>(
            ctx, call, given.view, columns.first(), columns.local_size(), given.mark());
      }
      release();
      // The block is this object's own, so a plan may refer to one that is too wide to lay out.
      plan_options own = options;
      if (greater(parts_->own.num_rows, parts_->own.num_cols) > largest_planned_dimension)
        own.storage = plan_storage::no_copy;
      plan_ = {ctx, parts_->own, own};
    });
    halo_ = std::make_unique<halo<Index, Space>>(ctx, call, columns, parts_->halo_columns);
  }

  [[nodiscard]] const split_rows<Index, T, Space>& parts() const { return *parts_; }
  [[nodiscard]] const spmv_plan<Index, T, Space>& plan() const { return plan_; }

  // No rank takes its values unless every rank's pattern is right. Collective, and waits.
  template <class Matrix>
  void update_values(const context& ctx, std::string_view call, rank_group& group,
                     const Matrix& A) {
    require_plan_space<Space, Matrix>();
    checked_csr<Matrix> given;
    group.together([&] {
      given = {ctx, call, input_of(call, A)};
      parts_->mark().require_same(call, "A", given.mark());
    });
    is_torn_ = true;
    group.together([&] {
      parts_->take_values(ctx, given.view.values);
      plan_.update_values(ctx, parts_->own);
      wait_for_stream(ctx, Space{});
    });
    is_torn_ = false;
  }

  void require_whole(std::string_view call) const {
    if (is_torn_) fail(call, "the matrix's last update_values failed part-way; update it again");
  }

  // Allocates what `multiply` needs for these types.
  template <class Input, class Sum>
  void reserve(const context& ctx) {
    halo_->reserve(ctx, sizeof(Input));
    const std::size_t bytes = parts_->border_rows.size() * sizeof(Sum);
    if (bytes <= border_sums_.size()) return;
    border_sums_ = {ctx, bytes};
    border_sums_.detach();
    wait_for_stream(ctx, Space{});
  }

  // y = alpha A x + beta y, on this rank's parts of the vectors. Every rank must call it.
  template <class Sum, class Input, class Output>
  void multiply(const context& ctx, Sum alpha, const Input* x, Sum beta, Output* y) {
    const auto multiply_own = [&] {
      detail::multiply(ctx, alpha, product_view_of("multiply", plan_),
                       array_view<const Input, Space>(x, plan_.num_cols), beta,
                       array_view<Output, Space>(y, plan_.num_rows));
    };
    halo_->exchange(ctx, x, multiply_own, [&](const Input* arrived) {
      if (alpha == Sum()) return;
      auto* const sums = reinterpret_cast<Sum*>(border_sums_.data());
      multiply_stored(ctx, Space{}, input_of("multiply", parts_->remote), arrived,
                      row_update<Sum, Sum>{sums, alpha, Sum()});
      detail::for_each(ctx, Space{}, parts_->border_rows.size(),
                       add_border_sum<Sum, Output>{parts_->border_rows.data(), sums, y});
    });
  }

 private:
  std::unique_ptr<split_rows<Index, T, Space>> parts_;
  spmv_plan<Index, T, Space> plan_;
  std::unique_ptr<halo<Index, Space>> halo_;
  buffer<std::byte, Space> border_sums_;
  bool is_torn_ = false;  // some values may be new and others old
};

// The base of a distributed preconditioner that sends messages.
struct collective_preconditioner : distributed_preconditioner_tag {};

// How spla's other headers reach inside a distributed matrix or preconditioner.
struct matrix_access {
  template <class Matrix>
  static const auto& rows(std::string_view call, const Matrix& A) {
    if (!A.rows_) fail(call, "the matrix is default-constructed or has been moved from");
    return A.rows_;
  }

  // A matrix like `model`, of rows that fit the partitions. They are freed before it is planned.
  template <class Matrix, class Rows>
  static Matrix consuming(const context& ctx, const distributed::partition& row_runs,
                          const distributed::partition& column_runs, Rows& own,
                          const Matrix& model) {
    Matrix A;
    A.row_partition_ = row_runs;
    A.column_partition_ = column_runs;
    A.options_ = model.options_;
    A.build(ctx, own, [&] { own = {}; });
    return A;
  }

  template <class Preconditioner>
  static void require_usable(std::string_view call, const Preconditioner& M) {
    M.require_usable(call);
  }

  template <class Preconditioner, class... Operands>
  static void apply(const Preconditioner& M, const Operands&... operands) {
    M.apply(operands...);
  }

  template <class Matrix>
  static auto& options(Matrix& A) {
    return A.options_;
  }
};

}  // namespace spla::detail
