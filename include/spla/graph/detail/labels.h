// Hands the caller one number for each vertex.
#pragma once

#include <spla/graph/detail/adjacency.h>

#include <cstddef>
#include <cstdint>
#include <string_view>

namespace spla::detail {

template <class Vertex>
struct label_or_minus_one {
  const Vertex* labels;

  SPLA_HOST_DEVICE std::int64_t operator()(std::size_t v) const {
    return labels[v] == no_vertex<Vertex> ? -1 : static_cast<std::int64_t>(labels[v]);
  }
};

template <class Label>
struct write_label {
  Label label;
  std::int64_t* labels;

  SPLA_HOST_DEVICE void operator()(std::size_t v) const {
    labels[v] = static_cast<std::int64_t>(label(v));
  }
};

// Sets labels[v] to label(v), once all are known to fit its type. Waits.
template <class Space, class Label, class Labels>
void store_labels(const context& ctx, std::string_view call, std::size_t size, const Label& label,
                  Labels& labels) {
  if constexpr (require_one_space<array_view<int, Space>, view_t<Labels>>()) {
    const buffer<std::int64_t, Space> wide(ctx, size);
    detail::for_each(ctx, Space{}, size, write_label<Label>{label, wide.data()});
    detail::store_vector(ctx, call, input_of(call, whole(wide)), labels);
    wait_for_stream(ctx, Space{});
  }
}

template <class Vertex, class Space, class Labels>
void store_labels(const context& ctx, std::string_view call, const buffer<Vertex, Space>& from,
                  Labels& labels) {
  detail::store_labels<Space>(ctx, call, from.size(), label_or_minus_one<Vertex>{from.data()},
                              labels);
}

}  // namespace spla::detail
