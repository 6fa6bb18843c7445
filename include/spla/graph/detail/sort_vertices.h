// Orders vertices by a key.
#pragma once

#include <spla/primitives/primitives.h>

#include <cstddef>
#include <cstdint>

namespace spla::detail {

template <class Vertex>
struct list_vertex {
  Vertex* order;

  SPLA_HOST_DEVICE void operator()(std::size_t v) const { order[v] = static_cast<Vertex>(v); }
};

template <class Vertex, class Space>
buffer<Vertex, Space> all_vertices(const context& ctx, std::size_t size) {
  buffer<Vertex, Space> order(ctx, size);
  detail::for_each(ctx, Space{}, size, list_vertex<Vertex>{order.data()});
  return order;
}

template <class Vertex, class Key>
struct write_vertex_key {
  const Vertex* order;
  Key key;
  std::uint64_t* keys;

  SPLA_HOST_DEVICE void operator()(std::size_t i) const { keys[i] = key(order[i]); }
};

// Sorts stably by the low `bits` of key(vertex), and returns the sorted keys.
template <class Vertex, class Space, class Key>
buffer<std::uint64_t, Space> sort_vertices(const context& ctx, buffer<Vertex, Space>& order,
                                           const Key& key, int bits) {
  buffer<std::uint64_t, Space> keys(ctx, order.size());
  detail::for_each(ctx, Space{}, order.size(),
                   write_vertex_key<Vertex, Key>{order.data(), key, keys.data()});
  detail::sort_pairs(ctx, keys, order, bits);
  return keys;
}

// order[first + i] gets the place first + i.
template <class Vertex>
struct place_vertex {
  const Vertex* order;
  std::size_t first;
  Vertex* places;

  SPLA_HOST_DEVICE void operator()(std::size_t i) const {
    places[order[first + i]] = static_cast<Vertex>(first + i);
  }
};

// The inverse permutation.
template <class Vertex, class Space>
buffer<Vertex, Space> places_in(const context& ctx, const buffer<Vertex, Space>& order) {
  buffer<Vertex, Space> places(ctx, order.size());
  detail::for_each(ctx, Space{}, order.size(),
                   place_vertex<Vertex>{order.data(), 0, places.data()});
  return places;
}

}  // namespace spla::detail
