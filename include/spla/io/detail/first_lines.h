// Reads the lines that come before a text file's entries.
#pragma once

#include <spla/core/checked_size.h>
#include <spla/io/detail/chunk_reader.h>

#include <cstddef>
#include <memory>
#include <string_view>

namespace spla::detail {

// Calls parse(line, number) for each line that is not blank, until it returns true, and leaves the
// reader at the next line. `awaited` names what a file that ends too early lacks.
template <class Parse>
void read_first_lines(chunk_reader& reader, std::string_view awaited, const Parse& parse) {
  constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
  const auto storage = std::make_unique_for_overwrite<chunk_storage>();
  line_cursor line;
  std::size_t number = 1;
  bool is_empty = true;
  try {
    for (bool done = false; !done; line.skip_line(), ++number) {
      if (line.at_end()) line = line_cursor(reader.next(*storage));
      if (line.at_end()) {
        number = greater<std::size_t>(number - 1, 1);
        if (is_empty) refuse_line("the file is empty");
        refuse_line("the file ends before ", awaited);
      }
      if (number == 1 && line.rest().starts_with(byte_order_mark)) {
        line.next += byte_order_mark.size();
      }
      line.skip_blanks();
      if (is_line_end(*line.next)) continue;
      is_empty = false;
      done = parse(line, number);
    }
  } catch (const bad_line& fault) {
    fail<io_exception>(reader.source().call_at(number), fault.what());
  }
  reader.put_back(line.rest());
}

}  // namespace spla::detail
