// Checks in one pass whether a CSR pattern is valid and ordered, and hashes it.
#pragma once

#include <spla/core/owner_shape.h>
#include <spla/formats/verify.h>
#include <spla/primitives/primitives.h>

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

// The first terms, one an entry, count each place where the column fails to rise. The rest, one an
// offset, subtract those places that are the start of a row.
template <class Offset, class Column, bool Hashes>
struct csr_survey_term {
  const Offset* offsets;
  const Column* columns;
  std::size_t rows;
  std::size_t cols;
  std::size_t entries;

  [[nodiscard]] SPLA_HOST_DEVICE std::uint64_t falls_at(std::size_t k) const {
    const bool falls = columns[k] <= columns[k - (k != 0 ? 1 : 0)];  // loads under no condition
    return falls && k != 0 ? 1 : 0;
  }

  [[nodiscard]] SPLA_HOST_DEVICE std::uint64_t hash(std::size_t i, std::size_t number) const {
    if constexpr (!Hashes) {
      return 0;
    } else if constexpr (sizeof(Offset) == 4 && sizeof(Column) == 4) {
      return split_mix(number ^ i << 32U, i >> 32U);
    } else {
      return split_mix(split_mix(number, 0), i);
    }
  }

  SPLA_HOST_DEVICE csr_survey operator()(std::size_t i) const {
    if (i < entries) {
      const auto column = static_cast<std::size_t>(columns[i]);
      return {hash(i, column), column >= cols ? 1U : 0U, falls_at(i), 0};
    }
    const std::size_t row = i - entries;
    const auto start = static_cast<std::size_t>(offsets[row]);
    const auto end = static_cast<std::size_t>(offsets[row + 1]);
    const bool is_sound = start <= end && end <= entries && (row != 0 || start == 0) &&
                          (row + 1 != rows || end == entries);
    return {hash(i, start), is_sound ? 0U : 1U, is_sound && start != end ? 0 - falls_at(start) : 0,
            end - start};
  }
};

// Takes a const view, and throws `format_exception` if it is broken. Waits.
template <bool Hashes = true, has_format<csr_format> Matrix>
csr_survey survey_csr(const context& ctx, std::string_view call, const Matrix& A) {
  csr_survey survey{};
  if (A.num_entries != 0) {
    survey = detail::reduce<csr_survey>(
        ctx, space_of<Matrix>{}, A.num_entries + A.num_rows,
        csr_survey_term<row_array_value<Matrix>, typename Matrix::index_type, Hashes>{
            A.row_offsets.raw_data(), A.column_indices.raw_data(), A.num_rows, A.num_cols,
            A.num_entries},
        sum_of_two{});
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
