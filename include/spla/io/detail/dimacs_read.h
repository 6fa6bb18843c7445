// Reads a DIMACS maximum-flow file on the host, and stores it in any matrix.
#pragma once

#include <spla/io/detail/chunk_reader.h>
#include <spla/io/detail/destination.h>
#include <spla/io/detail/parse_chunks.h>
#include <spla/io/detail/parse_number.h>
#include <spla/io/dimacs_terminals.h>

#include <concepts>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

namespace spla::detail::dimacs {

inline constexpr char comment_mark = 'c';

// The problem line and the two node lines, which come before the arcs.
struct preamble {
  std::size_t nodes = 0;
  std::size_t arcs = 0;
  std::optional<std::size_t> source;
  std::optional<std::size_t> sink;
  std::size_t problem_line = 0;
  std::size_t last_line = 0;
};

inline std::size_t parse_node(line_cursor& line, std::string_view name, std::size_t nodes) {
  return parse_index(line, name, nodes, "DIMACS");
}

inline void require_line_end(line_cursor& line, std::string_view last_name) {
  if (line.has_word(comment_mark)) {
    refuse_line("unexpected ", excerpt(line.word()), " after the ", last_name);
  }
}

inline void parse_problem(line_cursor& line, preamble& found) {
  const std::string_view text = line.rest_of_line();
  if (line.word() != "p") {
    refuse_line(
        "the file must be ASCII or UTF-8 text that starts, after its comments, with a line ",
        "such as \"p max 6 8\", not ", excerpt(text));
  }
  // In other DIMACS problems, parallel arcs cannot be added as a matrix's duplicates are.
  if (const std::string_view kind = line.required_word("problem"); lower_case(kind) != "max") {
    refuse_line("the problem is ", excerpt(kind), ", but only maximum flow, \"max\", is read");
  }
  found.nodes = parse_size(line, "number of nodes");
  found.arcs = parse_size(line, "number of arcs");
  require_line_end(line, "number of arcs");
}

inline void parse_terminal(line_cursor& line, preamble& found) {
  const std::string_view text = line.rest_of_line();
  if (line.word() != "n") {
    refuse_line("a line such as ",
                found.source ? "\"n 2 t\" must name the sink" : "\"n 1 s\" must name the source",
                " before ", excerpt(text));
  }
  const std::size_t node = parse_node(line, "node", found.nodes);
  const std::string_view role = line.required_word("node's s or t");
  if (role != "s" && role != "t") refuse_line("the node is marked ", excerpt(role), ", not s or t");
  std::optional<std::size_t>& terminal = role == "s" ? found.source : found.sink;
  if (terminal) refuse_line("there is a second ", role == "s" ? "source" : "sink");
  terminal = node;
  require_line_end(line, "node's s or t");
}

inline preamble read_preamble(chunk_reader& reader) {
  preamble found;
  const auto parse_line = [&](line_cursor& line, std::size_t number) {
    if (!line.has_word(comment_mark)) return false;
    if (found.problem_line == 0) {
      parse_problem(line, found);
      found.problem_line = number;
    } else {
      parse_terminal(line, found);
    }
    found.last_line = number;
    return found.source && found.sink;
  };
  detail::read_first_lines(reader, "it has named its problem, source and sink", parse_line);
  return found;
}

template <class Index, class Value>
struct arc_parser {
  std::size_t nodes;
  bucket_filler<Index, Value> entries;

  void parse_entry(line_cursor& line) {
    if (const std::string_view mark = line.word(); mark != "a") {
      refuse_line("after the source and the sink a line starts with a or c, not ", excerpt(mark));
    }
    const std::size_t tail = parse_node(line, "first node", nodes);
    const std::size_t head = parse_node(line, "second node", nodes);
    if constexpr (std::integral<Value>) {
      entries.add(tail, head, parse_integer<Value>(line, "capacity"), false);
    } else {
      entries.add(tail, head, parse_real<real_t<Value>>(line, "capacity"), false);
    }
    require_line_end(line, "capacity");
  }

  auto finish_chunk() { return entries.finish_chunk(); }
};

template <class To>
io::dimacs_terminals read_network(const context& ctx, byte_source& source, To& to) {
  using index = typename triplet_index<To>::type;
  using element = typename To::value_type;
  using value = compute_t<element>;
  detail::require_destination(source.call(), to);
  chunk_reader reader(source);
  const preamble found = read_preamble(reader);
  const std::string call = source.call_at(found.problem_line);
  detail::require_sizes_storable(call, found.nodes, found.nodes, found.arcs, to);

  bucket_store<bucket_entry<index, value>> store(found.nodes, found.arcs);
  const auto chunks = detail::parse_chunks(reader, {found.last_line, found.arcs, comment_mark},
                                           arc_parser<index, value>{found.nodes, {ctx, store}});
  detail::blaming_the_file([&] {
    bucket_merger<index, element> merger(source.call(), store, chunks, row_storage_for<To>);
    detail::store_arrays(ctx, call, found.nodes, found.nodes, merger.merge(ctx), to);
  });
  detail::wait_for_stream(ctx, typename To::memory_space{});
  return {found.source.value_or(0), found.sink.value_or(0)};
}

}  // namespace spla::detail::dimacs
