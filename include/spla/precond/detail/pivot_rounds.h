// Incomplete elimination in the matrix's memory space. Each round takes many pivots that do not
// touch each other, and one sparse product gives the matrix that is left.
#pragma once

#include <spla/algebra/kept_entries.h>
#include <spla/backend/common/shared_words.h>
#include <spla/dense/detail/scaling.h>
#include <spla/graph/detail/adjacency.h>
#include <spla/graph/detail/sort_vertices.h>
#include <spla/precond/detail/flagged_entries.h>
#include <spla/precond/detail/threshold_factors.h>
#include <spla/precond/multigrid/galerkin.h>

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <utility>
#include <vector>

namespace spla::detail {

// Rounds are taken while more entries than this are left. One thread eliminates fewer more quickly.
struct round_tuning {
  std::size_t least_entries;

  // In the time of a round on so many entries, one thread forms this many products.
  [[nodiscard]] std::size_t price(std::size_t entries) const {
    return 2 * least_entries + entries / 16;
  }
};

constexpr round_tuning rounds_for(host_memory /*space*/) { return {SIZE_MAX}; }
constexpr round_tuning rounds_for(device_memory /*space*/) { return {1U << 17U}; }

// What the passes of one round share. A claim is a row's priority, or 0 for none.
template <class Index, class T>
struct round_arrays {
  csr_slots<Index, Index, T> S;  // the rows that are left, with A's column numbers
  const node_id* rows;           // their numbers in A
  const node_id* matched;        // the column of each row of A
  Index* proposed;               // the entry that each row wants as its pivot
  std::uint64_t* claims;         // of each row
  std::uint64_t* best_wanting;   // for each column
  std::uint64_t* best_touching;

  // A claim ends with its row's number.
  [[nodiscard]] SPLA_HOST_DEVICE std::size_t wanting_row(std::size_t column) const {
    return static_cast<std::uint32_t>(best_wanting[column]);
  }
};

template <class Index>
struct count_in_column {
  const Index* columns;
  std::uint64_t* lengths;

  SPLA_HOST_DEVICE void operator()(std::size_t k) const {
    static_cast<void>(shared_word(lengths[columns[k]]).add(1));
  }
};

// By Markowitz's rule, pivots that can make little fill come first. Chance decides among those that
// are about as good.
template <class Index, class T>
struct propose_pivot : round_arrays<Index, T> {
  const std::uint64_t* column_lengths;
  std::uint64_t seed;

  SPLA_HOST_DEVICE void operator()(std::size_t row) const {
    const auto& A = this->S;
    real_t<T> largest = 0;
    real_t<T> of_matched = 0;
    std::size_t best = 0;
    std::size_t own = 0;
    for (std::size_t k = A.row_start(row); k < A.row_end(row); ++k) {
      const real_t<T> size = spla::abs(A.values[k]);
      if (size > largest) best = k;
      largest = greater(largest, size);
      if (A.column(k) != static_cast<std::size_t>(this->matched[this->rows[row]])) continue;
      own = k;
      of_matched = size;
    }
    this->claims[row] = 0;
    if (largest < vanishing_pivot<T>) return;
    if (of_matched >= least_pivot_share * largest) best = own;
    const auto fill =
        static_cast<double>((A.row_end(row) - A.row_start(row)) * column_lengths[A.column(best)]);
    const std::uint64_t grade = 255 - exponent_of(fill * fill * fill * fill);
    const std::uint64_t claim = grade << 56U | split_mix(seed, row) >> 40U << 32U | row;
    this->claims[row] = claim;
    this->proposed[row] = static_cast<Index>(best);
    shared_word(this->best_wanting[A.column(best)]).raise_to(claim);
    for (std::size_t k = A.row_start(row); k < A.row_end(row); ++k)
      shared_word(this->best_touching[A.column(k)]).raise_to(claim);
  }
};

// A row loses to a better one that touches its pivot's column, or whose pivot's column it touches.
template <class Index, class T>
struct judge_claim : round_arrays<Index, T> {
  bool* has_won;

  SPLA_HOST_DEVICE void operator()(std::size_t row) const {
    const std::uint64_t claim = this->claims[row];
    bool wins = claim != 0 && this->best_touching[this->S.column(this->proposed[row])] == claim;
    for (std::size_t k = this->S.row_start(row); wins && k < this->S.row_end(row); ++k)
      wins = this->best_wanting[this->S.column(k)] <= claim;
    has_won[row] = wins;
  }
};

// The steps of the elimination so far.
template <class T>
struct pivot_lists {
  node_id* step_of_row;
  node_id* step_of_column;  // no_node until it is eliminated
  T* pivots;                // by column
};

template <class Index, class T>
struct record_pivot : round_arrays<Index, T> {
  const node_id* winners;
  node_id first_step;
  pivot_lists<T> steps;

  SPLA_HOST_DEVICE void operator()(std::size_t k) const {
    const Index entry = this->proposed[winners[k]];
    const std::size_t column = this->S.column(entry);
    steps.step_of_column[column] = steps.step_of_row[this->rows[winners[k]]] =
        first_step + static_cast<node_id>(k);
    steps.pivots[column] = this->S.values[entry];
  }
};

// Flags the entries that go to the factors, and those that go into the product.
template <class Index, class T>
struct sort_out_entries : round_arrays<Index, T> {
  // An entry that is left may still grow, so it is dropped only if it is this much smaller.
  static constexpr int patience = 8;

  const bool* has_won;
  pivot_lists<T> steps;
  real_t<T> drop;
  bool* is_final;
  bool* goes_on;

  SPLA_HOST_DEVICE void operator()(std::size_t row) const {
    const auto& A = this->S;
    const real_t<T> pivot = this->claims[row] != 0 ? spla::abs(A.values[this->proposed[row]]) : 0;
    const real_t<T> least = drop * lesser(real_t<T>(1), pivot) / (has_won[row] ? 1 : patience);
    for (std::size_t k = A.row_start(row); k < A.row_end(row); ++k) {
      const real_t<T> size = spla::abs(A.values[k]);
      if (steps.step_of_column[A.column(k)] == no_node) {
        goes_on[k] = size > least;
        is_final[k] = goes_on[k] && has_won[row];
      } else {
        goes_on[k] = false;
        is_final[k] = has_won[row] ||
                      size > drop * lesser(real_t<T>(1), spla::abs(steps.pivots[A.column(k)]));
      }
    }
  }
};

template <class Index, class T>
struct terms_of_loser {
  csr_slots<Index, Index, T> done;
  const node_id* losers;

  SPLA_HOST_DEVICE std::uint64_t operator()(std::size_t k) const {
    return 1 + done.row_end(losers[k]) - done.row_start(losers[k]);
  }
};

// A row of [I, -L]: the loser itself, less multiples of the winners.
template <class Index, class T>
struct write_combination : round_arrays<Index, T> {
  terms_of_loser<Index, T> from;
  const T* pivots;
  const Index* offsets;
  Index* columns;
  T* values;
  node_id* rows_left;

  SPLA_HOST_DEVICE void operator()(std::size_t loser) const {
    const node_id row = from.losers[loser];
    rows_left[loser] = this->rows[row];
    Index next = offsets[loser];
    columns[next] = static_cast<Index>(row);
    values[next++] = T(1);
    for (std::size_t k = from.done.row_start(row); k < from.done.row_end(row); ++k) {
      columns[next] = static_cast<Index>(this->wanting_row(from.done.column(k)));
      values[next++] = -from.done.values[k] / pivots[from.done.column(k)];
    }
  }
};

template <class Index, class T>
struct list_final_entries {
  csr_slots<Index, Index, T> done;
  const node_id* rows;
  Index* rows_of_entries;

  SPLA_HOST_DEVICE void operator()(std::size_t row) const {
    for (std::size_t k = done.row_start(row); k < done.row_end(row); ++k)
      rows_of_entries[k] = static_cast<Index>(rows[row]);
  }
};

template <class Index, class T, class Writer>
struct renumber_by_steps {
  entry_reader<Index, T> from;
  pivot_lists<T> steps;
  std::size_t first;
  Writer write;

  SPLA_HOST_DEVICE void operator()(std::size_t k) const {
    const node_id i = steps.step_of_row[from.row(k)];
    const node_id j = steps.step_of_column[from.column(k)];
    write(first + k, i, j, j < i ? from.value(k) / steps.pivots[from.column(k)] : from.value(k));
  }
};

// Every member waits.
template <class Index, class T, class Space>
class pivot_rounds {
  using csr = owned_csr<Index, T, Space>;

 public:
  csr left;                            // has A's column numbers
  buffer<node_id, Space> rows_left;    // in A's numbering
  buffer<node_id, Space> step_of_row;  // no_node for those that are left
  buffer<node_id, Space> step_of_column;
  std::size_t entries = 0;  // of the factors so far

  // `scaled` is as `threshold_factors` needs it.
  pivot_rounds(const context& ctx, std::string_view call, csr scaled,
               const std::vector<node_id>& matched, double drop)
      : left(std::move(scaled)),
        rows_left(ctx, left.rows),
        step_of_row(detail::upload<Space>(ctx, std::vector<node_id>(left.rows, no_node))),
        step_of_column(detail::clone_as<node_id, Space>(ctx, call, whole(step_of_row))),
        call_(call),
        drop_(static_cast<real_t<T>>(drop)),
        matched_(detail::upload<Space>(ctx, matched)),
        pivots_(ctx, left.rows) {
    detail::for_each(ctx, Space{}, left.rows, list_vertex<node_id>{rows_left.data()});
  }

  // Returns about how many products of two entries it formed.
  std::size_t take_round(const context& ctx) {
    const std::size_t count = left.rows;
    const std::size_t row_length = ceil_div(left.values.size(), count);
    const buffer<Index, Space> proposed(ctx, count);
    const buffer<std::uint64_t, Space> claims(ctx, count + 3 * left.cols);
    const buffer<bool, Space> has_won(ctx, count);
    detail::clear_bytes(ctx, whole(claims));
    const round_arrays<Index, T> all{slots_of(left.view()),
                                     rows_left.data(),
                                     matched_.data(),
                                     proposed.data(),
                                     claims.data(),
                                     claims.data() + count,
                                     claims.data() + count + left.cols};
    std::uint64_t* const column_lengths = all.best_touching + left.cols;
    detail::for_each(ctx, Space{}, left.columns.size(),
                     count_in_column<Index>{left.columns.data(), column_lengths});
    detail::for_each(ctx, Space{}, count,
                     propose_pivot<Index, T>{all, column_lengths, rounds_.size()});

    detail::for_each(ctx, Space{}, count, judge_claim<Index, T>{all, has_won.data()});
    const auto rows_that = [&](bool win) {
      return detail::select<node_id>(ctx, Space{}, count, array_holds<bool>{has_won.data(), win});
    };
    const auto winners = rows_that(true);
    const auto losers = rows_that(false);
    detail::for_each(ctx, Space{}, winners.size(),
                     record_pivot<Index, T>{all, winners.data(),
                                            static_cast<node_id>(left.cols - count), steps()});

    const buffer<bool, Space> is_final(ctx, left.values.size());
    const buffer<bool, Space> goes_on(ctx, left.values.size());
    detail::for_each(ctx, Space{}, count,
                     sort_out_entries<Index, T>{all, has_won.data(), steps(), drop_,
                                                is_final.data(), goes_on.data()});
    csr done = detail::flagged_entries<Index>(ctx, call_, left.view(), is_final);
    const terms_of_loser<Index, T> terms{slots_of(done.view()), losers.data()};
    const csr combination =
        csr::with_offsets(ctx, call_, count, running_sums<Space>(ctx, losers.size(), terms));
    buffer<node_id, Space> next_rows(ctx, losers.size());
    detail::for_each(ctx, Space{}, losers.size(),
                     write_combination<Index, T>{
                         all, terms, pivots_.data(), combination.offsets.data(),
                         combination.columns.data(), combination.values.data(), next_rows.data()});
    keep(ctx, std::move(done));
    left = detail::flagged_entries<Index>(ctx, call_, left.view(), goes_on);
    left = detail::owned_product(ctx, call_, combination.view(), left);
    rows_left = std::move(next_rows);
    return (combination.values.size() - losers.size() + winners.size()) * row_length;
  }

  // The rounds' part of L and U, by steps. Every row and column must have its step by now.
  [[nodiscard]] csr_matrix<Index, T, Space> factors(const context& ctx) && {
    require_index_fits<Index>(call_, "the number of entries in the factors", entries);
    triplets<Index, T, Space> all(ctx, pivots_.size(), pivots_.size(), entries);
    std::size_t first = 0;
    for (round_entries& own : rounds_) {
      detail::for_each(ctx, Space{}, own.rows.size(),
                       renumber_by_steps<Index, T, decltype(all.write())>{
                           {own.rows.data(), own.columns.data(), own.values.data()},
                           steps(),
                           first,
                           all.write()});
      first += std::exchange(own, {}).rows.size();
    }
    csr_matrix<Index, T, Space> LU;
    spla::convert(ctx,
                  spla::make_coo_matrix_view(all.num_rows, all.num_cols, entries, whole(all.rows),
                                             whole(all.columns), whole(all.values)),
                  LU);
    return LU;
  }

 private:
  struct round_entries {
    buffer<Index, Space> rows;
    buffer<Index, Space> columns;
    buffer<T, Space> values;
  };

  [[nodiscard]] pivot_lists<T> steps() const {
    return {step_of_row.data(), step_of_column.data(), pivots_.data()};
  }

  void keep(const context& ctx, csr done) {
    buffer<Index, Space> rows(ctx, done.values.size());
    detail::for_each(
        ctx, Space{}, done.rows,
        list_final_entries<Index, T>{slots_of(done.view()), rows_left.data(), rows.data()});
    entries += rows.size();
    rounds_.push_back({std::move(rows), std::move(done.columns), std::move(done.values)});
  }

  std::string_view call_;
  real_t<T> drop_;
  buffer<node_id, Space> matched_;
  buffer<T, Space> pivots_;
  std::vector<round_entries> rounds_;
};

}  // namespace spla::detail
