// The plain iteration x += M (b - A x).
#pragma once

#include <spla/iterative/iterate.h>

#include <cmath>
#include <cstddef>

namespace spla::detail {

template <class T>
struct stationary_step : pass_over<no_scalars> {
  T* x;
  T* r;
  const T* z;
  const T* az;
  double unit;

  SPLA_HOST_DEVICE halt before(no_scalars /*s*/, const product_dots<T>& dots) const {
    return is_finite(dots.with_w) && is_finite(dots.with_itself) ? halt::none : halt::not_finite;
  }
  SPLA_HOST_DEVICE sums<double, 1> operator()(no_scalars /*s*/, std::size_t i) const {
    const T left = r[i] - az[i];
    x[i] += cast<T>(times<wide_t<T>>(unit, z[i]));
    r[i] = left;
    return {{squared(left)}};
  }
  SPLA_HOST_DEVICE void after(no_scalars /*s*/, sums<double, 1> sum,
                              solve_progress& progress) const {
    progress.record(::sqrt(sum.at[0]));
  }
};

template <class T, class Space>
class stationary_method : public method_base<T, Space> {
  using base = method_base<T, Space>;

 public:
  using base::frame;
  using base::r;

  explicit stationary_method(solve_frame<T, Space>& given)
      : base(given), z_(frame.vector()), az_(frame.vector()) {}

  void start() const {}

  void step(std::size_t /*k*/) const {
    frame.M.apply(frame.ctx, r, z_);
    frame.multiply_with_dots(z_, az_, z_);
    frame.run(stationary_step<T>{{}, frame.x, r, z_, az_, frame.unit});
  }

  void finish(const solve_progress& /*progress*/) const {}

 private:
  T* z_;
  T* az_;
};

}  // namespace spla::detail
