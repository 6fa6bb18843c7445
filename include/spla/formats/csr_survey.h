// Checks in one pass whether a CSR pattern is valid and ordered, and hashes it.
#pragma once

#include <spla/core/owner_shape.h>
#include <spla/formats/verify.h>
#include <spla/primitives/primitives.h>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <string_view>

namespace spla::detail {

struct csr_survey {
  std::uint64_t hash;  // equal for two patterns of one shape by a chance of one in 2^64
  std::uint64_t faults;
  std::uint64_t disorder;  // the places within rows at which the column does not rise
  std::uint64_t longest_row;

  [[nodiscard]] bool is_ordered() const { return disorder == 0; }

  SPLA_HOST_DEVICE friend csr_survey operator+(const csr_survey& a, const csr_survey& b) {
    return {a.hash + b.hash, a.faults + b.faults, a.disorder + b.disorder,
            greater(a.longest_row, b.longest_row)};
  }
};

// Some terms, each for a run of entries, count the places where the column fails to rise. The rest,
// one a row, subtract those places that are the start of a row. The two kinds take turns, in tiles,
// so that a row finds its columns in the cache.
template <class Offset, class Column, bool Hashes>
struct csr_survey_term {
  static constexpr std::size_t run = 4;

  const Offset* offsets;
  const Column* columns;
  std::size_t rows;
  std::size_t cols;
  std::size_t entries;
  std::size_t runs = ceil_div(entries, run);
  int tile_bits = std::clamp(bits_below(runs + rows), 1, 12);
  std::size_t tile_runs = std::clamp<std::size_t>(
      static_cast<std::size_t>(std::ldexp(runs, tile_bits) / static_cast<double>(runs + rows)), 1,
      (1U << tile_bits) - 1);
  std::size_t tile_rows = (1U << tile_bits) - tile_runs;

  [[nodiscard]] std::size_t count() const {
    return greater(ceil_div(runs, tile_runs), ceil_div(rows, tile_rows)) << tile_bits;
  }

  // Hashing takes longer than reading, so two narrow numbers share one hash.
  template <class Number>
  SPLA_HOST_DEVICE static std::uint64_t hash(std::size_t i, Number first, Number second) {
    if constexpr (!Hashes) {
      return 0;
    } else if constexpr (sizeof(Offset) == 4 && sizeof(Column) == 4) {
      return split_mix(std::uint64_t{static_cast<std::uint32_t>(first)} << 32U |
                           static_cast<std::uint32_t>(second),
                       i);
    } else {
      return split_mix(
          split_mix(static_cast<std::uint64_t>(first), i) ^ static_cast<std::uint64_t>(second), i);
    }
  }

  // Past the end it repeats the last column, so that no load is under a condition.
  [[nodiscard]] SPLA_HOST_DEVICE csr_survey of_run(std::size_t i) const {
    const Column* const first = columns + i * run;
    const auto last = static_cast<std::uint32_t>(lesser(entries - i * run, std::size_t{run}) - 1);
    Column mine[run + 1] = {first[i != 0 ? -1 : 0]};
    std::uint32_t faults = 0;
    std::uint32_t falls = 0;
    SPLA_UNROLL()
    for (std::uint32_t k = 0; k < run; ++k) {
      mine[k + 1] = first[lesser(k, last)];
      faults += static_cast<std::size_t>(mine[k + 1]) >= cols ? 1 : 0;
      falls += mine[k + 1] <= mine[k] && k <= last && i + k != 0 ? 1 : 0;
    }
    return {hash(2 * i, mine[1], mine[2]) + hash(2 * i + 1, mine[3], mine[4]), faults, falls, 0};
  }

  [[nodiscard]] SPLA_HOST_DEVICE csr_survey of_row(std::size_t row) const {
    const auto start = static_cast<std::size_t>(offsets[row]);
    const auto end = static_cast<std::size_t>(offsets[row + 1]);
    const bool is_sound = start <= end && end <= entries && (row != 0 || start == 0) &&
                          (row + 1 != rows || end == entries);
    const bool falls =
        is_sound && start != end && start != 0 && columns[start] <= columns[start - 1];
    return {hash(2 * runs + row, offsets[row], offsets[row + 1]), is_sound ? 0U : 1U,
            falls ? ~std::uint64_t{0} : 0, end - start};
  }

  SPLA_HOST_DEVICE csr_survey operator()(std::size_t i) const {
    const std::size_t tile = i >> tile_bits;
    const std::size_t place = i - (tile << tile_bits);
    if (place < tile_runs) {
      const std::size_t number = tile * tile_runs + place;
      return number < runs ? of_run(number) : csr_survey{};
    }
    const std::size_t row = tile * tile_rows + (place - tile_runs);
    return row < rows ? of_row(row) : csr_survey{};
  }
};

// Takes a const view, and throws `format_exception` if it is broken. Waits.
template <bool Hashes = true, has_format<csr_format> Matrix>
csr_survey survey_csr(const context& ctx, std::string_view call, const Matrix& A) {
  csr_survey survey{};
  if (A.num_entries != 0) {
    const csr_survey_term<row_array_value<Matrix>, typename Matrix::index_type, Hashes> term{
        A.row_offsets.raw_data(), A.column_indices.raw_data(), A.num_rows, A.num_cols,
        A.num_entries};
    survey = detail::reduce<csr_survey>(ctx, space_of<Matrix>{}, term.count(), term, sum_of_two{});
  }
  if (A.num_entries == 0 || survey.faults != 0) {
    require_no_fault(call, detail::structure_fault(ctx, A));
  }
  return survey;
}

// Summed over a pattern's entries, this gives a hash that does not depend on their order.
SPLA_HOST_DEVICE inline std::uint64_t hash_of_place(std::size_t row, std::size_t column) {
  return split_mix(split_mix(row, 0), column);
}

// A pattern's shape and hash, kept to detect a changed pattern. A move leaves it 0 x 0.
struct pattern_mark : owner_shape {
  std::uint64_t hash = 0;

  [[nodiscard]] bool matches(const pattern_mark& given) const {
    return has_shape(given, num_rows, num_cols) && given.num_entries == num_entries &&
           given.hash == hash;
  }

  template <class Matrix>
  void require_shape(std::string_view call, std::string_view name, const Matrix& given) const {
    if (has_shape(given, num_rows, num_cols)) return;
    fail(call, name, " is ", given.num_rows, " x ", given.num_cols, " but was ", num_rows, " x ",
         num_cols, " when it was analysed");
  }

  void require_same(std::string_view call, std::string_view name, const pattern_mark& given,
                    bool format_drops_zeros = false) const {
    require_shape(call, name, given);
    if (matches(given)) return;
    fail(call, name, "'s pattern, of ", given.num_entries, " entries, is not the one of ",
         num_entries, " that was analysed; make a new object for it",
         format_drops_zeros ? " (zeros in this format are not entries)" : "");
  }
};

}  // namespace spla::detail
