// Rows sorted into groups, such as levels or colours, that are worked on one after another.
#pragma once

#include <spla/formats/array1d.h>
#include <spla/formats/entry_order.h>

#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

namespace spla::detail {

template <class Index>
struct key_by_group {
  const Index* groups;
  std::uint64_t* keys;
  position_t<Index>* rows;

  SPLA_HOST_DEVICE void operator()(std::size_t row) const {
    keys[row] = static_cast<std::uint64_t>(groups[row]);
    rows[row] = static_cast<position_t<Index>>(row);
  }
};

struct starts_group {
  const std::uint64_t* keys;
  std::size_t count;

  SPLA_HOST_DEVICE bool operator()(std::size_t step) const {
    return step == 0 || step == count || keys[step] != keys[step - 1];
  }
};

template <class Index, class Space>
struct row_groups {
  array1d<position_t<Index>, Space> row_of_step;  // by group, and ascending within each
  std::vector<std::uint64_t> starts;              // each group's first step, and then the end

  row_groups() = default;

  // groups[row] is below `size`. Waits.
  row_groups(const context& ctx, const Index* groups, std::size_t size) {
    buffer<std::uint64_t, Space> keys(ctx, size);
    buffer<position_t<Index>, Space> rows(ctx, size);
    detail::for_each(ctx, Space{}, size, key_by_group<Index>{groups, keys.data(), rows.data()});
    detail::sort_pairs(ctx, keys, rows, bits_below(size));
    const auto found = detail::select(ctx, Space{}, size + 1, starts_group{keys.data(), size});
    spla::copy(ctx, whole(found), starts);
    array_access::adopt(row_of_step, std::move(rows));
  }

  [[nodiscard]] std::size_t count() const { return starts.empty() ? 0 : starts.size() - 1; }
  [[nodiscard]] std::size_t width(std::size_t group) const {
    return starts[group + 1] - starts[group];
  }
};

}  // namespace spla::detail
