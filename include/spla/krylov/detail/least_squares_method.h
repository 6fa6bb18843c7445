// What LSQR and CGLS share. Both minimise |t - S y| for the step y from x, where S is A with D
// stacked under it, and t is b - A x over -D x. S and t are divided by powers of two that bring
// their norms near 1, since the normal equations would square the range that they need.
#pragma once

#include <spla/krylov/detail/with_adjoint.h>

#include <cfloat>
#include <cmath>
#include <cstddef>
#include <limits>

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

// t = b - t, where b goes on with zeros.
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

// What ties the scaled problem to the caller's.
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
    detail::clear_bytes(frame.ctx, array_view<T, Space>(t, height));
    right_ = normal_residual();
    // One step of the power method is near enough to the norm of S.
    normalise(r, frame.size());
    multiply(r, q);
    matrix_unit_ = unit_near(norm_of(q, height));
  }

  // The rows of the normal equations have the units of S's columns, whose sizes it has already.
  static void size_rows() {}

  // Works out A^H (b - A x) - D^2 x. Waits.
  [[nodiscard]] measured_norms measure() {
    multiply(frame.x, t);
    last_ = normal_residual();
    return {std::isfinite(right_.plain) ? last_ : right_, right_};
  }

  // A cycle starts from t, of which no element is too large.
  [[nodiscard]] norm_pair drop_rounding() const { return last_; }

  // The scaled S^H t has rounding errors of about epsilon, and steps that went on to fit them would
  // drive x along the null space.
  [[nodiscard]] double noise() const {
    return std::numeric_limits<real_t<T>>::epsilon() * residual_unit_ * matrix_unit_;
  }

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

  // Returns what the vector was divided by.
  double normalise(T* vector, std::size_t size) const {
    const double norm = norm_of(vector, size);
    const double unit = unit_near(norm);
    detail::for_each(frame.ctx, Space{}, size, rescaled_element<T>{vector, 1 / unit});
    return std::isfinite(norm) ? unit : norm;
  }

  // Turns S x, in t, into the scaled residual, and returns the norms of S^H times the unscaled one.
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
  norm_pair right_{};
  norm_pair last_{};
  double matrix_unit_ = 1;
  double residual_unit_ = 1;
};

}  // namespace spla::detail
