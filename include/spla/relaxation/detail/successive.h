// What Gauss-Seidel and SOR share.
#pragma once

#include <spla/relaxation/detail/colored_sweeps.h>
#include <spla/relaxation/detail/relaxation.h>
#include <spla/relaxation/sweep.h>

#include <cmath>
#include <string_view>

namespace spla::detail {

template <class Method, class T, class Space, class Index>
class successive_relaxation
    : public relaxation_method<Method, T, Space, Index, ordered_csr<Index, T, Space>> {
 public:
  /// Each row's colour, as `graph::vertex_coloring` gives it in either space. A forward sweep takes
  /// the colours in ascending order.
  [[nodiscard]] const array1d<Index, Space>& colors() const { return triangles_.colors(); }

 private:
  friend Method;
  friend method_access;
  successive_relaxation() = default;

  static void require_settings(double omega, relaxation::sweep direction) {
    constexpr std::string_view call = method_access::name_of<Method>();
    if (std::isnan(omega) || omega <= 0 || omega >= 2) {
      fail(call, "omega must lie between 0 and 2, or the method cannot converge");
    }
    if (direction > relaxation::SYMMETRIC) fail(call, "there is no such direction");
  }

  void build(const context& ctx, std::string_view call, const ordered_csr<Index, T, Space>& A,
             bool keeps_pattern) {
    triangles_ = {ctx, call, A.view, keeps_pattern ? &triangles_ : nullptr};
  }

  // With L and U the entries of earlier and later colours, a forward sweep adds
  // omega inverse(D + omega L) r, and a symmetric one (2 - omega) inverse(D + omega U) D times
  // that.
  template <class Element, class X>
  void correct(const context& ctx, const relaxation_step<Element, X, Space>& step, double omega,
               relaxation::sweep direction) const {
    require_settings(omega, direction);
    const auto weight = static_cast<real_t<Element>>(omega);
    const bool is_symmetric = direction == relaxation::SYMMETRIC;
    X* const x = step.x.raw_data();
    triangles_.sweep(ctx, direction != relaxation::BACKWARD, {0, weight, weight}, step.work,
                     is_symmetric ? nullptr : x);
    if (is_symmetric) triangles_.sweep(ctx, false, {2 - weight, 0, weight}, step.work, x);
  }

  colored_triangles<Index, T, Space> triangles_;
};

}  // namespace spla::detail
