// The first half of sorting a file's entries: each chunk's are grouped by ranges of rows, called
// buckets, while they are still in the cache of the thread that parsed them.
#pragma once

#include <spla/io/detail/host_storage.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <span>
#include <type_traits>
#include <vector>

namespace spla::detail {

template <class Index, class Value>
struct bucket_entry {
  std::make_unsigned_t<Index> row_and_flag;
  Index column;
  Value value;

  [[nodiscard]] std::size_t row_in_bucket() const { return row_and_flag / 2; }
  [[nodiscard]] bool is_mirror() const { return row_and_flag % 2 != 0; }
  [[nodiscard]] bool is_at(const bucket_entry& other) const {
    return column == other.column && row_in_bucket() == other.row_in_bucket();
  }
};

// Neighbouring buckets share a shelf: a block of memory that is freed once they are merged. So the
// parsed entries and the result are never both fully in memory.
struct bucket_layout {
  static constexpr std::size_t shelves = 4;

  std::size_t num_rows;
  unsigned row_bits;  // a bucket spans 2^row_bits rows
  std::size_t buckets;
  std::size_t per_shelf;

  bucket_layout(std::size_t rows, std::size_t expected_entries) : num_rows(rows) {
    // At least one bit goes to the bucket's number, which frees one for the flag.
    const auto bucket_bits = std::clamp<unsigned>(std::bit_width(expected_entries / 8192), 1, 10);
    const std::size_t last_row = greater<std::size_t>(rows, 1) - 1;
    row_bits = greater<unsigned>(std::bit_width(last_row), bucket_bits) - bucket_bits;
    buckets = (last_row >> row_bits) + 1;
    per_shelf = ceil_div(buckets, shelves);
  }

  [[nodiscard]] std::size_t first_row(std::size_t bucket) const {
    return lesser(bucket << row_bits, num_rows);
  }
  [[nodiscard]] std::size_t first_bucket(std::size_t shelf) const {
    return lesser(shelf * per_shelf, buckets);
  }
};

template <class Entry>
struct bucket_store : bucket_layout {
  using bucket_layout::bucket_layout;

  std::array<arena<Entry>, shelves> shelf_memory;
};

// One chunk's entries by bucket, each bucket's in the order of the file.
template <class Entry>
struct bucketed_chunk {
  std::vector<std::uint32_t> starts;
  std::array<Entry*, bucket_layout::shelves> on_shelf{};

  [[nodiscard]] std::span<Entry> bucket(const bucket_layout& layout, std::size_t number) const {
    const std::size_t shelf = number / layout.per_shelf;
    return {on_shelf[shelf] + (starts[number] - starts[layout.first_bucket(shelf)]),
            starts[number + 1] - starts[number]};
  }
};

// One thread's entries since its last chunk.
template <class Index, class Value>
class bucket_filler {
 public:
  using entry = bucket_entry<Index, Value>;

  bucket_filler(const context& ctx, bucket_store<entry>& store) : ctx_(&ctx), store_(&store) {}

  void add(std::size_t row, std::size_t column, const Value& value, bool is_mirror) {
    const std::size_t bucket = row >> store_->row_bits;
    const std::size_t row_in_bucket = row - (bucket << store_->row_bits);
    if (count_ == pending_.size()) pending_.resize(count_ + count_ / 2 + 64);
    pending_[count_++] = {
        {static_cast<std::make_unsigned_t<Index>>(2 * row_in_bucket + (is_mirror ? 1 : 0)),
         static_cast<Index>(column), value},
        bucket};
  }

  bucketed_chunk<entry> finish_chunk() {
    const std::span pending(pending_.data(), std::exchange(count_, 0));
    bucketed_chunk<entry> chunk{std::vector<std::uint32_t>(store_->buckets + 1)};
    for (const addressed& item : pending) ++chunk.starts[item.bucket + 1];
    std::partial_sum(chunk.starts.begin(), chunk.starts.end(), chunk.starts.begin());
    for (std::size_t shelf = 0; shelf < bucket_layout::shelves; ++shelf) {
      chunk.on_shelf[shelf] =
          store_->shelf_memory[shelf].take(*ctx_, chunk.starts[store_->first_bucket(shelf + 1)] -
                                                      chunk.starts[store_->first_bucket(shelf)]);
    }
    std::vector<entry*> next(store_->buckets);
    for (std::size_t b = 0; b < next.size(); ++b) next[b] = chunk.bucket(*store_, b).data();
    for (const addressed& item : pending) *next[item.bucket]++ = item.content;
    return chunk;
  }

 private:
  struct addressed {
    entry content;
    std::size_t bucket;
  };

  const context* ctx_;
  bucket_store<entry>* store_;
  std::vector<addressed> pending_;
  std::size_t count_ = 0;
};

}  // namespace spla::detail
