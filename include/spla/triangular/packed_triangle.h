// A copy of one triangle of a matrix, in the order in which its rows are solved.
#pragma once

#include <spla/formats/csr_survey.h>
#include <spla/primitives/for_each_entry.h>
#include <spla/triangular/host_schedule.h>

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <string_view>

namespace spla::detail {

// Where the entries of a given pattern go.
template <class Index>
struct triangle_places {
  triangle_pattern<Index> pattern;
  Index* step_of_row;
  Index* offsets;
  Index* needed;

  [[nodiscard]] SPLA_HOST_DEVICE std::size_t of(std::size_t row, std::size_t entry) const {
    return offsets[step_of_row[row]] + pattern.rank(row, entry);
  }
};

template <class Index>
struct count_dependencies {
  triangle_places<Index> places;
  const position_t<Index>* row_of_step;

  SPLA_HOST_DEVICE void operator()(std::size_t step) const {
    places.offsets[step] = 0;
    if (step == places.pattern.size) return;
    places.step_of_row[row_of_step[step]] = static_cast<Index>(step);
    places.offsets[step] = static_cast<Index>(places.pattern.dependencies(row_of_step[step]));
  }
};

template <class Index, class Space>
struct place_dependency {
  triangle_places<Index> places;

  template <class Value>
  SPLA_HOST_DEVICE void operator()(std::size_t k, std::size_t row, std::size_t column,
                                   const Value& /*value*/) const {
    if (!places.pattern.depends(row, column)) return;
    places.needed[places.of(row, k)] =
        std::same_as<Space, host_memory> ? static_cast<Index>(column) : places.step_of_row[column];
  }
};

template <class Index, class Value>
struct place_value {
  triangle_places<Index> places;
  Value* values;
  Value* diagonal;

  SPLA_HOST_DEVICE void operator()(std::size_t k, std::size_t row, std::size_t column,
                                   const Value& value) const {
    if (places.pattern.depends(row, column)) values[places.of(row, k)] = value;
    if (row == column && diagonal != nullptr) diagonal[places.step_of_row[row]] = value;
  }
};

// The number of entries that a solve reads off the diagonal, and their hash.
struct dependency_survey {
  std::uint64_t count;
  std::uint64_t hash;

  SPLA_HOST_DEVICE friend dependency_survey operator+(dependency_survey a, dependency_survey b) {
    return {a.count + b.count, a.hash + b.hash};
  }
};

// Index i stands for the i-th run of entries, which share one search for their row.
template <class Index, class Slots, std::size_t Run>
struct survey_dependencies {
  triangle_pattern<Index> pattern;
  Slots slots;

  SPLA_HOST_DEVICE dependency_survey operator()(std::size_t i) const {
    dependency_survey found{};
    slots.visit(i * Run, lesser((i + 1) * Run, slots.count),
                [&](std::size_t /*k*/, std::size_t row, std::size_t column, const auto& /*value*/) {
                  if (pattern.depends(row, column))
                    found = found + dependency_survey{1, hash_of_place(row, column)};
                });
    return found;
  }
};

template <class Index, class Value>
struct diagonal_is_unusable {
  triangle_pattern<Index> pattern;
  const Value* values;
  bool zero_will_do;

  SPLA_HOST_DEVICE bool operator()(std::size_t row) const {
    const std::size_t rank = pattern.dependencies(row);
    if (rank == pattern.length(row)) return true;
    const std::size_t k = pattern.entry(row, rank);
    return static_cast<std::size_t>(pattern.columns[k]) != row ||
           (!zero_will_do && detail::read(values[k]) == compute_t<Value>());
  }
};

// Each member that takes a matrix takes the view of a square `ordered_csr`.
template <class Index, class Value, class Space>
class packed_triangle {
 public:
  packed_triangle() = default;

  // Waits.
  template <class Csr>
  packed_triangle(const context& ctx, std::string_view call, const Csr& A, bool is_upper,
                  bool is_unit)
      : is_upper_(is_upper), is_unit_(is_unit) {
    const std::size_t size = A.num_rows;
    if (size == 0) return;
    require_diagonal(ctx, call, A);
    schedule_ = detail::schedule_rows(ctx, Space{}, pattern_of(A));
    step_of_row_ = {ctx, size};
    offsets_ = {ctx, size + 1};
    detail::for_each(ctx, Space{}, size + 1,
                     count_dependencies<Index>{places_for(A), schedule_.row_of_step.data()});
    detail::exclusive_scan(ctx, Space{}, whole(offsets_));
    const auto entries = static_cast<std::size_t>(detail::element_at(ctx, whole(offsets_), size));
    needed_ = {ctx, entries};
    values_ = {ctx, entries};
    if (!is_unit) diagonal_ = {ctx, size};
    detail::for_each_entry(ctx, Space{}, slots_of(A),
                           place_dependency<Index, Space>{places_for(A)});
    take_values(ctx, A);
    for_each_array(*this, [](auto& array) { array.detach(); });
  }

  // Waits.
  template <class Csr>
  void require_diagonal(const context& ctx, std::string_view call, const Csr& A) const {
    if (is_unit_) return;
    const auto first_unusable = [&](bool zero_will_do) {
      return detail::find_first(ctx, Space{}, A.num_rows,
                                diagonal_is_unusable<Index, typename Csr::value_type>{
                                    pattern_of(A), A.values.raw_data(), zero_will_do});
    };
    const std::size_t row = first_unusable(false);
    if (row == A.num_rows) return;
    fail_at(call, numerical_cause::singular, row, row, "the diagonal entry of row ", row,
            first_unusable(true) == row ? " is missing" : " is zero");
  }

  // Of the entries off the diagonal that a solve reads. Waits.
  template <class Csr>
  [[nodiscard]] pattern_mark mark_of(const context& ctx, const Csr& A) const {
    constexpr std::size_t run = std::same_as<Space, host_memory> ? 64 : 1;
    using run_survey = survey_dependencies<Index, decltype(slots_of(A)), run>;
    const auto found =
        detail::reduce<dependency_survey>(ctx, Space{}, ceil_div<std::size_t>(A.num_entries, run),
                                          run_survey{pattern_of(A), slots_of(A)}, sum_of_two{});
    return {{A.num_rows, A.num_cols, found.count}, found.hash};
  }

  template <class Csr>
  void take_values(const context& ctx, const Csr& A) {
    detail::for_each_entry(
        ctx, Space{}, slots_of(A),
        place_value<Index, Value>{places_for(A), values_.data(), diagonal_.data()});
  }

  [[nodiscard]] std::size_t size() const { return step_of_row_.size(); }
  [[nodiscard]] std::size_t entries() const { return values_.size() + diagonal_.size(); }
  [[nodiscard]] bool is_upper() const { return is_upper_; }
  [[nodiscard]] bool is_unit() const { return is_unit_; }

  [[nodiscard]] std::size_t bytes() const {
    std::size_t total = 0;
    for_each_array(*this,
                   [&](const auto& array) { total += array.size() * sizeof(*array.data()); });
    return total;
  }

  [[nodiscard]] triangular_rows<Index, Value> rows() const {
    return {size(),
            schedule_.row_of_step.data(),
            offsets_.data(),
            needed_.data(),
            values_.data(),
            diagonal_.data(),
            greater<std::size_t>(schedule_.slices.size(), 1) - 1,
            schedule_.slices.data()};
  }

 private:
  template <class Csr>
  [[nodiscard]] triangle_pattern<Index> pattern_of(const Csr& A) const {
    return {A.num_rows, A.row_offsets.raw_data(), A.column_indices.raw_data(), is_upper_};
  }

  template <class Csr>
  [[nodiscard]] triangle_places<Index> places_for(const Csr& A) const {
    return {pattern_of(A), step_of_row_.data(), offsets_.data(), needed_.data()};
  }

  template <class Self, class Visit>
  static void for_each_array(Self& self, const Visit& visit) {
    visit(self.schedule_.row_of_step);
    visit(self.schedule_.slices);
    visit(self.step_of_row_);
    visit(self.offsets_);
    visit(self.needed_);
    visit(self.values_);
    visit(self.diagonal_);
  }

  bool is_upper_ = false;
  bool is_unit_ = false;
  triangular_schedule<Index, Space> schedule_;
  buffer<Index, Space> step_of_row_;
  buffer<Index, Space> offsets_;
  buffer<Index, Space> needed_;
  buffer<Value, Space> values_;
  buffer<Value, Space> diagonal_;
};

}  // namespace spla::detail
