// The two nodes that a DIMACS maximum-flow file names.
//   spla::io::write_dimacs_file(A, spla::io::dimacs_terminals{0, 5}, "network.max");
#pragma once

#include <spla/core/checked_size.h>

#include <concepts>
#include <cstddef>
#include <tuple>

namespace spla {

/// The std and Thrust pairs and tuples.
template <class Pair>
concept integer_pair =
    // NOLINTNEXTLINE(modernize-type-traits): tuple_size_v of any other type is a hard error
    std::tuple_size<Pair>::value == 2 && std::integral<std::tuple_element_t<0, Pair>> &&
    std::integral<std::tuple_element_t<1, Pair>>;

namespace io {

/// The source and the sink of a flow network, counted from 0. It converts to and from a std or
/// Thrust pair or tuple of integers.
struct dimacs_terminals {
  std::size_t source = 0;
  std::size_t sink = 0;

  dimacs_terminals() = default;

  template <std::integral Source, std::integral Sink>
  dimacs_terminals(Source source_node, Sink sink_node)
      : source(static_cast<std::size_t>(source_node)), sink(static_cast<std::size_t>(sink_node)) {}

  template <integer_pair Pair>
  dimacs_terminals(const Pair& nodes) {
    const auto& [first, second] = nodes;
    *this = {first, second};
  }

  /// Throws `invalid_input_exception` if a node does not fit its type.
  template <integer_pair Pair>
  operator Pair() const {
    using first = std::tuple_element_t<0, Pair>;
    using second = std::tuple_element_t<1, Pair>;
    detail::require_index_fits<first>("dimacs_terminals", "the source", source);
    detail::require_index_fits<second>("dimacs_terminals", "the sink", sink);
    return Pair{static_cast<first>(source), static_cast<second>(sink)};
  }
};

}  // namespace io
}  // namespace spla
