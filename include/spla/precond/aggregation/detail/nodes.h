// Finds out whether a matrix has several unknowns at each node, and which unknown each row is.
#pragma once

#include <spla/precond/aggregation/detail/tentative.h>

#include <cstddef>
#include <cstdint>

namespace spla::detail {

inline constexpr std::uint32_t most_node_unknowns = 6;

template <class Slots, class Numbering>
SPLA_HOST_DEVICE std::uint64_t row_pattern_hash(const Slots& A, const Numbering& number,
                                                std::size_t row) {
  std::uint64_t hash = 0;
  for (std::size_t k = A.row_start(row); k < A.row_end(row); ++k)
    hash += split_mix(3, number(A.column(k)));
  return hash;
}

template <class Slots, class Numbering>
struct hash_row_pattern {
  Slots A;
  Numbering number;
  std::uint64_t* hashes;

  SPLA_HOST_DEVICE void operator()(std::size_t row) const {
    hashes[row] = row_pattern_hash(A, number, row);
  }
};

// How many distinct columns of a row satisfy the predicate, up to one more than a node may have.
template <class Slots, class Predicate>
SPLA_HOST_DEVICE std::uint32_t count_distinct(const Slots& A, std::size_t row,
                                              const Predicate& holds) {
  std::size_t found[most_node_unknowns + 1] = {};
  std::uint32_t count = 0;
  for (std::size_t k = A.row_start(row); k < A.row_end(row) && count <= most_node_unknowns; ++k) {
    bool is_new = true;
    for (std::uint32_t i = 0; i < count; ++i) is_new = is_new && found[i] != A.column(k);
    if (is_new && holds(A.column(k))) found[count++] = A.column(k);
  }
  return count;
}

// Where nodes are joined by full blocks, a node's rows are twins: they have the same pattern.
template <class Slots, class Numbering>
struct twin_unknowns {
  Slots A;
  Numbering number;
  const std::uint64_t* hashes;
  std::uint32_t count;  // of a whole node's unknowns

  [[nodiscard]] SPLA_HOST_DEVICE std::size_t unknown(std::size_t row) const {
    const auto is_earlier_twin = [&](std::size_t other) {
      return number(other) < number(row) && hashes[other] == hashes[row];
    };
    return count_distinct(A, row, is_earlier_twin) % count;
  }
};

// Where a file has lost its zeros, the numbering may still be regular: node by node with a stride
// of 1, or unknown by unknown with a stride of the number of nodes.
template <class Numbering>
struct regular_unknowns {
  Numbering number;
  std::size_t stride;
  std::uint32_t count;

  [[nodiscard]] SPLA_HOST_DEVICE std::size_t unknown(std::size_t row) const {
    return number(row) / stride % count;
  }
};

// How many of some sampled rows speak for each number of unknowns.
struct node_votes {
  std::uint32_t twins[most_node_unknowns + 1];
  std::uint32_t by_node[most_node_unknowns + 1];
  std::uint32_t by_unknown[most_node_unknowns + 1];

  SPLA_HOST_DEVICE node_votes operator+(node_votes other) const {
    for (std::uint32_t count = 0; count <= most_node_unknowns; ++count) {
      other.twins[count] += twins[count];
      other.by_node[count] += by_node[count];
      other.by_unknown[count] += by_unknown[count];
    }
    return other;
  }
};

template <class Index, class T, class Numbering>
struct vote_on_row {
  static constexpr std::size_t samples = 256;
  static constexpr std::size_t longest_row = 512;

  csr_slots<Index, Index, T> A;
  Numbering number;
  std::size_t first_row;
  std::size_t all_rows;

  // A shift of any one unknown leaves the row at rest, yet other unknowns weigh in it.
  [[nodiscard]] SPLA_HOST_DEVICE bool suits(std::size_t row,
                                            regular_unknowns<Numbering> guess) const {
    T totals[most_node_unknowns] = {};
    double all = 0;
    double others = 0;
    for (std::size_t k = A.row_start(row); k < A.row_end(row); ++k) {
      const std::size_t unknown = guess.unknown(A.column(k));
      totals[unknown] += A.values[k];
      all += spla::abs(A.values[k]);
      others += unknown != guess.unknown(row) ? spla::abs(A.values[k]) : 0;
    }
    double left = 0;
    for (const T& total : totals) left += spla::abs(total);
    return 20 * others > all && 100 * left < others;
  }

  SPLA_HOST_DEVICE node_votes operator()(std::size_t sample) const {
    const std::size_t row = split_mix(4, sample) % all_rows - first_row;
    node_votes votes{};
    if (row >= A.rows) return votes;  // it is another rank's
    const std::size_t length = A.row_end(row) - A.row_start(row);
    if (length > longest_row) return votes;
    const std::uint64_t own = row_pattern_hash(A, number, row);
    const std::uint32_t twins = count_distinct(A, row, [&](std::size_t other) {
      return other < A.rows && A.row_end(other) - A.row_start(other) == length &&
             row_pattern_hash(A, number, other) == own;
    });
    if (twins <= most_node_unknowns && twins < length) votes.twins[twins] = 1;
    for (std::uint32_t count = 2; count <= most_node_unknowns; ++count) {
      if (all_rows % count != 0) continue;
      votes.by_node[count] = suits(row, {number, 1, count}) ? 1 : 0;
      votes.by_unknown[count] = suits(row, {number, all_rows / count, count}) ? 1 : 0;
    }
    return votes;
  }
};

template <class Unknowns, class T>
struct write_unit_shifts {
  Unknowns unknowns;
  T* vectors;

  SPLA_HOST_DEVICE void operator()(std::size_t row) const {
    const std::size_t own = unknowns.unknown(row);
    for (std::size_t j = 0; j < unknowns.count; ++j)
      vectors[row * unknowns.count + j] = T(j == own ? 1 : 0);
  }
};

// One near-null vector for each unknown of a node, which is 1 at that unknown of every node. Their
// span includes the vector of ones, so a scalar problem that looks like this is still served.
// Waits.
template <class Index, class T, class Space, class Halo>
near_null_vectors<T, Space> guess_near_null(const context& ctx,
                                            const const_csr_view<Index, T, Space>& A,
                                            const Halo& halo) {
  using slots = csr_slots<Index, Index, T>;
  using numbering = decltype(halo.numbering(ctx));
  using vote = vote_on_row<Index, T, numbering>;
  using regular = regular_unknowns<numbering>;
  const numbering number = halo.numbering(ctx);
  const std::size_t rows = halo.total(A.num_rows);
  const auto shifts = [&]<class Unknowns>(const Unknowns& unknowns) {
    near_null_vectors<T, Space> vectors{{ctx, A.num_rows * unknowns.count}, unknowns.count};
    detail::for_each(ctx, Space{}, A.num_rows,
                     write_unit_shifts<Unknowns, T>{unknowns, vectors.elements.data()});
    return vectors;
  };
  const auto votes = halo.total(
      detail::reduce<node_votes>(ctx, Space{}, vote::samples,
                                 vote{slots_of(A), number, halo.first_row(), rows}, sum_of_two{}));
  const auto wins = [](std::uint32_t count) { return 2 * count > vote::samples; };
  for (std::uint32_t count = most_node_unknowns; count > 1; --count) {
    if (!wins(votes.twins[count])) continue;
    const buffer<std::uint64_t, Space> hashes(ctx, A.num_cols);
    detail::for_each(ctx, Space{}, A.num_rows,
                     hash_row_pattern<slots, numbering>{slots_of(A), number, hashes.data()});
    halo.fill(ctx, hashes);
    return shifts(twin_unknowns<slots, numbering>{slots_of(A), number, hashes.data(), count});
  }
  for (std::uint32_t count = most_node_unknowns; count > 1; --count) {
    if (wins(votes.by_node[count])) return shifts(regular{number, 1, count});
    if (wins(votes.by_unknown[count])) return shifts(regular{number, rows / count, count});
  }
  return {};
}

}  // namespace spla::detail
