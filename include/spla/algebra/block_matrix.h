// One matrix from a table of blocks.
#pragma once

#include <spla/formats/csr_adapter.h>

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <initializer_list>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

namespace spla {

/// An element of the table that `block_matrix` takes: a reference to any matrix or view, or `{}`
/// for a block of zeros. It must not outlive that matrix.
template <class Index, class T, class Space>
class matrix_block {
 public:
  matrix_block() = default;

  template <matrix_operand Matrix>
  matrix_block(const Matrix& A)
      : read_([&A](const context& ctx, std::string_view call) {
          return detail::ordered_csr<Index, T, Space>(ctx, call, detail::input_of(call, A));
        }) {
    static_assert(std::same_as<typename Matrix::memory_space, Space>,
                  "spla: the blocks must be in the memory space of the matrix that they make");
  }

  /// The block as checked CSR, or nothing for `{}`. Waits, and throws as `convert`.
  [[nodiscard]] std::optional<detail::ordered_csr<Index, T, Space>> read(
      const context& ctx, std::string_view call) const {
    if (!read_) return std::nullopt;
    return read_(ctx, call);
  }

 private:
  std::function<detail::ordered_csr<Index, T, Space>(const context&, std::string_view)> read_;
};

/// The rows of blocks that make a matrix of type Result.
template <class Result>
using block_table = std::initializer_list<std::initializer_list<matrix_block<
    detail::own_index_t<detail::bare<Result>>, typename detail::bare<Result>::value_type,
    typename detail::bare<Result>::memory_space>>>;

namespace detail {

// Appends a block's rows to those of the whole, or only their lengths if that has no arrays yet.
template <class Index, class T>
struct append_block_row {
  csr_slots<Index, Index, T> block;
  std::size_t first_column;
  std::uint64_t* ends;  // from the block's first row
  Index* columns;
  T* values;

  SPLA_HOST_DEVICE void operator()(std::size_t row) const {
    std::uint64_t next = ends[row];
    ends[row] += block.row_end(row) - block.row_start(row);
    if (columns == nullptr) return;
    for (std::size_t k = block.row_start(row); k < block.row_end(row); ++k, ++next) {
      columns[next] = static_cast<Index>(first_column + block.column(k));
      detail::write(values[next], block.values[k]);
    }
  }
};

// The heights of the rows of blocks, or the widths of the columns.
class block_extents {
 public:
  block_extents(std::string_view call, const char* line, std::size_t count)
      : call_(call), line_(line), sizes_(count) {}

  void see(std::size_t place, std::size_t size, std::size_t i, std::size_t j) {
    if (const std::size_t known = sizes_[place].value_or(size); known != size) {
      fail(call_, "block (", i, ", ", j, ") has ", size, " ", line_,
           "s but an earlier block of its ", line_, " has ", known);
    }
    sizes_[place] = size;
  }

  // One more than there are lines.
  [[nodiscard]] std::vector<std::size_t> starts() const {
    std::vector<std::size_t> found{0};
    for (const auto& size : sizes_) {
      if (!size) {
        fail(
            call_, line_, " ", found.size() - 1,
            " of the table has only {}, so its size is unknown; give an empty matrix of that size");
      }
      found.push_back(found.back() + *size);
    }
    return found;
  }

 private:
  std::string_view call_;
  const char* line_;
  std::vector<std::optional<std::size_t>> sizes_;
};

}  // namespace detail

/// Makes K the matrix with these blocks. They may have any formats, and K may be one of them. All
/// are in K's memory space, and each row and column of the table needs at least one.
///
/// Waits, and treats K and throws as `convert` does. Throws `invalid_input_exception` if the
/// table's rows differ in length, or the blocks' shapes do not fit together.
template <sparse_operand Result>
void block_matrix(const context& ctx, Result&& K, block_table<Result> blocks) {
  using namespace detail;
  using index = own_index_t<bare<Result>>;
  using value = typename bare<Result>::value_type;
  using space = typename bare<Result>::memory_space;
  constexpr const char* call = "block_matrix";
  struct placed_block {
    std::size_t i;
    std::size_t j;
    ordered_csr<index, value, space> csr;
  };
  const std::size_t across = blocks.size() == 0 ? 0 : blocks.begin()->size();
  block_extents heights(call, "row", blocks.size());
  block_extents widths(call, "column", across);
  std::vector<placed_block> placed;
  for (std::size_t i = 0; i < blocks.size(); ++i) {
    const auto& row = blocks.begin()[i];
    if (row.size() != across)
      fail(call, "row ", i, " of the table has ", row.size(), " blocks but row 0 has ", across);
    for (std::size_t j = 0; j < across; ++j) {
      auto csr = row.begin()[j].read(ctx, call);
      if (!csr) continue;
      heights.see(i, csr->view.num_rows, i, j);
      widths.see(j, csr->view.num_cols, i, j);
      placed.push_back({i, j, std::move(*csr)});
    }
  }
  const std::vector<std::size_t> tops = heights.starts();
  const std::vector<std::size_t> lefts = widths.starts();
  require_shape_storable(call, tops.back(), lefts.back(), K);

  const buffer<std::uint64_t, space> ends(ctx, tops.back() + 1);
  const auto append_all = [&](index* columns, value* values) {
    for (const auto& [i, j, csr] : placed) {
      detail::for_each(ctx, space{}, csr.view.num_rows,
                       append_block_row<index, value>{slots_of(csr.view), lefts[j],
                                                      ends.data() + tops[i], columns, values});
    }
  };
  clear_bytes(ctx, whole(ends));
  append_all(nullptr, nullptr);
  detail::exclusive_scan(ctx, space{}, whole(ends));
  auto joined = owned_csr<index, value, space>::with_offsets(ctx, call, lefts.back(), ends);
  append_all(joined.columns.data(), joined.values.data());
  joined.move_into(ctx, call, std::move(joined.values), K);
}

template <sparse_operand Result>
void block_matrix(Result&& K, block_table<Result> blocks) {
  spla::block_matrix(default_context(), K, blocks);
}

}  // namespace spla
