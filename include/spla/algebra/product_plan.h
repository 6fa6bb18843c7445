// The pattern of a product of two sparse matrices, found once for many sets of values.
#pragma once

#include <spla/core/description.h>
#include <spla/core/owner_shape.h>
#include <spla/formats/csr_matrix.h>
#include <spla/formats/store_triplets.h>
#include <spla/multiply/multiply.h>

#include <algorithm>
#include <string_view>
#include <utility>

namespace spla {

/// Repeats C = A B for new values in the same patterns. It holds C's indices and 8 bytes a row, and
/// no values. If there is room, it saves searching by holding 8 more bytes a row, and up to 12 for
/// each entry of C or 4 for each entry of A and B. `num_rows`, `num_cols` and `num_entries` are
/// C's. The template arguments are deduced. A plan moves but does not copy; freeing one waits for
/// the device.
template <class Index, class Space>
class product_plan : public detail::owner_shape {
 public:
  using index_type = Index;
  using memory_space = Space;

  product_plan() = default;

  /// Reads only the patterns. Waits, and throws as `multiply`.
  template <sparse_operand MatrixA, sparse_operand MatrixB>
  product_plan(const context& ctx, const MatrixA& A, const MatrixB& B) {
    constexpr std::string_view call = "product_plan";
    detail::require_plan_space<Space, MatrixA, MatrixB>();
    detail::require_chained(call, A, B);
    const auto a = detail::in_order<Index>(ctx, call, A);
    const auto b = detail::in_order<Index>(ctx, call, B);
    a_mark_ = a.mark();
    b_mark_ = b.mark();
    tiers_ = {ctx, a.view, b.view};
    pattern_ = tiers_.find_pattern(ctx, call, a.view, b.view);
    // The places only save time, so they are done without if memory is short.
    detail::fits_in_memory([&] {
      tiers_.place_terms(
          ctx, a.view, b.view, detail::keys_of(pattern_.offsets.data(), pattern_.columns.data()),
          std::max(12 * pattern_.columns.size(), 4 * (A.num_entries + B.num_entries)));
    });
    tiers_.detach();
    pattern_.detach();
    static_cast<owner_shape&>(*this) = {pattern_.rows, pattern_.cols, pattern_.columns.size()};
    detail::wait_for_stream(ctx, Space{});
  }

  template <sparse_operand MatrixA, sparse_operand MatrixB>
  product_plan(const MatrixA& A, const MatrixB& B)
      : product_plan(detail::after_all_streams(Space{}), A, B) {}

  /// C = A B, bit for bit as `spla::multiply`. It is fastest where all three are CSR with the
  /// plan's index type, A and B are ordered, and C has the product's size already.
  ///
  /// Waits while it checks the patterns. Throws `invalid_input_exception` if one has changed, and
  /// otherwise as `spla::multiply`; C is then as it was.
  template <sparse_operand MatrixA, sparse_operand MatrixB, matrix_operand Result>
  void multiply(const context& ctx, const MatrixA& A, const MatrixB& B, Result&& C) const {
    using namespace detail;
    using sum = product_sum_t<MatrixA, MatrixB, bare<Result>>;
    using value = staged_t<sum, typename bare<Result>::value_type>;
    constexpr std::string_view call = "product_plan::multiply";
    require_plan_space<Space, MatrixA, MatrixB, bare<Result>>();
    require_storable<sum, typename bare<Result>::value_type>();
    require_operand_kept(call, "A", A, C);
    require_operand_kept(call, "B", B, C);
    const auto a = in_order<Index>(ctx, call, A);
    const auto b = in_order<Index>(ctx, call, B);
    a_mark_.require_same(call, "A", a.mark());
    b_mark_.require_same(call, "B", b.mark());
    const auto add_into = [&](value* values) {
      const array_view<value, Space> all(values, pattern_.columns.size());
      store_results<value>(ctx, call, all, false, [&](const auto& results) {
        tiers_.template add_terms<true>(ctx, a.view, b.view,
                                        keys_of(pattern_.offsets.data(), pattern_.columns.data()),
                                        plain_sums_for<sum, value>{}(values, results.raw_data()));
      });
    };
    const auto fill = [&](value* values) {
      if (!tiers_.has_long_rows()) return add_into(values);
      const buffer<value, Space> staged(ctx, pattern_.columns.size());  // a later slice may fail
      add_into(staged.data());
      copy_elements(ctx, call, input_of(call, whole(staged)),
                    array_view<value, Space>(values, staged.size()));
    };
    pattern_.template copy_into<value>(ctx, call, C, fill, a.view, b.view);
  }

  template <sparse_operand MatrixA, sparse_operand MatrixB, matrix_operand Result>
  void multiply(const MatrixA& A, const MatrixB& B, Result&& C) const {
    multiply(detail::after_all_streams(Space{}), A, B, C);
    detail::wait_for_stream(default_context(), Space{});
  }

  /// The result's size and the memory that the plan holds. Does not wait.
  [[nodiscard]] description describe() const {
    return {"product plan", num_rows, num_cols, num_entries, tiers_.bytes() + pattern_.bytes()};
  }

 private:
  detail::pattern_mark a_mark_;
  detail::pattern_mark b_mark_;
  detail::row_tiers<Index, Space> tiers_;
  detail::result_pattern<Index, Space> pattern_;
};

template <sparse_operand MatrixA, sparse_operand MatrixB>
product_plan(const context&, const MatrixA&, const MatrixB&)
    -> product_plan<detail::common_index_t<MatrixA, MatrixB>, typename MatrixA::memory_space>;

template <sparse_operand MatrixA, sparse_operand MatrixB>
product_plan(const MatrixA&, const MatrixB&)
    -> product_plan<detail::common_index_t<MatrixA, MatrixB>, typename MatrixA::memory_space>;

}  // namespace spla
