// Cuts a source's text into whole lines: its first lines one by one, and the rest in chunks.
#pragma once

#include <spla/core/checked_size.h>
#include <spla/io/detail/byte_source.h>
#include <spla/io/detail/line_cursor.h>

#include <array>
#include <cstddef>
#include <memory>
#include <string>
#include <string_view>

namespace spla::detail {

// Small enough to stay in a core's cache while it is parsed. Also the limit on a line's length.
inline constexpr std::size_t chunk_bytes = std::size_t{512} * 1024;

// The extra byte is for the line end that the last line may lack.
using chunk_storage = std::array<char, chunk_bytes + 1>;

class chunk_reader {
 public:
  explicit chunk_reader(byte_source& source) : source_(&source) {}

  [[nodiscard]] const byte_source& source() const { return *source_; }
  [[nodiscard]] bool at_last_chunk() const { return source_ended_; }
  [[nodiscard]] std::size_t unread_bytes() const { return unread_.size(); }
  [[nodiscard]] bool at_end() const { return source_ended_ && unread_.empty(); }

  // Whole lines, the last with its line end. Throws `bad_line` if the first is too long.
  std::string_view next(chunk_storage& storage) {
    std::size_t size = unread_.copy(storage.data(), storage.size());
    unread_.clear();
    if (!source_ended_) {
      size += source_->read(storage.data() + size, chunk_bytes - size);
      source_ended_ = size < chunk_bytes;
    }
    if (source_ended_) {
      if (size != 0 && !is_line_end(storage[size - 1])) storage[size++] = '\n';
      return {storage.data(), size};
    }
    const std::string_view text(storage.data(), size);
    // A final CR may be half of a CRLF, so it waits for the next chunk.
    const std::size_t cut = text.find_last_of("\n\r", size - (text.ends_with('\r') ? 2 : 1));
    if (cut == std::string_view::npos) {
      refuse_line("the line is longer than ", chunk_bytes / 1024, " KiB; it starts ",
                  excerpt(text));
    }
    unread_ = text.substr(cut + 1);
    return text.substr(0, cut + 1);
  }

  // Makes the end of the latest chunk the start of the next.
  void put_back(std::string_view lines) { unread_.insert(0, lines); }

 private:
  byte_source* source_;
  std::string unread_;
  bool source_ended_ = false;
};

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
