// Units in which the rows of a mass matrix are about equal. In the caller's units, a random vector
// may have next to nothing of the modes that live in light rows, and a residual may hide them.
#pragma once

#include <spla/blas/reductions.h>
#include <spla/eigen/detail/operands.h>
#include <spla/formats/no_halo.h>
#include <spla/iterative/row_sizes.h>

#include <cmath>
#include <cstddef>
#include <memory>

namespace spla::detail {

// Of the rows that are not empty.
struct size_range {
  double largest = 0;
  double largest_reciprocal = 0;

  SPLA_HOST_DEVICE static size_range of(double size, std::size_t /*row*/) {
    return {size, size > 0 ? 1 / size : 0};
  }
  SPLA_HOST_DEVICE size_range operator+(const size_range& other) const {
    return {greater(largest, other.largest), greater(largest_reciprocal, other.largest_reciprocal)};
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
  // Waits.
  template <class Halo = no_halo>
  mass_units(const context& ctx, const map& M, const Halo& halo = {}) : ctx_(ctx) {
    if (!M.apply) return;
    constexpr double harmless_range = 1e4;
    constexpr int most_steps = 12;
    const buffer<T, Space> x(ctx, M.size);
    const buffer<T, Space> y(ctx, M.size);
    const buffer<double, Space> sizes(ctx, M.size);
    for (int step = 0; step < most_steps; ++step) {
      detail::estimate_row_sizes(ctx, whole(x), whole(y), sizes.data(), scaled(M).apply);
      const auto range = halo.total(detail::measure<size_range>(ctx, whole(sizes)));
      if (!(range.largest * range.largest_reciprocal > harmless_range)) break;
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
