// The tentative prolongator: in each aggregate, an orthonormal basis of the near-null vectors.
#pragma once

#include <spla/precond/aggregation/detail/aggregates.h>
#include <spla/precond/detail/near_null_vectors.h>
#include <spla/precond/multigrid/rows.h>

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <string_view>

namespace spla::detail {

struct entries_of_tentative_row {
  const bool* is_coupled;
  std::size_t vectors;

  SPLA_HOST_DEVICE std::uint64_t operator()(std::size_t row) const {
    return is_coupled[row] ? vectors : 0;
  }
};

// B = Q R within one aggregate, by Gram-Schmidt done twice. Q goes to the prolongator, and R is the
// next level's B. A vector that depends on the earlier ones gives a zero column.
template <class Index, class T>
struct factor_aggregate {
  static constexpr double negligible = 100 * epsilon<T>;

  const vertex_t<Index>* members;
  const std::uint64_t* starts;
  const T* fine;
  std::size_t vectors;
  const Index* offsets;
  Index* columns;
  T* q;
  T* coarse;  // zero beforehand

  template <class Visit>
  SPLA_HOST_DEVICE void for_each_row(std::size_t aggregate, const Visit& visit) const {
    for (std::size_t m = starts[aggregate]; m < starts[aggregate + 1]; ++m) {
      visit(std::size_t{members[m]}, static_cast<std::size_t>(offsets[members[m]]));
    }
  }

  [[nodiscard]] SPLA_HOST_DEVICE wide_t<T> dot(std::size_t aggregate, std::size_t i,
                                               std::size_t j) const {
    wide_t<T> sum{};
    for_each_row(aggregate,
                 [&](std::size_t /*row*/, std::size_t at) { sum += inner(q[at + i], q[at + j]); });
    return sum;
  }

  SPLA_HOST_DEVICE void operator()(std::size_t aggregate) const {
    T* const r = coarse + aggregate * vectors * vectors;
    for (std::size_t j = 0; j < vectors; ++j) {
      double given = 0;
      for_each_row(aggregate, [&](std::size_t row, std::size_t at) {
        columns[at + j] = static_cast<Index>(aggregate * vectors + j);
        q[at + j] = fine != nullptr ? fine[row * vectors + j] : T(1);
        given += squared(q[at + j]);
      });
      for (std::size_t turn = 0; turn < 2 * j; ++turn) {
        const std::size_t i = turn % j;
        const T overlap = cast<T>(dot(aggregate, i, j));
        r[i * vectors + j] += overlap;
        for_each_row(aggregate, [&](std::size_t /*row*/, std::size_t at) {
          q[at + j] -= overlap * q[at + i];
        });
      }
      const double length = ::sqrt(j == 0 ? given : spla::real(dot(aggregate, j, j)));
      const bool is_new = length > negligible * ::sqrt(given);
      const auto factor = static_cast<real_t<T>>(is_new ? 1 / length : 0);
      r[j * vectors + j] = cast<T>(is_new ? length : 0);
      for_each_row(aggregate, [&](std::size_t /*row*/, std::size_t at) { q[at + j] *= factor; });
    }
  }
};

// Also makes `coarse` the near-null vectors of the next level. Waits.
template <class Index, class T, class Number, class Space>
owned_csr<Index, T, Space> tentative_prolongator(
    no_halo /*halo*/, const context& ctx, std::string_view call, root_list<Number, Space> roots,
    const buffer<bool, Space>& is_coupled, const near_null_vectors<T, Space>& fine,
    near_null_vectors<T, Space>& coarse, std::size_t /*coarsest_rows*/ = 0) {
  const auto aggregates = detail::group_by_root<vertex_t<Index>>(ctx, std::move(roots));
  const std::size_t rows = is_coupled.size();
  const std::size_t cols = aggregates.count() * fine.count;
  auto tentative = owned_csr<Index, T, Space>::with_offsets(
      ctx, call, cols,
      running_sums<Space>(ctx, rows, entries_of_tentative_row{is_coupled.data(), fine.count}));
  coarse = {{ctx, cols * fine.count}, fine.count};
  detail::clear_bytes(ctx, whole(coarse.elements));
  detail::for_each(ctx, Space{}, aggregates.count(),
                   factor_aggregate<Index, T>{aggregates.members.data(), aggregates.starts.data(),
                                              fine.elements.data(), fine.count,
                                              tentative.offsets.data(), tentative.columns.data(),
                                              tentative.values.data(), coarse.elements.data()});
  return tentative;
}

}  // namespace spla::detail
