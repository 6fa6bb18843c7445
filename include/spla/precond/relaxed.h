// A relaxation as a preconditioner.
//   spla::precond::relaxed M(A, spla::relaxation::gauss_seidel(A), /*steps=*/2);
#pragma once

#include <spla/algebra/usual_containers.h>
#include <spla/formats/csr_adapter.h>
#include <spla/formats/csr_matrix.h>
#include <spla/precond/detail/preconditioner.h>
#include <spla/relaxation/detail/relaxation.h>

#include <cstddef>
#include <string_view>
#include <utility>

namespace spla::precond {

/// M b is the result of `steps` relaxation steps from x = 0. It holds the relaxation and a copy of
/// A, and `update_values` refreshes both. For a Hermitian A, M is Hermitian unless the relaxation
/// passes in one direction only or has complex coefficients. It is then also positive definite if
/// the relaxation converges.
template <class Relaxation>
class relaxed
    : public detail::preconditioner<
          relaxed<Relaxation>, typename Relaxation::value_type, typename Relaxation::memory_space,
          typename Relaxation::index_type,
          detail::ordered_csr<typename Relaxation::index_type, typename Relaxation::value_type,
                              typename Relaxation::memory_space>> {
  using space = typename Relaxation::memory_space;
  using matrix =
      csr_matrix<typename Relaxation::index_type, typename Relaxation::value_type, space>;
  using reader =
      detail::ordered_csr<typename Relaxation::index_type, typename Relaxation::value_type, space>;

 public:
  relaxed() = default;

  /// R must have been made from A. Waits. Throws `invalid_input_exception` if their shapes differ
  /// or `steps` is not positive, and `format_exception` for broken indices.
  template <matrix_operand Matrix>
  relaxed(const context& ctx, const Matrix& A, Relaxation R, std::size_t steps = 1)
      : relaxation_(std::move(R)), steps_(steps) {
    detail::require_at_least_one(name, "steps", steps);
    if (!detail::has_shape(A, relaxation_.num_rows, relaxation_.num_cols)) {
      detail::fail(name, "A is ", A.num_rows, " x ", A.num_cols, " but R is ", relaxation_.num_rows,
                   " x ", relaxation_.num_cols);
    }
    this->set_up(ctx, A);
  }

  template <matrix_operand Matrix>
  relaxed(const Matrix& A, Relaxation R, std::size_t steps = 1)
      : relaxed(detail::after_all_streams(space{}), A, std::move(R), steps) {}

 private:
  friend detail::method_access;
  static constexpr std::string_view name = "precond::relaxed";

  void build(const context& ctx, std::string_view call, const reader& A, bool /*keeps_pattern*/) {
    matrix copy(ctx, A.view);
    const bool is_update = this->size() != 0;
    if (is_update) detail::method_access::set_up(relaxation_, ctx, call, A.view);
    matrix_ = std::move(copy);
  }

  template <class X, class Y>
  void apply(const context& ctx, const X& b, const Y& x) const {
    using detail::first_guess;
    for (std::size_t step = 0; step < steps_; ++step) {
      detail::method_access::relax(
          relaxation_, ctx, step == 0 ? first_guess::zero : first_guess::given, matrix_, b, x);
    }
  }

  Relaxation relaxation_;
  matrix matrix_;
  std::size_t steps_ = 1;
};

template <matrix_operand Matrix, class Relaxation>
relaxed(const context&, const Matrix&, Relaxation, std::size_t = 1) -> relaxed<Relaxation>;

template <matrix_operand Matrix, class Relaxation>
relaxed(const Matrix&, Relaxation, std::size_t = 1) -> relaxed<Relaxation>;

}  // namespace spla::precond
