// A = U diag(s) Vh, for a matrix of any shape.
//   spla::dense::svd(D, values);  // the singular values alone
#pragma once

#include <spla/dense/detail/results.h>

#include <cstddef>
#include <cstdint>
#include <string_view>

namespace spla {
namespace dense {

/// `polar` is several times faster on the device, but perturbs a nearly singular matrix and can
/// lose its small values. On the host, both choose the same method.
enum class svd_method : std::uint8_t { standard, polar };

/// The shape of the vectors that `svd` gives, and how it finds them.
struct svd_options {
  /// Square U and Vh. Otherwise U has as many columns, and Vh as many rows, as s has values.
  bool full = false;
  svd_method method = svd_method::standard;
};

/// What `svd` returns.
struct svd_report {
  /// How far the polar method may have moved the singular values; 0 for the standard one.
  double perturbation = 0;
};

}  // namespace dense

namespace detail {

// The decomposition of a matrix that is at least as tall as it is wide, which it overwrites.
template <class T, class Space>
class tall_svd {
 public:
  tall_svd(const context& ctx, std::string_view call, dense_block<T> matrix, double largest,
           bool vectors, dense::svd_options options)
      : values_(ctx, matrix.cols, 1),
        is_polar_(any_on_device<Space> && options.method == dense::svd_method::polar &&
                  largest != 0) {
    if (vectors || is_polar_) {
      u_.reshape(ctx, matrix.rows, vectors && options.full ? matrix.rows : matrix.cols);
      v_.reshape(ctx, matrix.cols, matrix.cols);
    }
    if (matrix.empty()) {
      make_diagonal(ctx, Space{}, u_.block(), 1);
      return;
    }
    const int shift = normalize(ctx, Space{}, matrix, largest);
    require_converged(call, decompose(ctx, matrix));
    rescale(ctx, Space{}, values(), shift);
    report_.perturbation = std::ldexp(report_.perturbation, shift);
    require_finite_result(ctx, Space{}, call, "s", values());
  }

  [[nodiscard]] dense_block<real_t<T>> values() const { return values_.block(); }
  [[nodiscard]] dense_block<const T> u() const { return u_.input(); }
  [[nodiscard]] dense_block<const T> vh() const {
    return is_polar_ ? v_.input().adjoint() : v_.input();
  }
  [[nodiscard]] dense::svd_report report() const { return report_; }

 private:
  library_info decompose(const context& ctx, dense_block<T> matrix) {
    if constexpr (any_on_device<Space>) {
      if (is_polar_) {
        return gesvdp(ctx, Space{}, matrix, values().data, u_.block(), v_.block(),
                      &report_.perturbation);
      }
    }
    return gesvd(ctx, Space{}, matrix, values().data, u_.block(), v_.block());
  }

  dense_storage<real_t<T>, Space> values_;
  dense_storage<T, Space> u_;
  dense_storage<T, Space> v_;  // V for the polar method, else its adjoint
  bool is_polar_;
  dense::svd_report report_;
};

// The SVD of A, or of its adjoint if A is wide.
template <class Space, class Matrix>
auto decompose_tall(const context& ctx, std::string_view call, const Matrix& matrix, bool vectors,
                    dense::svd_options options) {
  using T = typename Matrix::value_type;
  require_dense_call(ctx, Space{}, call);
  dense_storage<T, Space> work;
  const double largest = load_tall(ctx, Space{}, call, input_of(call, matrix), work).second;
  return tall_svd<T, Space>(ctx, call, work.block(), largest, vectors, options);
}

}  // namespace detail

namespace dense {

/// Writes A's singular values, descending, to the real vector s, and the vectors to the columns of
/// U and the rows of Vh. Owners are resized. Waits. Throws `invalid_input_exception` for a view of
/// the wrong shape, and `numerical_exception` if A is not finite or the method does not converge.
template <std::derived_from<context> Context, dense_operand Matrix, dense_operand Left,
          vector_operand Values, dense_operand Right>
svd_report svd(const Context& ctx, const Matrix& A, Left&& U, Values&& s, Right&& Vh,
               svd_options options = {}) {
  using namespace detail;
  using space = work_space<Context, Matrix>;
  static_assert(require_one_space<Matrix, bare<Left>, view_t<Values>, bare<Right>>());
  constexpr const char* call = "dense::svd";
  const std::size_t m = A.num_rows;
  const std::size_t n = A.num_cols;
  const std::size_t k = lesser(m, n);
  require_output_shape(call, "U", U, m, options.full ? m : k);
  require_output_shape(call, "s", s, k, 1);
  require_output_shape(call, "Vh", Vh, options.full ? n : k, n);
  if (static_cast<const void*>(&U) == &Vh) fail(call, "the output U shares memory with Vh");
  require_disjoint(call, "Vh", view_of(call, Vh), "U", view_of(call, U));

  const auto result = decompose_tall<space>(ctx, call, A, true, options);
  const auto left = m >= n ? result.u() : result.vh().adjoint();
  const auto right = m >= n ? result.vh() : result.u().adjoint();
  pending_output new_u(ctx, U, left.rows, left.cols);
  pending_output new_s(ctx, s, k, 1);
  pending_output new_vh(ctx, Vh, right.rows, right.cols);
  new_u.store(ctx, space{}, call, left);
  new_s.store(ctx, space{}, call, result.values().read_only());
  new_vh.store(ctx, space{}, call, right);
  wait_for_stream(ctx, space{});
  return result.report();
}

template <dense_operand Matrix, dense_operand Left, vector_operand Values, dense_operand Right>
svd_report svd(const Matrix& A, Left&& U, Values&& s, Right&& Vh, svd_options options = {}) {
  return dense::svd(default_context(), A, U, s, Vh, options);
}

/// The singular values alone; otherwise as the form with vectors.
template <std::derived_from<context> Context, dense_operand Matrix, vector_operand Values>
svd_report svd(const Context& ctx, const Matrix& A, Values&& s, svd_options options = {}) {
  using namespace detail;
  using space = work_space<Context, Matrix>;
  static_assert(require_one_space<Matrix, view_t<Values>>());
  constexpr const char* call = "dense::svd";
  require_output_shape(call, "s", s, lesser(A.num_rows, A.num_cols), 1);
  const auto result = decompose_tall<space>(ctx, call, A, false, options);
  store_result(ctx, space{}, call, "s", result.values(), s);
  return result.report();
}

template <dense_operand Matrix, vector_operand Values>
svd_report svd(const Matrix& A, Values&& s, svd_options options = {}) {
  return dense::svd(default_context(), A, s, options);
}

}  // namespace dense
}  // namespace spla
