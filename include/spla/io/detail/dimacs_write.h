// Brings any matrix to the host, and writes it as a DIMACS maximum-flow file.
#pragma once

#include <spla/convert.h>
#include <spla/coo_matrix.h>
#include <spla/io/detail/write_lines.h>
#include <spla/io/dimacs_terminals.h>

#include <cmath>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <type_traits>

namespace spla::detail::dimacs {

// Most DIMACS programs read only integers, so a million must not become 1e+06.
template <class Value>
void append_capacity(std::string& text, Value value) {
  if constexpr (std::floating_point<Value>) {
    if (std::trunc(value) == value && integer_range<std::int64_t>::holds(value)) {
      detail::append_number(text, static_cast<std::int64_t>(value));
      return;
    }
  }
  detail::append_number(text, value);
}

// `from` is a const view.
template <class From>
void write_network(const context& ctx, std::string_view call, const From& from,
                   io::dimacs_terminals terminals, const sink_opener& open) {
  using value = typename From::value_type;
  static_assert(std::is_arithmetic_v<value>, "spla: a DIMACS file holds integers or real numbers");
  const std::size_t nodes = from.num_rows;
  if (from.num_cols != nodes) {
    fail(call, "a network's matrix is square, not ", nodes, " x ", from.num_cols);
  }
  if (terminals.source >= nodes || terminals.sink >= nodes) {
    fail(call, "the source is ", static_cast<std::int64_t>(terminals.source), " and the sink is ",
         static_cast<std::int64_t>(terminals.sink), " but there are ", nodes,
         " nodes, numbered from 0");
  }
  using index = typename triplet_index<From>::type;
  const auto arcs = converted_on_host<coo_matrix<index, value, host_memory>>(ctx, call, from);

  const auto sink = open();
  sink->write(join("p max ", nodes, " ", arcs.num_entries, "\nn ", terminals.source + 1, " s\nn ",
                   terminals.sink + 1, " t\n"));
  detail::write_lines(*sink, arcs.num_entries, [&](std::string& text, std::size_t k) {
    text += "a ";
    detail::append_number(text, arcs.row_indices[k] + 1);
    detail::append_number(text, arcs.column_indices[k] + 1);
    dimacs::append_capacity(text, arcs.values[k]);
    text.back() = '\n';
  });
  sink->finish();
}

}  // namespace spla::detail::dimacs
