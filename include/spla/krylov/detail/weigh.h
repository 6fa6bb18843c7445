// The inner product u^H M v that a preconditioner defines.
#pragma once

#include <spla/iterative/pass.h>

#include <cstddef>

namespace spla::detail {

// Hands u^H M v to the scalars' `take_weight`. z is v if M is elementwise, and otherwise M v.
template <class T, class Scalars>
struct weigh_pass : pass_over<Scalars> {
  using totals = sums<wide_t<T>, 1>;

  const T* u;
  const T* z;
  scaling<T> scale;

  SPLA_HOST_DEVICE totals operator()(const Scalars& /*s*/, std::size_t i) const {
    return {{inner(u[i], scale(i, z[i]))}};
  }
  SPLA_HOST_DEVICE void after(Scalars& s, totals sum, solve_progress& progress) const {
    s.take_weight(sum.at[0], progress);
  }
};

}  // namespace spla::detail
