// The pattern of a sum of two sparse matrices, found once for many sets of values.
#pragma once

#include <spla/csr_matrix.h>
#include <spla/detail/owner_shape.h>
#include <spla/elementwise.h>

#include <string_view>

namespace spla {

/// Repeats C = alpha A + beta B while the patterns stay. It holds three indices for each of C's
/// entries, and no values. `num_rows`, `num_cols` and `num_entries` are C's. The template arguments
/// are deduced. A plan moves but does not copy; freeing one waits for the device.
template <class Index, class Space>
class sum_plan : public detail::owner_shape {
 public:
  using index_type = Index;
  using memory_space = Space;

  /// The plan for 0 x 0 matrices.
  sum_plan() = default;

  /// Reads only the patterns. Waits, and throws as `add`.
  template <detail::sparse_operand MatrixA, detail::sparse_operand MatrixB>
  sum_plan(const context& ctx, const MatrixA& A, const MatrixB& B) {
    constexpr std::string_view call = "sum_plan";
    detail::require_plan_space<Space, MatrixA, MatrixB>();
    detail::require_same_shape(call, A, B);
    const auto a = detail::in_order<Index>(ctx, call, A);
    const auto b = detail::in_order<Index>(ctx, call, B);
    a_mark_ = a.mark();
    b_mark_ = b.mark();
    both_ = {ctx, call, a.view, b.view};
    both_.pattern.detach();
    both_.sources.detach();
    static_cast<owner_shape&>(*this) = {A.num_rows, A.num_cols, both_.sources.size()};
    detail::wait_for_stream(ctx, Space{});
  }

  /// The same on the default context, once the whole device is idle.
  template <detail::sparse_operand MatrixA, detail::sparse_operand MatrixB>
  sum_plan(const MatrixA& A, const MatrixB& B)
      : sum_plan(detail::after_all_streams(Space{}), A, B) {}

  /// C = alpha A + beta B, with the bits of `spla::add`. It is fastest where all three are CSR with
  /// the plan's index type, A and B are ordered, and C has the sum's size already.
  ///
  /// Waits while it checks the patterns. Throws `invalid_input_exception` if one has changed, and
  /// otherwise as `spla::add`; C is then as it was.
  template <class Alpha, detail::sparse_operand MatrixA, class Beta, detail::sparse_operand MatrixB,
            detail::matrix_operand Result>
  void add(const context& ctx, const Alpha& alpha, const MatrixA& A, const Beta& beta,
           const MatrixB& B, Result&& C) const {
    using namespace detail;
    constexpr std::string_view call = "sum_plan::add";
    require_plan_space<Space, MatrixA, MatrixB, bare<Result>>();
    const auto operation = weighted_entries_for<MatrixA, MatrixB, bare<Result>>(call, alpha, beta);
    using value = staged_t<typename decltype(operation)::result, typename bare<Result>::value_type>;
    const auto a = in_order<Index>(ctx, call, A);
    const auto b = in_order<Index>(ctx, call, B);
    if (a.is_copy()) require_operand_kept(call, "A", A, C);
    if (b.is_copy()) require_operand_kept(call, "B", B, C);
    a_mark_.require_same(call, "A", a.mark());
    b_mark_.require_same(call, "B", b.mark());
    both_.pattern.template copy_into<value>(
        ctx, call, C,
        [&](value* values) { both_.combine(ctx, call, a.view, b.view, values, operation); }, a.view,
        b.view);
  }

  /// The same on the default context. Waits for the whole device, before and after.
  template <class Alpha, detail::sparse_operand MatrixA, class Beta, detail::sparse_operand MatrixB,
            detail::matrix_operand Result>
  void add(const Alpha& alpha, const MatrixA& A, const Beta& beta, const MatrixB& B,
           Result&& C) const {
    add(detail::after_all_streams(Space{}), alpha, A, beta, B, C);
    detail::wait_for_stream(default_context(), Space{});
  }

  /// C = A + B; otherwise as the forms with weights.
  template <detail::sparse_operand MatrixA, detail::sparse_operand MatrixB,
            detail::matrix_operand Result>
  void add(const context& ctx, const MatrixA& A, const MatrixB& B, Result&& C) const {
    add(ctx, 1, A, 1, B, C);
  }

  template <detail::sparse_operand MatrixA, detail::sparse_operand MatrixB,
            detail::matrix_operand Result>
  void add(const MatrixA& A, const MatrixB& B, Result&& C) const {
    add(1, A, 1, B, C);
  }

 private:
  detail::pattern_mark a_mark_;
  detail::pattern_mark b_mark_;
  detail::pattern_union<Index, Space> both_;
};

template <detail::sparse_operand MatrixA, detail::sparse_operand MatrixB>
sum_plan(const context&, const MatrixA&, const MatrixB&)
    -> sum_plan<detail::common_index_t<MatrixA, MatrixB>, typename MatrixA::memory_space>;

template <detail::sparse_operand MatrixA, detail::sparse_operand MatrixB>
sum_plan(const MatrixA&, const MatrixB&)
    -> sum_plan<detail::common_index_t<MatrixA, MatrixB>, typename MatrixA::memory_space>;

}  // namespace spla
