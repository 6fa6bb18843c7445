// Turns entries into text on all threads, and writes it in order.
#pragma once

#include <spla/backend/host/for_each.h>
#include <spla/backend/host/run_tasks.h>
#include <spla/io/detail/byte_sink.h>

#include <array>
#include <charconv>
#include <cstddef>
#include <string>
#include <utility>
#include <vector>

namespace spla::detail {

// The shortest text that reads back as the same number, then a space.
template <class Number>
void append_number(std::string& text, Number number) {
  std::array<char, 64> digits;
  char* const end = std::to_chars(digits.data(), digits.data() + digits.size() - 1, +number).ptr;
  *end = ' ';
  text.append(digits.data(), static_cast<std::size_t>(end + 1 - digits.data()));
}

// Calls append(text, k) for each k below `count`.
template <class Append>
void write_lines(byte_sink& sink, std::size_t count, const Append& append) {
  constexpr std::size_t pieces_in_memory = 64;
  const std::size_t pieces = ceil_div(count, host_piece);
  std::vector<std::string> texts(lesser(pieces, pieces_in_memory));
  for (std::size_t first = 0; first < pieces; first += pieces_in_memory) {
    const std::size_t last = lesser(first + pieces_in_memory, pieces);
    run_tasks(first, last, [&](std::size_t piece, no_scratch /*unused*/) {
      std::string text = std::move(texts[piece - first]);  // neighbours share a cache line
      text.clear();
      for (std::size_t k = piece * host_piece; k < lesser(count, (piece + 1) * host_piece); ++k) {
        append(text, k);
      }
      texts[piece - first] = std::move(text);
    });
    for (std::size_t piece = first; piece < last; ++piece) sink.write(texts[piece - first]);
  }
}

}  // namespace spla::detail
