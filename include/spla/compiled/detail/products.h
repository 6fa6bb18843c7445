// The code of the compiled products and plans.
#pragma once

#include <spla/compiled/detail/views.h>
#include <spla/compiled/products.h>
#include <spla/formats/csr_matrix.h>
#include <spla/plan/plan.h>

namespace spla {
namespace detail {

template <class Matrix, class T, class Space>
void multiply_columns(const context& ctx, T alpha, const Matrix& A,
                      compiled::columns_ref<const T, Space> x, T beta,
                      compiled::columns_ref<T, Space> y) {
  if (x.block.cols == 1 && y.block.cols == 1 && x.block.step() == 1 && y.block.step() == 1) {
    spla::multiply(ctx, alpha, A, contiguous_view("multiply", "x", x), beta,
                   contiguous_view("multiply", "y", y));
    return;
  }
  detail::with_view(x, [&](const auto& from) {
    detail::with_view(y, [&](const auto& to) { spla::multiply(ctx, alpha, A, from, beta, to); });
  });
}

template <class T, class Space, class Index>
void compiled_products<T, Space, Index>::require_valid(const context& ctx, const matrix& A) {
  require_no_fault("assert_is_valid_matrix", structure_fault(ctx, A.stored));
}

template <class T, class Space, class Index>
void compiled_products<T, Space, Index>::multiply(const context& ctx, T alpha, const matrix& A,
                                                  compiled::columns_ref<const T, Space> x, T beta,
                                                  compiled::columns_ref<T, Space> y) {
  detail::with_view(
      A, [&](const auto& view) { detail::multiply_columns(ctx, alpha, view, x, beta, y); });
}

template <class T, class Space, class Index>
void compiled_products<T, Space, Index>::multiply(const context& ctx, const matrix& A,
                                                  const matrix& B, csr_matrix<Index, T, Space>& C) {
  spla::multiply(ctx, plain_matrix(ctx, "multiply", A).view, plain_matrix(ctx, "multiply", B).view,
                 C);
}

}  // namespace detail

namespace compiled {

template <class T, class Space, class Index>
struct plan<T, Space, Index>::state : spmv_plan<Index, T, Space> {
  static constexpr const char* name = "compiled::plan";

  using spmv_plan<Index, T, Space>::spmv_plan;

  static void require_followable(plan_storage storage, const matrix& A) {
    if (storage == plan_storage::no_copy && A.is_flipped)
      detail::fail(name, "a plan with no copy cannot follow a transposed matrix");
  }
};

template <class T, class Space, class Index>
plan<T, Space, Index>::plan(const context& ctx, const matrix& A, const plan_options& options)
    : state_(nullptr, nullptr) {
  state::require_followable(options.storage, A);
  const detail::plain_matrix plain(ctx, state::name, A);
  state_ = detail::make_state<state>(ctx, plain.view, options);
  static_cast<owner_shape&>(*this) = static_cast<const owner_shape&>(*state_);
}

template <class T, class Space, class Index>
void plan<T, Space, Index>::update_values(const context& ctx, const matrix& A) {
  state::require_followable(describe().storage, A);
  const detail::plain_matrix plain(ctx, state::name, A);
  state_->update_values(ctx, plain.view);
}

template <class T, class Space, class Index>
void plan<T, Space, Index>::multiply(const context& ctx, T alpha, columns_ref<const T, Space> x,
                                     T beta, columns_ref<T, Space> y) const {
  const spmv_plan<Index, T, Space>& own = detail::state_of(state::name, state_);
  detail::multiply_columns(ctx, alpha, own, x, beta, y);
}

template <class T, class Space, class Index>
plan_description plan<T, Space, Index>::describe() const {
  return detail::state_of(state::name, state_).describe();
}

}  // namespace compiled
}  // namespace spla
