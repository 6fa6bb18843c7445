// A sparse product on the host in one pass over its terms, where `row_tiers` takes three. The sums
// have the same order, and so the same bits. It needs twice the result's memory for a moment.
#pragma once

#include <spla/backend/host/run_tasks.h>
#include <spla/core/large_storage.h>
#include <spla/formats/owned_csr.h>

#include <algorithm>
#include <atomic>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <utility>
#include <vector>

namespace spla::detail {

// One row's sums, with a place and a bit for each column. All are zero between rows.
template <class Index, class T>
class dense_row {
 public:
  void make_room(std::size_t cols) {
    sums_.resize(cols);
    words_.resize(ceil_div(cols, run));
    used_.resize(words_.size() + 1);
  }

  // Appends a row of A B, and returns its length.
  std::size_t add_row(const csr_slots<Index, Index, T>& A, const csr_slots<Index, Index, T>& B,
                      std::size_t row, std::vector<std::pair<Index, T>>& entries) {
    T* const sums = sums_.data();
    std::uint64_t* const words = words_.data();
    std::size_t* const used = used_.data();
    std::size_t runs = 0;
    for (std::size_t k = A.row_start(row); k < A.row_end(row); ++k) {
      const T factor = A.values[k];
      const std::size_t end = B.row_end(A.column(k));
      for (std::size_t j = B.row_start(A.column(k)); j < end; ++j) {
        const std::size_t column = B.column(j);
        const std::uint64_t word = words[column / run];
        used[runs] = column / run;
        runs += word == 0 ? 1 : 0;
        words[column / run] = word | std::uint64_t{1} << column % run;
        sums[column] += factor * B.values[j];
      }
    }
    std::sort(used, used + runs);
    const std::size_t before = entries.size();
    for (std::size_t i = 0; i < runs; ++i) {
      for (std::uint64_t bits = std::exchange(words[used[i]], 0); bits != 0; bits &= bits - 1) {
        const std::size_t column = used[i] * run + std::countr_zero(bits);
        entries.emplace_back(static_cast<Index>(column), std::exchange(sums[column], T()));
      }
    }
    return entries.size() - before;
  }

 private:
  static constexpr std::size_t run = 64;

  std::vector<T> sums_;
  std::vector<std::uint64_t> words_;
  std::vector<std::size_t> used_;
};

template <class Index, class T>
class host_product {
  using view = const_csr_view<Index, T, host_memory>;

 public:
  // Whether each thread's row takes little memory, and less time to clear than the terms take.
  static bool suits(std::size_t cols, std::size_t terms) {
    return cols <= lesser(terms, std::size_t{1} << 22U);
  }

  // It stops once it has more than `most` entries.
  host_product(const view& A, const view& B, std::size_t terms, std::size_t most)
      : rows_(A.num_rows),
        cols_(B.num_cols),
        lengths_(rows_),
        pieces_(lesser(rows_, terms / terms_of_piece + 1)) {
    std::atomic<std::size_t> count = 0;
    run_tasks<scratch>(0, pieces_.size(), [&](std::size_t piece, scratch& own) {
      own.row.make_room(cols_);
      own.entries.clear();
      for (std::size_t row = first_row(piece); row < first_row(piece + 1) && count <= most; ++row)
        lengths_[row] = own.row.add_row(slots_of(A), slots_of(B), row, own.entries);
      count += own.entries.size();
      pieces_[piece] = own.entries;
    });
    entries_ = count;
  }

  [[nodiscard]] std::size_t entries() const { return entries_; }

  // Needs it not to have stopped.
  owned_csr<Index, T, host_memory> result(const context& ctx, std::string_view call) && {
    require_index_fits<Index>(call, "the number of entries in the product", entries_);
    owned_csr<Index, T, host_memory> C{
        {rows_, cols_, {ctx, rows_ + 1}, large_buffer<Index>(ctx, entries_)},
        large_buffer<T>(ctx, entries_)};
    Index* const offsets = C.offsets.data();
    offsets[0] = 0;
    for (std::size_t row = 0; row < rows_; ++row) offsets[row + 1] = offsets[row] + lengths_[row];
    run_tasks(0, pieces_.size(), [&](std::size_t piece, no_scratch /*unused*/) {
      std::size_t next = offsets[first_row(piece)];
      for (const auto& [column, value] : std::exchange(pieces_[piece], {})) {
        C.columns.data()[next] = column;
        C.values.data()[next++] = value;
      }
    });
    return C;
  }

 private:
  static constexpr std::size_t terms_of_piece = std::size_t{1} << 16U;

  struct scratch {
    dense_row<Index, T> row;
    std::vector<std::pair<Index, T>> entries;
  };

  [[nodiscard]] std::size_t first_row(std::size_t piece) const {
    return rows_ / pieces_.size() * piece + lesser(piece, rows_ % pieces_.size());
  }

  std::size_t rows_;
  std::size_t cols_;
  std::size_t entries_ = 0;
  std::vector<Index> lengths_;
  std::vector<std::vector<std::pair<Index, T>>> pieces_;
};

}  // namespace spla::detail
