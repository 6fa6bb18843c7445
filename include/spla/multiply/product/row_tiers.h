// Groups the rows of a sparse product into tiers by the workspace they need, and runs each tier.
#pragma once

#include <spla/backend/cuda/for_each_team.h>
#include <spla/backend/host/for_each_team.h>
#include <spla/formats/csr_adapter.h>
#include <spla/multiply/product/column_bitmap.h>
#include <spla/multiply/product/long_rows.h>
#include <spla/multiply/product/row_columns.h>
#include <spla/multiply/product/term_places.h>

#include <bit>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <type_traits>
#include <vector>

namespace spla::detail {

template <class Index>
using unsigned_t = std::make_unsigned_t<Index>;

template <class Index>
csr_keys<unsigned_t<Index>> keys_of(const Index* offsets, const Index* columns) {
  return {reinterpret_cast<const unsigned_t<Index>*>(offsets),
          reinterpret_cast<const unsigned_t<Index>*>(columns)};
}

template <class A, class B>
auto patterns_of(const A& a, const B& b) {
  return factor_patterns<unsigned_t<typename A::index_type>>{
      detail::keys_of(a.row_offsets.raw_data(), a.column_indices.raw_data()),
      detail::keys_of(b.row_offsets.raw_data(), b.column_indices.raw_data()), b.num_cols};
}

template <class Key>
struct terms_of_entry {
  factor_patterns<Key> factors;

  SPLA_HOST_DEVICE std::uint64_t operator()(std::size_t k) const {
    return factors.b.length(factors.a.columns[k]);
  }
};

template <class Key>
struct has_length_in {
  csr_keys<Key> matrix;
  std::uint64_t least;
  std::uint64_t most;

  SPLA_HOST_DEVICE bool operator()(std::size_t row) const {
    return least <= matrix.length(row) && matrix.length(row) <= most;
  }
};

struct has_unknown_length {
  const std::uint64_t* lengths;

  SPLA_HOST_DEVICE bool operator()(std::size_t row) const { return lengths[row] == length_unknown; }
};

template <class Space>
struct product_limits {
  std::uint32_t row_capacity = most_row_capacity(Space{});
  std::size_t slice_terms = std::size_t{1} << 24U;     // about 500 MB
  std::size_t sum_bytes = sizeof(complex<double>);     // the most for a plain product
  std::size_t bitmap_columns = std::size_t{1} << 26U;  // each host thread keeps 12 MB for so many
};

// `A` and `B` are ordered const CSR views with one index type.
template <class Index, class Space>
class row_tiers {
  using key = unsigned_t<Index>;

 public:
  row_tiers() = default;

  // Waits.
  template <class A, class B>
  row_tiers(const context& ctx, const A& a, const B& b, const product_limits<Space>& limits = {})
      : limits_(limits), rows_(a.num_rows) {
    const std::size_t room = most_team_workspace(ctx, Space{});
    while (limits_.row_capacity * (sizeof(key) + limits_.sum_bytes) > room) {
      limits_.row_capacity /= row_tier::growth;
    }
    terms_ = detail::total_of<Space>(ctx, a.num_entries, terms_of_entry<key>{patterns_of(a, b)});
    if (terms_ != 0) b_length_ = ceil_div<std::size_t>(terms_, a.num_entries);
  }

  // Returns the product's pattern, and groups its rows for `add_terms`. Waits.
  template <class A, class B>
  result_pattern<Index, Space> find_pattern(const context& ctx, std::string_view call, const A& a,
                                            const B& b) {
    return find_pattern(ctx, call, a, b, find_offsets(ctx, a, b));
  }

  // The two halves of that, for a caller who may turn down a large product. Each waits.
  template <class A, class B>
  buffer<std::uint64_t, Space> find_offsets(const context& ctx, const A& a, const B& b) const {
    const factor_patterns<key> factors = patterns_of(a, b);
    buffer<std::uint64_t, Space> lengths(ctx, rows_ + 1);
    detail::clear_bytes(ctx, whole(lengths));
    if (!has_terms()) return lengths;
    if (!try_with_bitmap(ctx, {factors, lengths.data(), nullptr, nullptr}))
      count_columns(ctx, factors, lengths);
    detail::exclusive_scan(ctx, Space{}, whole(lengths));
    return lengths;
  }

  template <class A, class B>
  result_pattern<Index, Space> find_pattern(const context& ctx, std::string_view call, const A& a,
                                            const B& b, buffer<std::uint64_t, Space> offsets) {
    const factor_patterns<key> factors = patterns_of(a, b);
    auto pattern = result_pattern<Index, Space>::of_sums(
        ctx, call, "the number of entries in the product", b.num_cols, offsets);
    const csr_keys<key> result = detail::keys_of(pattern.offsets.data(), pattern.columns.data());
    auto* const columns = reinterpret_cast<key*>(pattern.columns.data());
    sort_rows(ctx, result);
    if (!has_terms() || try_with_bitmap(ctx, {factors, nullptr, result.offsets, columns}))
      return pattern;
    for (const auto& [rows, capacity] : tiers_) {
      run_tier(ctx, rows.data(), rows.size(), capacity,
               collect_columns<key>{factors, nullptr, result.offsets, columns});
    }
    if (has_long_rows()) list_long_rows(ctx, factors, long_).write_columns(result.offsets, columns);
    return pattern;
  }

  // Groups the rows of a given pattern for `add_terms`. Waits.
  void sort_rows(const context& ctx, const csr_keys<key>& result) {
    const auto rows_with = [&](std::uint64_t least, std::uint64_t most) {
      return detail::select(ctx, Space{}, rows_, has_length_in<key>{result, least, most});
    };
    std::size_t left = rows_;
    std::uint32_t capacity = row_tier::least_capacity;
    for (std::uint64_t least = 0; left != 0 && capacity <= limits_.row_capacity;
         capacity *= row_tier::growth) {
      auto rows = rows_with(least, capacity);
      left -= rows.size();
      least = capacity + 1;
      if (rows.size() != 0) tiers_.push_back({std::move(rows), capacity});
    }
    if (left != 0) long_ = rows_with(limits_.row_capacity + 1, UINT64_MAX);
  }

  // Spends up to `most_bytes`, or none, on speeding up `add_terms<true>`. Needs the pattern that
  // `find_pattern` gave. If it throws, nothing has changed. Waits.
  template <class A, class B>
  void place_terms(const context& ctx, const A& a, const B& b, const csr_keys<key>& result,
                   std::size_t most_bytes) {
    const factor_patterns<key> factors = patterns_of(a, b);
    if (!has_terms()) return;
    auto first_terms = running_sums<Space>(ctx, rows_, terms_of_short_row<key>{factors, result});
    const std::size_t terms = detail::element_at(ctx, whole(first_terms), rows_);
    if (terms == 0 || terms > most_bytes) return;
    buffer<std::uint8_t, Space> places(ctx, terms + 1);
    for (const auto& [rows, capacity] : tiers_) {
      if (capacity > term_places::most_capacity) break;
      run_tier(ctx, rows.data(), rows.size(), capacity,
               record_places<key>{factors, result, {first_terms.data(), places.data()}});
    }
    first_terms_ = std::move(first_terms);
    places_ = std::move(places);
  }

  // Calls ring.finish for each entry of the result. Only long rows make it wait or allocate.
  template <bool MayHavePlaces = false, class A, class B, class Ring>
  void add_terms(const context& ctx, const A& a, const B& b, const csr_keys<key>& result,
                 const Ring& ring) const {
    const factor_patterns<key> factors = patterns_of(a, b);
    if (has_long_rows()) {
      list_long_rows(ctx, factors, long_)
          .add_terms(result, a.values.raw_data(), b.values.raw_data(), ring);
    }
    using a_value = typename A::value_type;
    using b_value = typename B::value_type;
    const detail::add_terms<key, a_value, b_value, Ring> work{factors, result, a.values.raw_data(),
                                                              b.values.raw_data(), ring};
    for (const auto& [rows, capacity] : tiers_) {
      if constexpr (MayHavePlaces) {
        if (places_.size() != 0 && capacity <= term_places::most_capacity) {
          run_tier(ctx, rows.data(), rows.size(), capacity,
                   add_placed_terms<key, a_value, b_value, Ring>{
                       work, {first_terms_.data(), places_.data()}});
          continue;
        }
      }
      run_tier(ctx, rows.data(), rows.size(), capacity, work);
    }
  }

  [[nodiscard]] std::size_t terms() const { return terms_; }
  [[nodiscard]] bool has_terms() const { return terms_ != 0; }
  [[nodiscard]] bool has_long_rows() const { return long_.size() != 0; }

  [[nodiscard]] std::size_t bytes() const {
    std::size_t total = bytes_of(long_, first_terms_, places_);
    for (const listed_tier& tier : tiers_) total += bytes_of(tier.rows);
    return total;
  }

  void detach() {
    for (listed_tier& tier : tiers_) tier.rows.detach();
    long_.detach();
    first_terms_.detach();
    places_.detach();
  }

 private:
  struct listed_tier {
    buffer<std::uint64_t, Space> rows;
    std::uint32_t capacity;
  };

  // As many lanes as a row of B has entries, and enough that a warp's teams fit in shared memory.
  template <class Work>
  void run_tier(const context& ctx, const std::uint64_t* rows, std::size_t count,
                std::uint32_t capacity, const Work& work) const {
    if (!has_terms()) return;
    const auto wanted = greater<std::size_t>(std::bit_ceil(b_length_), capacity / 16);
    // Two short rows to a warp share the exchanges between its lanes.
    constexpr std::uint32_t short_row = 128;
    const std::uint32_t most =
        capacity <= short_row && b_length_ <= whole_warp ? whole_warp / 2 : whole_warp;
    const auto lanes =
        static_cast<std::uint32_t>(lesser<std::size_t>(wanted, lesser(capacity / 4, most)));
    detail::for_each_team(ctx, Space{},
                          lane_tasks{count, lanes, capacity, rows, Work::workspace_bytes(capacity)},
                          work);
  }

  [[nodiscard]] long_rows<key, Space> list_long_rows(
      const context& ctx, const factor_patterns<key>& factors,
      const buffer<std::uint64_t, Space>& rows) const {
    return {ctx, factors, rows, limits_.slice_terms};
  }

  // Runs `work` on every row, if it suits. Clearing a bitmap must cost less than the terms do.
  bool try_with_bitmap(const context& ctx, const mark_columns<key>& work) const {
    if constexpr (std::same_as<Space, host_memory>) {
      if (work.factors.cols <= lesser(limits_.bitmap_columns, terms_ * mark_columns<key>::run)) {
        detail::for_each_team(ctx, Space{}, lane_tasks{rows_, 1}, work);
        return true;
      }
    }
    return false;
  }

  // Tries each row in a workspace of likely size, and retries overflows in larger.
  void count_columns(const context& ctx, const factor_patterns<key>& factors,
                     buffer<std::uint64_t, Space>& lengths) const {
    std::uint32_t capacity = row_tier::least_capacity;
    while (capacity <
           lesser<std::size_t>(limits_.row_capacity, lesser(terms_ / rows_, 4 * b_length_))) {
      capacity *= row_tier::growth;
    }
    buffer<std::uint64_t, Space> rows;  // none stands for all, at first
    std::size_t left = rows_;
    for (; left != 0 && capacity <= limits_.row_capacity; capacity *= row_tier::growth) {
      run_tier(ctx, rows.data(), left, capacity,
               collect_columns<key>{factors, lengths.data(), nullptr, nullptr});
      rows = detail::select(ctx, Space{}, rows_, has_unknown_length{lengths.data()});
      left = rows.size();
    }
    if (left != 0) list_long_rows(ctx, factors, rows).count_columns(lengths);
  }

  product_limits<Space> limits_;
  std::size_t rows_ = 0;
  std::size_t terms_ = 0;
  std::size_t b_length_ = 1;  // of the rows of B that A meets, on average
  std::vector<listed_tier> tiers_;
  buffer<std::uint64_t, Space> long_;
  buffer<std::uint64_t, Space> first_terms_;
  buffer<std::uint8_t, Space> places_;
};

}  // namespace spla::detail
