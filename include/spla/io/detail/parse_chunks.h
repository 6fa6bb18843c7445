// Parses a text of one entry a line on all threads, and still reports its first fault by line.
#pragma once

#include <spla/io/detail/chunk_reader.h>
#include <spla/io/detail/line_cursor.h>

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <exception>
#include <memory>
#include <mutex>
#include <vector>

namespace spla::detail {

// What the lines before the entries said about them.
struct entry_list {
  std::size_t lines_before;
  std::size_t declared;
  char comment;
  bool is_part = false;  // of the text, so that it may have fewer entries
};

// A chunk is parsed before its first line number is known, and its text is then discarded. This log
// is enough to find the line of any of its entries afterwards.
struct chunk_log {
  struct gap {
    std::uint32_t next_entry;
    std::uint32_t skipped_so_far;
  };

  std::size_t lines_before = 0;
  std::size_t entries_before = 0;
  std::uint32_t lines = 0;
  std::uint32_t entries = 0;
  std::vector<gap> gaps;     // comments and blank lines
  std::exception_ptr fault;  // in the line after `lines`

  [[nodiscard]] std::size_t line_of(std::size_t entry) const {
    std::size_t skipped = 0;
    for (const gap& earlier : gaps) {
      if (earlier.next_entry <= entry) skipped = earlier.skipped_so_far;
    }
    return lines_before + skipped + entry + 1;
  }
};

template <class Data>
struct parsed_chunk : chunk_log {
  Data data;
};

template <class Parser>
void parse_lines(std::string_view text, char comment, Parser& parser, chunk_log& log) {
  std::uint32_t skipped = 0;
  for (line_cursor line(text); !line.at_end(); line.skip_line(), ++log.lines) {
    if (!line.has_word(comment)) continue;
    if (log.lines - log.entries != skipped) {
      skipped = log.lines - log.entries;
      log.gaps.push_back({log.entries, skipped});
    }
    parser.parse_entry(line);
    ++log.entries;
  }
}

// Numbers the chunks' lines and entries, and throws for the fault that comes first in the file.
template <class Chunks>
void require_complete(const byte_source& source, const entry_list& list, Chunks& chunks) {
  std::size_t lines = list.lines_before;
  std::size_t entries = 0;
  for (chunk_log& chunk : chunks) {
    chunk.lines_before = lines;
    chunk.entries_before = entries;
    if (chunk.entries > list.declared - entries) {
      fail<io_exception>(source.call_at(chunk.line_of(list.declared - entries)), "more than the ",
                         list.declared, " entries declared");
    }
    lines += chunk.lines;
    entries += chunk.entries;
    try {
      if (chunk.fault) std::rethrow_exception(chunk.fault);
    } catch (const bad_line& fault) {
      fail<io_exception>(source.call_at(lines + 1), fault.what());
    }
  }
  if (entries == list.declared || list.is_part) return;
  fail<io_exception>(source.call_at(lines), "the file ends after ", entries, " of ", list.declared,
                     " entries");
}

// Each thread copies `model`, calls its `parse_entry(line)` for each entry of a chunk, and then its
// `finish_chunk()` for what to keep. The chunks come back in the order of the file. With
// `in_order`, one copy sees all the entries, in that order.
template <class Parser>
auto parse_chunks(chunk_reader& reader, const entry_list& list, const Parser& model,
                  [[maybe_unused]] bool in_order = false) {
  using chunk = parsed_chunk<decltype(std::declval<Parser&>().finish_chunk())>;
  std::deque<chunk> chunks;  // a deque, so that growing moves no chunk that a thread is filling
  std::mutex reading;
  std::atomic<std::size_t> entries = 0;
  std::atomic<bool> stop = false;
  std::exception_ptr setup_fault;

  const auto take_chunks = [&] {
    std::unique_lock lock(reading, std::defer_lock);
    chunk* current = nullptr;
    try {
      Parser parser = model;
      const auto storage = std::make_unique_for_overwrite<chunk_storage>();
      for (lock.lock(); !stop && !reader.at_end(); lock.lock()) {
        current = &chunks.emplace_back();
        const std::string_view text = reader.next(*storage);
        lock.unlock();
        detail::parse_lines(text, list.comment, parser, *current);
        current->data = parser.finish_chunk();
        entries += current->entries;
        if (entries > list.declared) stop = true;
        current = nullptr;
      }
    } catch (...) {
      stop = true;
      if (!lock.owns_lock()) lock.lock();
      (current != nullptr ? current->fault : setup_fault) = std::current_exception();
    }
  };
  [[maybe_unused]] const bool is_large = !reader.at_last_chunk();
  SPLA_OMP(parallel if (is_large && !in_order))
  take_chunks();

  if (setup_fault) std::rethrow_exception(setup_fault);
  detail::require_complete(reader.source(), list, chunks);
  return chunks;
}

}  // namespace spla::detail
