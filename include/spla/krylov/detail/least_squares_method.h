// What LSQR and CGLS share. Both minimise |t - S y| for the correction y to x, where S = [A; D] and
// t = [b - A x; -D x]. S and t are divided by powers of two that bring their norms near 1, since
// the normal equations square magnitudes and could otherwise overflow or underflow.
#pragma once

#include <spla/krylov/detail/with_adjoint.h>

#include <cfloat>
#include <cmath>
#include <cstddef>
#include <limits>
#include <string_view>
#include <type_traits>

namespace spla::detail {

template <class T>
struct damped_element {
  const real_t<T>* damping;
  const T* from;
  T* to;
  bool adds;

  SPLA_HOST_DEVICE void operator()(std::size_t i) const {
    const T product = damping[i] * from[i];
    to[i] = adds ? to[i] + product : product;
  }
};

// t = [b; 0] - t
template <class T>
struct stacked_residual {
  const T* b;
  std::size_t rows;
  T* t;

  SPLA_HOST_DEVICE void operator()(std::size_t i) const { t[i] = (i < rows ? b[i] : T()) - t[i]; }
};

template <class T>
struct rescaled_element {
  T* vector;
  double factor;

  SPLA_HOST_DEVICE void operator()(std::size_t i) const {
    vector[i] = cast<T>(times<wide_t<T>>(factor, vector[i]));
  }
};

template <class Real>
struct size_of_damped_column {
  const double* undamped;
  const Real* damping;
  double* largest;

  SPLA_HOST_DEVICE void operator()(std::size_t j) const {
    largest[j] = greater<double>(undamped[j], spla::abs(damping[j]));
  }
};

struct lower_size_of_small_column {
  const double* sizes;
  double usual;
  double* lowered;

  SPLA_HOST_DEVICE void operator()(std::size_t j) const {
    lowered[j] = sizes[j] * lesser(1.0, sizes[j] / usual);
  }
};

// Conversion factors between the scaled problem and the caller's.
struct least_squares_units {
  double of_product;  // a product with S, times this, is one with the scaled S
  double of_step;     // x moves by this times y
  double of_norm;     // the scaled S^H t, times this, is in the frame's unit
};

template <class T, class Space>
class least_squares_method : public method_base<T, Space> {
  using base = method_base<T, Space>;

 public:
  using base::frame;
  using base::r;

  static constexpr bool may_lose_x = true;

  // `damping` is null for none. Waits.
  least_squares_method(solve_frame<T, Space>& given, solver_operator<T, Space>& At,
                       const real_t<T>* damping)
      : base(given),
        height(frame.A.num_rows + (damping != nullptr ? frame.size() : 0)),
        t(frame.template take<T>(height)),
        q(frame.template take<T>(height)),
        adjoint_(&At),
        damping_(damping) {
    size_columns();
    column_sizes_ = frame.sizes.largest;
    detail::clear_bytes(frame.ctx, array_view<T, Space>(t, height));
    right_ = normal_residual();
    // One step of the power method estimates the norm of S well enough.
    normalise(r, frame.size());
    multiply(r, q);
    matrix_unit_ = unit_near(norm_of(q, height));
  }

  static constexpr bool solves_square_system = false;

  // The constructor has set the row sizes of the normal equations: those of S's columns.
  static void size_rows() {}

  // Works out A^H (b - A x) - D^2 x. Waits.
  [[nodiscard]] measured_norms measure() {
    allow_for_heavy_rows();
    multiply(frame.x, t);
    last_ = normal_residual();
    return {std::isfinite(right_.plain) ? last_ : right_, right_};
  }

  // Nothing to drop, since a cycle starts from t and not from r.
  [[nodiscard]] norm_pair drop_rounding() const { return last_; }

  // The scaled S^H t has rounding errors of about epsilon. Iterating below that level would make x
  // drift along the null space.
  [[nodiscard]] double noise() const { return epsilon<T> * residual_unit_ * matrix_unit_; }

 protected:
  // y = S v.
  void multiply(const T* v, T* y) const {
    frame.A.apply(frame.ctx, v, y);
    damp({damping_, v, y + frame.A.num_rows, false});
  }

  // v = S^H y.
  void multiply_adjoint(const T* y, T* v) const {
    adjoint_->apply(frame.ctx, y, v);
    damp({damping_, y + frame.A.num_rows, v, true});
  }

  [[nodiscard]] least_squares_units units() const {
    return {1 / matrix_unit_, residual_unit_ / matrix_unit_,
            residual_unit_ / frame.unit * matrix_unit_};
  }

  std::size_t height;  // of S
  T* t;
  T* q;

 private:
  void size_columns() {
    frame.sizes = frame.sizes_of(*adjoint_, [this] { return t; }, r);
    if (damping_ == nullptr) return;
    auto* const largest = frame.template take<double>(frame.size());
    detail::for_each(frame.ctx, Space{}, frame.size(),
                     size_of_damped_column<real_t<T>>{frame.sizes.largest, damping_, largest});
    frame.sizes.largest = largest;
  }

  // A row of weight w adds w^2 to A^H b, but dividing by the column's size removes only one w. So
  // the sizes of much smaller columns are lowered further, until the scaled test bounds the change
  // in x that their residual implies, relative to x.
  void allow_for_heavy_rows() {
    constexpr double slack = 16;
    const double x_norm = norm_of(frame.x, frame.size());
    const double usual = lesser(right_.plain / right_.scaled, right_.scaled / x_norm) / slack;
    if (x_norm == 0 || !std::isnormal(usual)) return;
    detail::for_each(frame.ctx, Space{}, frame.size(),
                     lower_size_of_small_column{column_sizes_, usual, lowered_sizes_});
    frame.sizes.largest = lowered_sizes_;
  }

  void damp(const damped_element<T>& work) const {
    if (damping_ != nullptr) detail::for_each(frame.ctx, Space{}, frame.size(), work);
  }

  [[nodiscard]] double norm_of(const T* vector, std::size_t size) const {
    return detail::measure<sum_of_squares>(frame.ctx, array_view<const T, Space>(vector, size))
        .root();
  }

  [[nodiscard]] static double unit_near(double norm) {
    return norm > 0 && std::isfinite(norm) ? detail::unit_for(norm) : 1;
  }

  // Returns the divisor, a power of two.
  double normalise(T* vector, std::size_t size) const {
    const double norm = norm_of(vector, size);
    const double unit = unit_near(norm);
    detail::for_each(frame.ctx, Space{}, size, rescaled_element<T>{vector, 1 / unit});
    return std::isfinite(norm) ? unit : norm;
  }

  // Given t = S x, makes t the scaled residual. Returns the norms of S^H times the unscaled one.
  norm_pair normal_residual() {
    detail::for_each(frame.ctx, Space{}, height, stacked_residual<T>{frame.b, frame.A.num_rows, t});
    residual_unit_ = normalise(t, height);
    multiply_adjoint(t, r);
    const norm_pair found = this->measure_after(residual_change::none).residual;
    const double norm = residual_unit_ * found.plain;
    // A right-hand side that underflows would make any x look like the solution.
    const bool is_lost = right_.plain == 0 && found.plain > 0 && norm < DBL_MIN;
    return {is_lost ? std::numeric_limits<double>::quiet_NaN() : norm,
            residual_unit_ * found.scaled};
  }

  solver_operator<T, Space>* adjoint_;
  const real_t<T>* damping_;
  const double* column_sizes_ = nullptr;
  double* lowered_sizes_ = frame.template take<double>(frame.size());
  norm_pair right_{};
  norm_pair last_{};
  double matrix_unit_ = 1;
  double residual_unit_ = 1;
};

// The placeholder for an omitted At, which the solver then makes from A.
struct no_adjoint {};

// The diagonal of D; empty for a scalar 0.
template <class Real, class Space, class Damping>
buffer<Real, Space> damping_diagonal(const context& ctx, std::string_view call, const Damping& D,
                                     std::size_t size) {
  if constexpr (std::is_arithmetic_v<Damping>) {
    return damping_diagonal<Real, Space>(
        ctx, call, constant_array<Real>(D != 0 ? size : 0, static_cast<Real>(D)),
        D != 0 ? size : 0);
  } else {
    static_assert(!complex_value<typename input_t<Damping>::value_type>, "spla: D must be real");
    const auto diagonal = input_of(call, D);
    if (diagonal.size() != size) {
      fail(call, "D has ", diagonal.size(), " elements but A has ", size, " columns");
    }
    return detail::clone_as<Real, Space>(ctx, call, diagonal);
  }
}

template <class Matrix, class X>
auto operator_pair_for(const context& ctx, std::string_view call, Matrix& A, no_adjoint& /*At*/,
                       X& x) {
  static_assert(matrix_operand<Matrix>,
                "spla: a plan or an operator needs its adjoint, as the argument after A");
  using pair = with_adjoint<solve_value_t<X>, solve_space_t<X>>;
  if constexpr (dense_operand<Matrix>) {
    // Only a sparse matrix has an adjoint view. The operator copies what it needs of it.
    const auto sparse = in_order<common_index_t<bare<Matrix>>>(ctx, call, A);
    const auto At = spla::adjoint(sparse.view);
    return pair{operator_for(ctx, call, A, x), operator_for(ctx, call, At, x)};
  } else {
    const auto stored = input_of(call, A);
    const auto At = spla::adjoint(stored);
    return pair{operator_for(ctx, call, A, x), operator_for(ctx, call, At, x)};
  }
}

template <template <class, class> class Method, class Operator, class Adjoint, class X, class B,
          class Monitor, class Damping, class Preconditioner>
solve_result solve_least_squares(const context& ctx, std::string_view call, Operator& A,
                                 Adjoint& At, X& x, const B& b, Monitor& monitor, const Damping& D,
                                 Preconditioner& M) {
  using adjoint_type = std::conditional_t<operator_operand<Adjoint>, Adjoint, Operator>;
  if constexpr (require_one_space<Operator, adjoint_type, view_t<X>>()) {
    using space = solve_space_t<X>;
    using real = real_t<solve_value_t<X>>;
    const auto diagonal = damping_diagonal<real, space>(ctx, call, D, A.num_cols);
    auto pair = operator_pair_for(ctx, call, A, At, x);
    solve_workspace<space> workspace;
    return solve_with<Method>(ctx, call, pair, workspace, x, b, monitor, M, pair.adjoint(),
                              diagonal.size() != 0 ? diagonal.data() : nullptr);
  } else {
    return {};
  }
}

}  // namespace spla::detail
