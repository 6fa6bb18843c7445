// Units in which the rows of a mass matrix are about equal. In the caller's units, a random vector
// may have next to nothing of the modes that live in light rows, and a residual may hide them.
#pragma once

#include <spla/blas/reductions.h>
#include <spla/eigen/detail/operands.h>
#include <spla/iterative/row_sizes.h>

#include <cmath>
#include <cstddef>
#include <memory>

namespace spla::detail {

struct mass_over_stiffness {
  const double* masses;
  const double* stiffnesses;

  SPLA_HOST_DEVICE row_size_summary operator()(std::size_t i) const {
    return row_size_summary::of(stiffnesses[i] > 0 ? masses[i] / stiffnesses[i] : 0, i);
  }
};

struct raise_mass {
  double* masses;
  const double* stiffnesses;
  double least_ratio;

  SPLA_HOST_DEVICE void operator()(std::size_t i) const {
    masses[i] = greater(masses[i], least_ratio * stiffnesses[i]);
  }
};

// One step of Ruiz's scaling.
struct even_out_unit {
  const double* sizes;
  double* units;
  bool is_first;

  SPLA_HOST_DEVICE void operator()(std::size_t i) const {
    units[i] = (is_first ? 1 : units[i]) / (sizes[i] > 0 ? ::sqrt(sizes[i]) : 1);
  }
};

template <class T>
struct change_units {
  const double* units;
  bool divides;
  const T* from;
  T* to;

  SPLA_HOST_DEVICE void operator()(std::size_t i) const {
    const auto value = detail::cast<common_t<T, double>>(from[i]);
    detail::write(to[i], divides ? value / units[i] : value * units[i]);
  }
};

// A diagonal D for which D M D has even rows. It is the identity if M's rows are nearly so.
template <class T, class Space>
class mass_units {
  using map = square_map<T, Space>;
  using vector = array_view<T, Space>;

 public:
  // The identity.
  explicit mass_units(const context& ctx) : ctx_(ctx) {}

  // Given K, a row that is light but stiff counts as less light. It has no part in the lowest
  // modes, and would otherwise become so stiff that its rounding errors hid them. Waits.
  template <class Halo>
  mass_units(const context& ctx, const map& M, const Halo& halo, const map& K = {}) : ctx_(ctx) {
    if (!M.apply) return;
    constexpr double harmless_range = 1e4;
    constexpr int most_steps = 12;
    const buffer<T, Space> x(ctx, M.size);
    const buffer<T, Space> y(ctx, M.size);
    const buffer<double, Space> sizes(ctx, M.size);
    const auto is_even = [&] {
      const auto range = halo.total(detail::measure<row_size_summary>(ctx, whole(sizes)));
      return !(range.largest * range.largest_reciprocal > harmless_range);
    };
    for (int step = 0; step < most_steps; ++step) {
      detail::estimate_row_sizes(ctx, whole(x), whole(y), sizes.data(), scaled(M).apply);
      if (is_even()) break;
      if (K.apply) {
        constexpr double widest_stiffness = 16;
        const buffer<double, Space> of_k(ctx, M.size);
        detail::estimate_row_sizes(ctx, whole(x), whole(y), of_k.data(), scaled(K).apply);
        const auto ratios = halo.total(detail::reduce<row_size_summary>(
            ctx, Space{}, M.size, mass_over_stiffness{sizes.data(), of_k.data()}, plus{}));
        detail::for_each(ctx, Space{}, M.size,
                         raise_mass{sizes.data(), of_k.data(), ratios.largest / widest_stiffness});
        if (is_even()) break;
      }
      if (step == 0) units_ = std::make_shared<buffer<double, Space>>(ctx, M.size);
      detail::for_each(ctx, Space{}, M.size,
                       even_out_unit{sizes.data(), units_->data(), step == 0});
    }
  }

  [[nodiscard]] bool is_identity() const { return !units_; }

  // v = D v
  void multiply(vector v) const { apply(false, v.raw_data(), v); }

  // D A D, or for an approximate inverse, inverse(D) A inverse(D).
  [[nodiscard]] map scaled(const map& A, bool is_inverse = false) const {
    if (!units_ || !A.apply) return A;
    const auto between = std::make_shared<buffer<T, Space>>(ctx_, A.size);
    return {A.size, [own = *this, A, is_inverse, between](array_view<const T, Space> x, vector y) {
              own.apply(is_inverse, x.raw_data(), whole(*between));
              A.apply(whole(*between), y);
              own.apply(is_inverse, y.raw_data(), y);
            }};
  }

 private:
  void apply(bool divides, const T* from, vector to) const {
    if (!units_) return;
    detail::for_each(ctx_, Space{}, to.size(),
                     change_units<T>{units_->data(), divides, from, to.raw_data()});
  }

  context ctx_;
  std::shared_ptr<buffer<double, Space>> units_;
};

}  // namespace spla::detail
