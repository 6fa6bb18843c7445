// A matrix's pattern as a graph, and the arrays that the algorithms keep for its vertices.
#pragma once

#include <spla/formats/csr_adapter.h>
#include <spla/formats/store_triplets.h>
#include <spla/primitives/for_each_entry.h>

#include <cstddef>
#include <cstdint>
#include <string_view>

namespace spla::detail {

// Holds a vertex's number, or any count of vertices.
template <class Index>
using vertex_t = position_t<Index>;

template <class Vertex>
inline constexpr Vertex no_vertex = ~Vertex{0};

// Each vertex's neighbours rise, and may include the vertex itself.
template <class Index, class Space>
struct adjacency {
  using vertex = vertex_t<Index>;
  using memory_space = Space;
  using vertex_array = buffer<vertex, Space>;

  std::size_t size;
  const Index* offsets;
  const Index* neighbours;

  [[nodiscard]] SPLA_HOST_DEVICE std::size_t first(std::size_t v) const { return offsets[v]; }
  [[nodiscard]] SPLA_HOST_DEVICE std::size_t end(std::size_t v) const { return offsets[v + 1]; }

  [[nodiscard]] SPLA_HOST_DEVICE column_place find(std::size_t v, std::size_t w) const {
    return detail::find_column(neighbours, first(v), end(v), w);
  }

  [[nodiscard]] SPLA_HOST_DEVICE bool has_edge(std::size_t v, std::size_t w) const {
    return find(v, w).is_present;
  }

  [[nodiscard]] SPLA_HOST_DEVICE vertex degree(std::size_t v) const {
    return static_cast<vertex>(end(v) - first(v) - (has_edge(v, v) ? 1 : 0));
  }

  // Every element is `no_vertex`.
  [[nodiscard]] vertex_array blank_array(const context& ctx) const {
    vertex_array array(ctx, size);
    detail::clear_bytes(ctx, whole(array), 0xff);
    return array;
  }
};

template <class Graph>
struct lacks_mirror {
  Graph graph;

  SPLA_HOST_DEVICE bool operator()(std::size_t /*k*/, std::size_t v, std::size_t w) const {
    return !graph.has_edge(w, v);
  }
};

template <class Writer>
struct write_both_ways {
  Writer write;

  template <class Value>
  SPLA_HOST_DEVICE void operator()(std::size_t k, std::size_t v, std::size_t w,
                                   const Value& /*value*/) const {
    write(2 * k, v, w, Value());
    write(2 * k + 1, w, v, Value());
  }
};

enum class edges : std::uint8_t { as_stored, both_ways };

// A matrix's pattern as a graph: its own arrays if they suit, and otherwise a copy.
template <class Matrix>
class graph_of {
  using index = typename Matrix::container::index_type;
  using value = typename Matrix::value_type;
  using space = typename Matrix::memory_space;

 public:
  // Checks the matrix. Waits.
  graph_of(const context& ctx, std::string_view call, const Matrix& G, edges kind)
      : csr_(ctx, call, square(call, G)) {
    if (kind == edges::as_stored ||
        !detail::any_entry(ctx, space{}, slots(), lacks_mirror<decltype(view())>{view()})) {
      return;
    }
    const std::size_t count = 2 * slots().count;
    require_index_fits<index>(call, "the number of entries in G and its transpose", count);
    const triplets<index, value, space> list(ctx, G.num_rows, G.num_rows, count);
    detail::for_each_entry(ctx, space{}, slots(),
                           write_both_ways<decltype(list.write())>{list.write()});
    csr_ = detail::in_order<index>(
        ctx, call,
        spla::make_coo_matrix_view(G.num_rows, G.num_rows, count, whole(list.rows),
                                   whole(list.columns), whole(list.values)));
  }

  [[nodiscard]] adjacency<index, space> view() const {
    return {csr_.view.num_rows, csr_.view.row_offsets.raw_data(),
            csr_.view.column_indices.raw_data()};
  }

  [[nodiscard]] auto slots() const { return slots_of(csr_.view); }

 private:
  static auto square(std::string_view call, const Matrix& G) {
    require_square(call, G, "G");
    return detail::input_of(call, G);
  }

  ordered_csr<index, value, space> csr_;
};

template <class Vertex>
struct array_holds {
  const Vertex* array;
  Vertex wanted;

  SPLA_HOST_DEVICE bool operator()(std::size_t v) const { return array[v] == wanted; }
};

template <class T>
struct arrays_differ {
  const T* a;
  const T* b;

  SPLA_HOST_DEVICE bool operator()(std::size_t v) const { return a[v] != b[v]; }
};

// Waits.
template <class T, class Space>
bool are_equal(const context& ctx, const buffer<T, Space>& a, const buffer<T, Space>& b) {
  return detail::find_first(ctx, Space{}, a.size(), arrays_differ<T>{a.data(), b.data()}) ==
         a.size();
}

// The greatest element, or 0 if there is none. Waits.
template <class Vertex>
struct greatest_element {
  const Vertex* array;

  SPLA_HOST_DEVICE Vertex operator()(std::size_t v) const { return array[v]; }
  SPLA_HOST_DEVICE Vertex operator()(Vertex a, Vertex b) const { return greater(a, b); }

  template <class Space>
  static Vertex of(const context& ctx, const buffer<Vertex, Space>& array) {
    const greatest_element both{array.data()};
    return detail::reduce<Vertex>(ctx, Space{}, array.size(), both, both);
  }
};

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
