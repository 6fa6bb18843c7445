// Factored sparse approximate inverses, which are applied by two sparse products.
//   spla::krylov::cg(A, x, b, monitor, spla::precond::scaled_bridson_ainv(A, /*drop=*/0.1));
#pragma once

#include <spla/algebra/usual_containers.h>
#include <spla/formats/csr_adapter.h>
#include <spla/iterative/refreshable.h>
#include <spla/multiply/multiply.h>
#include <spla/precond/detail/conjugation.h>
#include <spla/precond/detail/preconditioner.h>

#include <cmath>
#include <string_view>
#include <utility>

namespace spla {
namespace detail {

// Names has the `name` for messages and the `kind`.
template <class Names, class T, class Space, class Index>
class approximate_inverse : public preconditioner<approximate_inverse<Names, T, Space, Index>, T,
                                                  Space, Index, ordered_csr<Index, T, Space>> {
 public:
  approximate_inverse() = default;

  /// Factors any square matrix or view in `Space`, on one host thread. With A scaled to a unit
  /// diagonal, updates of modulus at most `drop` are skipped. A row of the lower factor, or a
  /// column of the upper, keeps its diagonal and then its largest entries: `entries_per_row` in all
  /// unless that is negative, or with `lin_dropping` as many as A has there plus `lin_param`.
  ///
  /// Waits. Throws `invalid_input_exception` if A is not square or `drop` is negative or NaN,
  /// `format_exception` for broken indices, and `numerical_exception`, with the row, for a value
  /// that is not finite or a pivot that is zero or, in the Hermitian classes, not positive.
  template <matrix_operand Matrix>
  approximate_inverse(const context& ctx, const Matrix& A, double drop = 0.1,
                      int entries_per_row = -1, bool lin_dropping = false, int lin_param = 1)
      : dropping_{drop, entries_per_row, lin_dropping, lin_param} {
    if (std::isnan(drop) || drop < 0) fail(name, "drop must not be negative or NaN");
    this->set_up(ctx, A);
  }

  template <matrix_operand Matrix>
  explicit approximate_inverse(const Matrix& A, double drop = 0.1, int entries_per_row = -1,
                               bool lin_dropping = false, int lin_param = 1)
      : approximate_inverse(after_all_streams(Space{}), A, drop, entries_per_row, lin_dropping,
                            lin_param) {}

  /// The triangles whose product, upper times lower, is the preconditioner.
  [[nodiscard]] const csr_matrix<Index, T, Space>& lower_factor() const { return lower_; }
  [[nodiscard]] const csr_matrix<Index, T, Space>& upper_factor() const { return upper_; }

 private:
  friend method_access;
  static constexpr std::string_view name = Names::name;
  using matrix = csr_matrix<Index, T, Space>;
  using host_matrix = csr_matrix<Index, compute_t<T>, host_memory>;

  void build(const context& ctx, std::string_view call, const ordered_csr<Index, T, Space>& A,
             bool /*keeps_pattern*/) {
    const auto factors = detail::conjugate(call, host_matrix(ctx, A.view), Names::kind, dropping_);
    matrix lower(ctx, factors.lower);
    matrix upper(ctx, host_matrix(spla::transposed(factors.upper_by_columns)));
    work_ = {ctx, lower.num_rows};
    lower_ = std::move(lower);
    upper_ = std::move(upper);
  }

  template <class X, class Y>
  void apply(const context& ctx, const X& x, const Y& y) const {
    using element = common_t<T, typename X::value_type, typename Y::value_type>;
    work_.template lend<element>(ctx, y.size(), [&](element* memory) {
      const array_view<element, Space> between(memory, y.size());
      spla::multiply(ctx, lower_, x, between);
      spla::multiply(ctx, upper_, between, y);
    });
  }

  ainv_dropping dropping_;
  matrix lower_;
  matrix upper_;
  work_vectors<T, Space> work_;
};

struct bridson_names {
  static constexpr std::string_view name = "precond::bridson_ainv";
  static constexpr ainv_kind kind = ainv_kind::hermitian;
};

struct scaled_bridson_names {
  static constexpr std::string_view name = "precond::scaled_bridson_ainv";
  static constexpr ainv_kind kind = ainv_kind::hermitian_split;
};

struct nonsym_bridson_names {
  static constexpr std::string_view name = "precond::nonsym_bridson_ainv";
  static constexpr ainv_kind kind = ainv_kind::general;
};

}  // namespace detail

namespace precond {

/// Z inverse(D) adjoint(Z) for a Hermitian positive definite A, with Z unit upper triangular and D
/// diagonal. Z is the upper factor. Each pivot has the form z^H A z, so dropping cannot make one
/// negative.
template <class T, class Space, class Index = int>
class bridson_ainv : public detail::approximate_inverse<detail::bridson_names, T, Space, Index> {
 public:
  using detail::approximate_inverse<detail::bridson_names, T, Space, Index>::approximate_inverse;
};

SPLA_DEDUCE_METHOD(bridson_ainv);

/// The same operator with D shared between the factors, so that each is the other's adjoint.
template <class T, class Space, class Index = int>
class scaled_bridson_ainv
    : public detail::approximate_inverse<detail::scaled_bridson_names, T, Space, Index> {
 public:
  using detail::approximate_inverse<detail::scaled_bridson_names, T, Space,
                                    Index>::approximate_inverse;
};

SPLA_DEDUCE_METHOD(scaled_bridson_ainv);

/// Z inverse(D) adjoint(W) for any A, with Z and W unit upper triangular. Z is the upper factor.
/// Rows are not exchanged.
template <class T, class Space, class Index = int>
class nonsym_bridson_ainv
    : public detail::approximate_inverse<detail::nonsym_bridson_names, T, Space, Index> {
 public:
  using detail::approximate_inverse<detail::nonsym_bridson_names, T, Space,
                                    Index>::approximate_inverse;
};

SPLA_DEDUCE_METHOD(nonsym_bridson_ainv);

}  // namespace precond
}  // namespace spla
