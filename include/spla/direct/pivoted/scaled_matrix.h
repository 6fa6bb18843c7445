// The factor's own copy of A, scaled by powers of two so that each row and column has a largest
// entry near 1. Pivots are judged and solutions refined in these units.
#pragma once

#include <spla/backend/common/shared_words.h>
#include <spla/direct/detail/row_products.h>
#include <spla/direct/pivoted/pivoted_analysis.h>
#include <spla/direct/symbolic/front_tree.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string_view>

namespace spla::detail {

// Keeps exponents positive, so that 0 can stand for a row of zeros.
inline constexpr int exponent_bias = 1 << 16;

// Writes the scaled entries, and raises the exponents of their rows and columns.
template <class Value, class T>
struct equilibrate_entry {
  const Value* given;
  const std::uint64_t* sources;  // null if the entries are the given ones, in order
  front_kind kind;
  const int* row_shifts;
  const int* column_shifts;
  std::uint32_t* row_exponents;
  std::uint32_t* column_exponents;
  T* values;

  SPLA_HOST_DEVICE void operator()(std::size_t k, std::size_t row, std::size_t column,
                                   const T& /*old*/) const {
    T value = detail::read(given[sources != nullptr ? sources[k] / 2 : k]);
    if (sources != nullptr && sources[k] % 2 != 0) value = mirror_of(kind, value);
    const int shift = row_shifts[row] + column_shifts[column];
    values[k] = times_two_to(value, shift);
    if (value == T()) return;
    const int exponent = exponent_of(magnitude(value)) + shift;
    // All sizes near 1 count as one, so that a line seldom needs a second atomic update.
    const auto key = static_cast<std::uint32_t>((exponent / 2 == 0 ? 0 : exponent) + exponent_bias);
    shared_word(row_exponents[row]).raise_to(key);
    shared_word(column_exponents[column]).raise_to(key);
  }
};

// One step of Ruiz's equilibration. Returns whether the shift changed.
struct correct_shift {
  const std::uint32_t* exponents;
  int* shifts;

  SPLA_HOST_DEVICE std::uint64_t operator()(std::size_t i) const {
    const int change = exponents[i] == 0 ? 0 : (static_cast<int>(exponents[i]) - exponent_bias) / 2;
    shifts[i] -= change;
    return change != 0 ? 1 : 0;
  }
};

struct change_of_shift {
  const int* before;
  const int* after;

  SPLA_HOST_DEVICE exponent_range operator()(std::size_t i, std::size_t /*j*/) const {
    return {after[i] - before[i], after[i] - before[i]};
  }
};

template <class Index, class T>
struct breaks_symmetry {
  sparse_elements<Index, T> elements;
  front_kind kind;

  SPLA_HOST_DEVICE bool operator()(std::size_t k, std::size_t row, std::size_t column) const {
    return magnitude(elements.values[k] - mirror_of(kind, elements(column, row))) >
           std::sqrt(epsilon<T>);
  }
};

// Mirrored entries cancel in the sum over all rows if they agree to the last bit, as they mostly
// do.
template <class Index, class T>
struct asymmetry_hash {
  csr_slots<Index, Index, T> A;
  front_kind kind;

  SPLA_HOST_DEVICE std::uint64_t operator()(std::size_t row) const {
    std::uint64_t sum = 0;
    for (std::size_t k = A.row_start(row); k < A.row_end(row); ++k) {
      const std::size_t column = A.column(k);
      const T value = column < row ? A.values[k] : mirror_of(kind, A.values[k]);
      std::uint64_t hash = lesser(row, column) << 32U | greater(row, column);
      for (int part = 0; part < (complex_value<T> ? 2 : 1); ++part) {
        const double number = (part == 0 ? spla::real(value) : spla::imag(value)) + 0.0;  // not -0
        std::uint64_t bits = 0;
        memcpy(&bits, &number, sizeof(bits));
        hash = split_mix(bits, hash);
      }
      if (column != row || value != A.values[k]) sum += column > row ? 0 - hash : hash;
    }
    return sum;
  }
};

template <class Index, class T, class Space>
class scaled_matrix {
 public:
  scaled_matrix() = default;

  // Has the pattern of A, or of both its triangles, but no values yet. Waits.
  template <class View>
  scaled_matrix(const context& ctx, std::string_view call, const pivoted_analysis& analysis,
                const View& A)
      : kind_(analysis.kind),
        sources_(detail::keep<Space>(ctx, analysis.sources)),
        longest_line_(analysis.longest_line) {
    const auto take_pattern = [&](const auto& offsets, const auto& columns) {
      require_index_fits<Index>(call, "the number of entries in both triangles", columns.size());
      rows_ = {{A.num_rows, A.num_cols, clone_as<Index, Space>(ctx, call, offsets),
                clone_as<Index, Space>(ctx, call, columns)},
               {ctx, columns.size()}};
    };
    if (analysis.part == triangle::both) {
      take_pattern(A.row_offsets, A.column_indices);
    } else {
      take_pattern(analysis.pattern.offsets, analysis.pattern.columns);
    }
    detail::clear_bytes(ctx, whole(rows_.values));
    std::vector<int> shifts = analysis.row_shifts;
    if (!analysis.is_symmetric())
      shifts.insert(shifts.end(), analysis.column_shifts.begin(), analysis.column_shifts.end());
    first_shifts_ = detail::keep<Space>(ctx, shifts);
    shifts_ = clone_as<int, Space>(ctx, call, whole(first_shifts_));
    shifts_.detach();
    rows_.detach();
  }

  static std::size_t bytes(const pivoted_analysis& analysis) {
    return analysis.pattern.columns.size() * (sizeof(Index) + sizeof(T)) +
           analysis.sources.size() * sizeof(std::uint64_t) +
           (analysis.mark.num_rows + 1) * (sizeof(Index) + 4 * sizeof(int));
  }

  [[nodiscard]] const_csr_view<Index, T, Space> view() const { return rows_.view(); }
  [[nodiscard]] const T* values() const { return rows_.values.data(); }
  [[nodiscard]] const int* row_shifts() const { return shifts_.data(); }
  [[nodiscard]] const int* column_shifts() const {
    return shifts_.data() + (shifts_.size() - rows_.size().rows);
  }

  // The most entries in a row or column.
  [[nodiscard]] std::size_t longest_line() const { return longest_line_; }

  // Whether the shifts span more than a float's digits. Waits.
  [[nodiscard]] bool has_uneven_units(const context& ctx) const {
    const auto [least, most] = std::ranges::minmax(detail::download(ctx, shifts_));
    return most - least > precision<float>::digits;
  }

  // How many powers of two the latest values' changes to the shifts span; 0 if there were none.
  [[nodiscard]] int movement() const { return movement_; }

  // The sum of all rows' and columns' shifts. Waits.
  [[nodiscard]] std::int64_t total_shift(const context& ctx) const {
    std::int64_t total = 0;
    for (const int shift : detail::download(ctx, shifts_)) total += shift;
    return kind_ == front_kind::general ? total : 2 * total;
  }

  // Takes finite values, and throws if they lack the symmetry of their kind. The scaling starts
  // from that of the first values, so the same values always get the same. Waits.
  template <class Value>
  void take_values(const context& ctx, std::string_view call, const Value* given) {
    constexpr int most_steps = 40;
    const buffer<std::uint32_t, Space> exponents(ctx, shifts_.size());
    detail::copy_elements(ctx, call, input_of(call, whole(first_shifts_)), whole(shifts_));
    int step = 0;
    for (;; ++step) {
      scale_entries(ctx, given, exponents);
      if (step == most_steps ||
          detail::total_of<Space>(ctx, shifts_.size(),
                                  correct_shift{exponents.data(), shifts_.data()}) == 0)
        break;
    }
    const call_scope scope(ctx);
    column_reducer<Space> reducer;
    const auto changes =
        reducer.template all<exponent_range>(ctx, step == 0 ? 0 : shifts_.size(), 1, false,
                                             change_of_shift{first_shifts_.data(), shifts_.data()});
    movement_ = changes.empty() ? 0 : changes.most - changes.least + 1;
    if (!std::exchange(has_had_values_, true))
      detail::copy_elements(ctx, call, input_of(call, whole(shifts_)), whole(first_shifts_));
    if (kind_ == front_kind::general) return;
    constexpr std::size_t longest_for_one_thread = 4096;
    if (longest_line_ <= longest_for_one_thread &&
        detail::total_of<Space>(ctx, rows_.rows,
                                asymmetry_hash<Index, T>{slots_of(view()), kind_}) == 0)
      return;
    const breaks_symmetry<Index, T> differs{
        {{rows_.offsets.data(), rows_.columns.data()}, values()}, kind_};
    if (const auto at = first_entry_where(ctx, view(), differs)) {
      if (complex_value<T> && kind_ == front_kind::hermitian) {
        fail_at(call, numerical_cause::not_hermitian, at->first, at->second,
                "A is not Hermitian at (", at->first, ", ", at->second,
                "); pass direct::complex_symmetric if it equals its transpose, or name the "
                "triangle that is filled in");
      }
      fail_not_hermitian<real_t<T>>(call, at->first, at->second);
    }
  }

  // The same in a fixed number of steps, for values that are not checked. Does not wait.
  template <class Value>
  void queue_values(const context& ctx, std::string_view call, const Value* given) {
    constexpr int steps = 2;
    const buffer<std::uint32_t, Space> exponents(ctx, shifts_.size());
    detail::copy_elements(ctx, call, input_of(call, whole(first_shifts_)), whole(shifts_));
    for (int step = 0; step < steps; ++step) {
      scale_entries(ctx, given, exponents);
      detail::for_each(ctx, Space{}, shifts_.size(),
                       correct_shift{exponents.data(), shifts_.data()});
    }
    scale_entries(ctx, given, exponents);
  }

 private:
  template <class Value>
  void scale_entries(const context& ctx, const Value* given,
                     const buffer<std::uint32_t, Space>& exponents) {
    const auto columns_from = static_cast<std::size_t>(column_shifts() - row_shifts());
    detail::clear_bytes(ctx, whole(exponents));
    detail::for_each_entry(
        ctx, Space{}, slots_of(view()),
        equilibrate_entry<Value, T>{given, sources_.data(), kind_, row_shifts(), column_shifts(),
                                    exponents.data(), exponents.data() + columns_from,
                                    rows_.values.data()});
  }

  front_kind kind_ = front_kind::general;
  buffer<std::uint64_t, Space> sources_;
  owned_csr<Index, T, Space> rows_;
  buffer<int, Space> shifts_;  // of the rows, and then of the columns unless they are the same
  buffer<int, Space> first_shifts_;
  std::size_t longest_line_ = 0;
  int movement_ = 0;
  bool has_had_values_ = false;
};

}  // namespace spla::detail
