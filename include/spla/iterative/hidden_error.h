// Estimates an error in x that the residual's two norms do not show. If rows and columns both have
// very different units, a row's largest entry may have little to do with its own unknown, and both
// norms then overlook that unknown's error. M r shows it. With no M, products with A must do.
#pragma once

#include <spla/iterative/goal.h>

#include <cstddef>
#include <cstdint>

namespace spla::detail {

template <class T>
struct weigh_by_own_size {
  const T* x;
  double norm;
  T* weighted;

  SPLA_HOST_DEVICE void operator()(std::size_t i) const {
    weighted[i] = x[i] * static_cast<real_t<T>>(spla::abs(x[i]) / norm);
  }
};

// Weighs each row's residual against its terms, a ratio that no unit changes. If that is over
// `share`, the unknowns in those terms may be wrong by the same fraction. A row is unsettled if its
// residual is more than rounding errors.
template <class T>
struct judge_row_by_terms {
  static constexpr double rounding = 8 * epsilon<T>;

  const T* r;
  const T* b;
  double share;
  double norm;                   // of x
  const double* weighted_terms;  // each times its unknown's share of that norm
  double* terms;                 // becomes the residual's modulus, or 0 in a settled row
  T* changes;

  SPLA_HOST_DEVICE void operator()(std::size_t i) const {
    const double left = spla::abs(r[i]);
    const double all = terms[i] + spla::abs(b[i]);
    const double ratio = all > 0 ? left / all : 0;
    changes[i] = ratio > share ? cast<T>(ratio * (weighted_terms[i] / all) * norm) : T();
    terms[i] = ratio > rounding ? left : 0;
  }
};

// A vector that is zero but in a random share of the unsettled rows. A times it gives such a row's
// diagonal entry, unless a neighbour was drawn too. Every other round of probes is divided by the
// row sizes, so that a neighbour in a large unit counts for less.
template <class T>
struct draw_sparse_probe {
  static constexpr std::uint64_t classes = 8;  // so many probes in a row draw each row once

  const double* unsettled;
  row_sizes sizes;
  std::uint64_t number;
  T* probe;

  SPLA_HOST_DEVICE void operator()(std::size_t i) const {
    const std::uint64_t bits = split_mix(number / classes, i);
    const bool is_drawn = unsettled[i] != 0 && bits % classes == number % classes;
    const double size = 1 + fraction_of(bits);
    probe[i] = is_drawn ? cast<T>(number / classes % 2 == 0 ? size : sizes.divide(size, i)) : T();
  }
};

// A neighbour in a large unit makes the diagonal look large, so the largest change is kept.
template <class T>
struct keep_largest_change {
  const double* unsettled;
  const T* probe;
  const T* product;
  T* changes;

  SPLA_HOST_DEVICE void operator()(std::size_t i) const {
    if (probe[i] == T() || product[i] == T()) return;
    const double change = unsettled[i] / spla::abs(product[i]) * spla::abs(probe[i]);
    changes[i] = cast<T>(greater<double>(change, spla::real(changes[i])));
  }
};

// Every member waits.
template <class Method, class T = typename Method::value_type>
class hidden_error {
 public:
  // An estimate up to this is what the relative tolerance may leave in a well-scaled system.
  double harmless;

  hidden_error(Method& method, double tolerance)
      : harmless((method.frame.M.is_identity() ? 100 : 1000) * tolerance), method_(&method) {
    auto& frame = method.frame;
    if (frame.M.is_identity()) {
      changes_ = frame.vector();
      product_ = frame.vector();
      unsettled_ = frame.template take<double>(frame.size());
      weighted_terms_ = frame.template take<double>(frame.size());
    } else {
      norm_of_m_b_ = norm_after_m(frame.b);
    }
  }

  // The error's norm over that of x. Needs the method's r to be the true residual.
  [[nodiscard]] double estimate() const {
    if (method_->frame.M.is_identity()) return estimate_by_products();
    return norm_after_m(method_->r) / norm_of_m_b_;
  }

 private:
  // An unsettled row also calls for a change of r over its diagonal entry. Settled rows are left
  // out, since a tiny diagonal entry would turn their rounding errors into a false alarm.
  [[nodiscard]] double estimate_by_products() const {
    auto& frame = method_->frame;
    using space = typename bare<decltype(frame)>::memory_space;
    const auto for_each_row = [&](const auto& work) {
      detail::for_each(frame.ctx, space{}, frame.size(), work);
    };
    T* const probe = method_->spare();
    const auto size_terms = [&](const T* v, double* sizes) {
      detail::estimate_row_sizes(
          frame.ctx, array_view<T, space>(probe, frame.size()),
          array_view<T, space>(product_, frame.size()), sizes,
          [&](auto from, auto to) { frame.A.apply(frame.ctx, from.raw_data(), to.raw_data()); }, v);
    };
    const double size = norm(frame.x);
    for_each_row(weigh_by_own_size<T>{frame.x, size, changes_});
    size_terms(changes_, weighted_terms_);
    size_terms(frame.x, unsettled_);
    for_each_row(judge_row_by_terms<T>{method_->r, frame.b, harmless, size, weighted_terms_,
                                       unsettled_, changes_});
    for (std::uint64_t k = 0; k < 2 * draw_sparse_probe<T>::classes; ++k) {
      for_each_row(draw_sparse_probe<T>{unsettled_, frame.sizes, k, probe});
      frame.A.apply(frame.ctx, probe, product_);
      for_each_row(keep_largest_change<T>{unsettled_, probe, product_, changes_});
    }
    return norm(changes_) / size;
  }

  [[nodiscard]] double norm_after_m(const T* v) const {
    method_->frame.M.apply(method_->frame.ctx, v, method_->spare());
    return norm(method_->spare());
  }

  [[nodiscard]] double norm(T* v) const {
    method_->frame.run(measure_residual<T>{{}, residual_change::none, nullptr, v, {}});
    return method_->frame.read_measured().residual.plain;
  }

  Method* method_;
  double norm_of_m_b_ = 0;
  T* changes_ = nullptr;
  T* product_ = nullptr;
  double* unsettled_ = nullptr;
  double* weighted_terms_ = nullptr;
};

}  // namespace spla::detail
