// What multi-shift CG and BiCGStab share. The method runs on one shift, the seed. Every other
// shift's residual is a multiple of the seed's, so it needs no product. CG is the case omega = 0.
#pragma once

#include <spla/iterative/iterate.h>

#include <cmath>
#include <cstddef>

namespace spla::detail {

// The seed's step is s = r - alpha v, then r = s - omega t, then p = r + beta (p - omega v).
template <class T>
struct seed_scalars {
  wide_t<T> rho;
  wide_t<T> alpha;
  wide_t<T> omega;
  wide_t<T> beta;
  wide_t<T> carry;  // beta / alpha of the step before
  double curvature;
  double norm;     // of the seed's residual
  double largest;  // of all residuals
  halt fault;      // ends the cycle once this step is complete
};

template <class T>
struct shift_state {
  wide_t<T> offset;        // from the seed
  wide_t<T> multiple = 1;  // its residual over the seed's
  wide_t<T> ratio = 1;     // the factor by which the last alpha step changed `multiple`
  bool is_done = false;    // converged or not finite; more steps would only underflow
  bool moves = false;      // in this step

  // The coefficients of the vectors in this shift's updates of x and p.
  T x_by_p{};
  T x_by_s{};
  T p_by_p{};
  T p_by_r{};
  T p_by_s{};
  T p_by_v{};
};

struct greatest_norm {
  double value = 0;

  SPLA_HOST_DEVICE greatest_norm& operator+=(greatest_norm other) {
    value = greater(value, other.value);
    return *this;
  }
};

// Computes each shift's coefficients from the seed's scalars. Its index is the shift.
template <class T>
struct follow_seed : pass_over<seed_scalars<T>> {
  using number = wide_t<T>;

  shift_state<T>* shifts;
  const solve_progress* cycle;
  double unit;

  SPLA_HOST_DEVICE greatest_norm operator()(const seed_scalars<T>& s, std::size_t j) const {
    shift_state<T>& own = shifts[j];
    own.moves = false;
    if (own.is_done) return {};
    const number one = 1;
    const number ratio = one / (one + s.alpha * (own.offset + s.carry * (one - own.ratio)));
    const number damping = one / (one + s.omega * own.offset);
    const number multiple = own.multiple * ratio * damping;
    const number back = -(s.omega * damping) * s.beta * ratio * own.multiple;
    const double norm = spla::abs(multiple) * s.norm;
    own.x_by_p = cast<T>(unit * (s.alpha * ratio));
    own.x_by_s = cast<T>(unit * (s.omega * multiple));
    own.p_by_p = cast<T>(s.beta * ratio * ratio);
    own.p_by_r = cast<T>(multiple);
    own.p_by_s = cast<T>(back * (one - ratio) / s.alpha);
    own.p_by_v = cast<T>(back);
    own.ratio = ratio;
    own.multiple = multiple;
    own.moves = is_finite(norm) && is_finite(own.x_by_p) && is_finite(own.x_by_s);
    own.is_done = !own.moves || norm <= cycle->target;
    return {own.moves ? norm : 0};
  }
  SPLA_HOST_DEVICE void after(seed_scalars<T>& s, greatest_norm largest,
                              solve_progress& /*progress*/) const {
    s.largest = largest.value;
    s.carry = s.beta / s.alpha;
  }
};

template <class T>
struct shifted_step : pass_over<seed_scalars<T>> {
  const shift_state<T>* shifts;
  std::size_t count;
  std::size_t size;
  T* x;
  T* directions;
  T* p;
  const T* r;
  const T* half;  // s; this and v are null for CG
  const T* v;

  SPLA_HOST_DEVICE no_sums operator()(const seed_scalars<T>& s, std::size_t i) const {
    const T r_i = r[i];
    const T s_i = half != nullptr ? half[i] : T();
    const T v_i = v != nullptr ? v[i] : T();
    p[i] = r_i + cast<T>(s.beta) * (p[i] - cast<T>(s.omega) * v_i);
    for (std::size_t j = 0; j < count; ++j) {
      const shift_state<T>& own = shifts[j];
      if (!own.moves) continue;
      const std::size_t at = j * size + i;
      const T old = directions[at];
      x[at] += own.x_by_p * old + own.x_by_s * s_i;
      directions[at] = own.p_by_r * r_i + own.p_by_p * old + own.p_by_s * s_i + own.p_by_v * v_i;
    }
    return {};
  }
  SPLA_HOST_DEVICE void after(seed_scalars<T>& s, no_sums /*sum*/, solve_progress& progress) const {
    progress.record(s.largest);
    progress.halt_for(s.fault);
    // A seed that converges much faster than another shift would underflow.
    if (s.norm <= epsilon<T> * epsilon<T>) progress.halt_for(halt::reached);
  }
};

template <class T>
struct shifted_start : pass_over<seed_scalars<T>> {
  std::size_t count;
  std::size_t size;
  const T* r;
  T* p;
  T* directions;

  SPLA_HOST_DEVICE sums<double, 1> operator()(const seed_scalars<T>& /*s*/, std::size_t i) const {
    const T left = r[i];
    p[i] = left;
    for (std::size_t j = 0; j < count; ++j) directions[j * size + i] = left;
    return {{squared(left)}};
  }
  SPLA_HOST_DEVICE void after(seed_scalars<T>& s, sums<double, 1> sum,
                              solve_progress& /*progress*/) const {
    s.rho = sum.at[0];
  }
};

// Runs one cycle from x = 0. The frame's A has the seed's shift, and its x holds all solutions.
template <class T, class Space>
class shifted_method : public method_base<T, Space> {
  using base = method_base<T, Space>;

 public:
  using base::frame;
  using base::r;

  shifted_method(solve_frame<T, Space>& given, array_view<shift_state<T>, Space> shifts)
      : base(given),
        p(frame.vector()),
        v(frame.vector()),
        shifts_(shifts.raw_data()),
        count_(shifts.size()),
        directions_(frame.template take<T>(count_ * frame.size())) {}

  void start() const { frame.run(shifted_start<T>{{}, count_, frame.size(), r, p, directions_}); }

  void finish(const solve_progress& /*progress*/) const {}

 protected:
  // Updates x and p for every shift. `half` is BiCGStab's s, and null for CG.
  void move_all(const T* half) const {
    // For a shift at offset d from the seed, whose residual is multiple * r:
    // ratio = 1 / (1 + alpha (d + carry (1 - previous ratio))); multiple *= ratio / (1 + omega d)
    frame.run(follow_seed<T>{{}, shifts_, &frame.state->progress, frame.unit}, count_);
    // x_d += alpha ratio p_d + omega multiple s; p_d = multiple r + beta ratio^2 p_d + (s, v terms)
    frame.run(shifted_step<T>{{},
                              shifts_,
                              count_,
                              frame.size(),
                              frame.x,
                              directions_,
                              p,
                              r,
                              half,
                              half != nullptr ? v : nullptr});
  }

  T* p;
  T* v;

 private:
  shift_state<T>* shifts_;
  std::size_t count_;
  T* directions_;
};

}  // namespace spla::detail
