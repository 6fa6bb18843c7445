// Sums and other entry-by-entry operations on two matrices, once or for many sets of values.
#pragma once

#include <spla/algebra/pattern_union.h>
#include <spla/core/description.h>
#include <spla/core/owner_shape.h>
#include <spla/formats/csr_matrix.h>
#include <spla/formats/store_triplets.h>

#include <cstddef>
#include <string_view>
#include <utility>

namespace spla {
namespace detail {

template <class ElementsA, class ElementsB, class Output, class Operation>
struct combine_element {
  ElementsA a;
  ElementsB b;
  Output* values;
  Operation operation;

  SPLA_HOST_DEVICE void operator()(std::size_t k) const {
    detail::write(values[k], operation(detail::read(a[k]), true, detail::read(b[k]), true));
  }
};

template <class MatrixA, class MatrixB, class Result, class Operation>
void combine_matrices(const context& ctx, std::string_view call, const MatrixA& A, const MatrixB& B,
                      Result& C, const Operation& operation) {
  if constexpr (require_one_space<MatrixA, MatrixB, Result>()) {
    using space = typename MatrixA::memory_space;
    using value = staged_t<typename Operation::result, typename Result::value_type>;
    detail::require_same_shape(call, A, B);
    detail::require_shape_storable(call, A.num_rows, A.num_cols, C);
    if constexpr (dense_operand<MatrixA> && dense_operand<MatrixB>) {
      const auto a = detail::flat_elements<typename MatrixA::orientation>(input_of(call, A));
      const auto b = detail::flat_elements<typename MatrixA::orientation>(input_of(call, B));
      const buffer<value, space> values(ctx, A.num_rows * A.num_cols);
      using combine =
          combine_element<bare<decltype(a)>, bare<decltype(b)>, working_t<value>, Operation>;
      detail::store_results<value>(ctx, call, whole(values), false, [&](const auto& results) {
        detail::for_each(ctx, space{}, values.size(), combine{a, b, results.raw_data(), operation});
      });
      detail::convert(ctx, call, input_of(call, shaped_like(values, A)), C);
    } else {
      using index = common_index_t<MatrixA, MatrixB, Result>;
      const auto a = detail::in_order<index>(ctx, call, A);
      const auto b = detail::in_order<index>(ctx, call, B);
      if (a.is_copy()) detail::require_operand_kept(call, "A", A, C);
      if (b.is_copy()) detail::require_operand_kept(call, "B", B, C);
      pattern_union<index, space> both(ctx, call, a.view, b.view);
      buffer<value, space> values(ctx, both.sources.size());
      both.combine(ctx, call, a.view, b.view, values.data(), operation);
      both.pattern.move_into(ctx, call, std::move(values), C);
    }
  }
}

}  // namespace detail

/// C = alpha A + beta B, for matrices of one shape in any format and order, in the widest of the
/// three element types. A sparse C is sorted and has an entry wherever A or B has one, even if they
/// cancel or a weight is 0, unless both are dense. C is sized as by `convert`, and may be A or B.
///
/// Waits, unless all three are dense and floating-point. Throws `invalid_input_exception` if the
/// shapes differ or C has more entries than its index type holds, `format_exception` for broken
/// indices, and `numerical_exception` if an integer result overflows; C is then as it was.
template <class Alpha, matrix_operand MatrixA, class Beta, matrix_operand MatrixB,
          matrix_operand Result>
void add(const context& ctx, const Alpha& alpha, const MatrixA& A, const Beta& beta,
         const MatrixB& B, Result&& C) {
  detail::combine_matrices(
      ctx, "add", A, B, C,
      detail::weighted_entries_for<MatrixA, MatrixB, detail::bare<Result>>("add", alpha, beta));
}

template <class Alpha, matrix_operand MatrixA, class Beta, matrix_operand MatrixB,
          matrix_operand Result>
void add(const Alpha& alpha, const MatrixA& A, const Beta& beta, const MatrixB& B, Result&& C) {
  spla::add(default_context(), alpha, A, beta, B, C);
}

/// C = A + B; otherwise as the form with weights.
template <matrix_operand MatrixA, matrix_operand MatrixB, matrix_operand Result>
void add(const context& ctx, const MatrixA& A, const MatrixB& B, Result&& C) {
  spla::add(ctx, 1, A, 1, B, C);
}

template <matrix_operand MatrixA, matrix_operand MatrixB, matrix_operand Result>
void add(const MatrixA& A, const MatrixB& B, Result&& C) {
  spla::add(default_context(), A, B, C);
}

/// C = A - B; otherwise as `add`.
template <matrix_operand MatrixA, matrix_operand MatrixB, matrix_operand Result>
void subtract(const context& ctx, const MatrixA& A, const MatrixB& B, Result&& C) {
  auto difference =
      detail::weighted_entries_for<MatrixA, MatrixB, detail::bare<Result>>("subtract", 1, 0);
  difference.beta -= difference.alpha;
  detail::combine_matrices(ctx, "subtract", A, B, C, difference);
}

template <matrix_operand MatrixA, matrix_operand MatrixB, matrix_operand Result>
void subtract(const MatrixA& A, const MatrixB& B, Result&& C) {
  spla::subtract(default_context(), A, B, C);
}

/// c_ij = operation(a_ij, b_ij) wherever A or B has an entry, with 0 for the one that has none;
/// everywhere if both are dense. Duplicates are added first. The operation is as the functions of
/// `multiply` over a semiring, but never saturates; otherwise as `add`.
template <matrix_operand MatrixA, matrix_operand MatrixB, matrix_operand Result, class Operation>
void elementwise(const context& ctx, const MatrixA& A, const MatrixB& B, Result&& C,
                 Operation operation) {
  using wrapped = detail::caller_operation<MatrixA, MatrixB, detail::bare<Result>, Operation>;
  detail::combine_matrices(ctx, "elementwise", A, B, C,
                           wrapped{decltype(wrapped::function)(operation)});
}

template <matrix_operand MatrixA, matrix_operand MatrixB, matrix_operand Result, class Operation>
void elementwise(const MatrixA& A, const MatrixB& B, Result&& C, Operation operation) {
  spla::elementwise(default_context(), A, B, C, operation);
}

/// Repeats C = alpha A + beta B on fixed patterns. It holds three indices for each of C's entries,
/// and no values. `num_rows`, `num_cols` and `num_entries` are C's. The template arguments are
/// deduced. A plan moves but does not copy; freeing one waits for the device.
template <class Index, class Space>
class sum_plan : public detail::owner_shape {
 public:
  using index_type = Index;
  using memory_space = Space;

  sum_plan() = default;

  /// Reads only the patterns. Waits, and throws as `add`.
  template <sparse_operand MatrixA, sparse_operand MatrixB>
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

  template <sparse_operand MatrixA, sparse_operand MatrixB>
  sum_plan(const MatrixA& A, const MatrixB& B)
      : sum_plan(detail::after_all_streams(Space{}), A, B) {}

  /// C = alpha A + beta B, bit for bit as `spla::add`. It is fastest where all three are CSR with
  /// the plan's index type, A and B are ordered, and C has the sum's size already.
  ///
  /// Waits while it checks the patterns. Throws `invalid_input_exception` if one has changed, and
  /// otherwise as `spla::add`; C is then as it was.
  template <class Alpha, sparse_operand MatrixA, class Beta, sparse_operand MatrixB,
            matrix_operand Result>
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

  template <class Alpha, sparse_operand MatrixA, class Beta, sparse_operand MatrixB,
            matrix_operand Result>
  void add(const Alpha& alpha, const MatrixA& A, const Beta& beta, const MatrixB& B,
           Result&& C) const {
    add(detail::after_all_streams(Space{}), alpha, A, beta, B, C);
    detail::wait_for_stream(default_context(), Space{});
  }

  /// C = A + B; otherwise as the forms with weights.
  template <sparse_operand MatrixA, sparse_operand MatrixB, matrix_operand Result>
  void add(const context& ctx, const MatrixA& A, const MatrixB& B, Result&& C) const {
    add(ctx, 1, A, 1, B, C);
  }

  template <sparse_operand MatrixA, sparse_operand MatrixB, matrix_operand Result>
  void add(const MatrixA& A, const MatrixB& B, Result&& C) const {
    add(1, A, 1, B, C);
  }

  /// The result's size and the memory that the plan holds. Does not wait.
  [[nodiscard]] description describe() const {
    return {"sum plan", num_rows, num_cols, num_entries,
            both_.pattern.bytes() + detail::bytes_of(both_.sources)};
  }

 private:
  detail::pattern_mark a_mark_;
  detail::pattern_mark b_mark_;
  detail::pattern_union<Index, Space> both_;
};

template <sparse_operand MatrixA, sparse_operand MatrixB>
sum_plan(const context&, const MatrixA&, const MatrixB&)
    -> sum_plan<detail::common_index_t<MatrixA, MatrixB>, typename MatrixA::memory_space>;

template <sparse_operand MatrixA, sparse_operand MatrixB>
sum_plan(const MatrixA&, const MatrixB&)
    -> sum_plan<detail::common_index_t<MatrixA, MatrixB>, typename MatrixA::memory_space>;

}  // namespace spla
