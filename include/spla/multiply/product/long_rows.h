// The rows of a sparse product that are too long for a team. Their terms are listed and sorted, a
// slice of rows at a time. One row has no more terms than B has entries, so memory stays bounded.
#pragma once

#include <spla/backend/common/product_rows.h>
#include <spla/core/exception.h>
#include <spla/formats/entry_order.h>
#include <spla/multiply/product/short_rows.h>
#include <spla/primitives/copy_elements.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

namespace spla::detail {

// Numbers the items of several lists consecutively.
struct nested_numbering {
  struct place {
    std::size_t list;
    std::size_t item;
  };

  const std::uint64_t* before;
  std::size_t lists;

  [[nodiscard]] SPLA_HOST_DEVICE place operator[](std::size_t number) const {
    const std::size_t list = count_at_most(before + 1, lists, number);
    return {list, number - before[list]};
  }
};

template <class Key>
struct length_of_listed_row {
  csr_keys<Key> matrix;
  const std::uint64_t* rows;

  SPLA_HOST_DEVICE std::uint64_t operator()(std::size_t i) const { return matrix.length(rows[i]); }
};

// The listed rows' entries of A and their terms, each numbered from 0.
template <class Key>
struct listed_terms {
  struct term {
    std::size_t list;
    std::size_t in_a;
    std::size_t in_b;
  };

  factor_patterns<Key> factors;
  const std::uint64_t* rows;
  nested_numbering entries;
  nested_numbering terms;

  // The number of an entry's terms.
  SPLA_HOST_DEVICE std::uint64_t operator()(std::size_t entry) const {
    const auto [list, item] = entries[entry];
    return factors.b.length(factors.a.columns[factors.a.offsets[rows[list]] + item]);
  }

  [[nodiscard]] SPLA_HOST_DEVICE term operator[](std::size_t number) const {
    const auto [entry, in_row] = terms[number];
    const auto [list, item] = entries[entry];
    const std::size_t in_a = factors.a.offsets[rows[list]] + item;
    return {list, in_a, factors.b.offsets[factors.a.columns[in_a]] + in_row};
  }
};

struct look_up {
  const std::uint64_t* table;
  const std::uint64_t* places;
  std::uint64_t* found;

  SPLA_HOST_DEVICE void operator()(std::size_t i) const { found[i] = table[places[i]]; }
};

// The terms of the listed rows from `first_list` up to `end_list`, sorted by row and column.
template <class Key>
struct term_slice {
  listed_terms<Key> all;
  std::size_t first_list;
  std::size_t end_list;
  std::size_t first_term;
  std::size_t count;
  int column_bits;
  std::uint64_t* keys;
  Key* order;

  [[nodiscard]] SPLA_HOST_DEVICE std::uint64_t key_of(std::size_t list, Key column) const {
    return std::uint64_t{list - first_list} << column_bits | column;
  }
  [[nodiscard]] SPLA_HOST_DEVICE std::size_t first_with(std::uint64_t key) const {
    return detail::count_below(keys, count, key);
  }

  // Lists term t, before the sort.
  SPLA_HOST_DEVICE void operator()(std::size_t t) const {
    const auto term = all[first_term + t];
    keys[t] = key_of(term.list, all.factors.b.columns[term.in_b]);
    order[t] = static_cast<Key>(t);
  }
};

struct starts_run {
  const std::uint64_t* keys;

  SPLA_HOST_DEVICE bool operator()(std::size_t t) const { return t == 0 || keys[t] != keys[t - 1]; }
};

// Each run of equal keys is an entry of the product.
template <class Key>
struct term_runs {
  term_slice<Key> slice;
  const std::uint64_t* starts;
  std::size_t count;

  [[nodiscard]] SPLA_HOST_DEVICE std::size_t first_of(std::size_t list) const {
    if (list == slice.end_list) return count;
    const std::size_t term = slice.first_with(slice.key_of(list, 0));
    return detail::count_below(starts, count, term);
  }
};

template <class Key>
struct count_runs {
  term_runs<Key> runs;
  std::uint64_t* lengths;

  SPLA_HOST_DEVICE void operator()(std::size_t i) const {
    const std::size_t list = runs.slice.first_list + i;
    lengths[runs.slice.all.rows[list]] = runs.first_of(list + 1) - runs.first_of(list);
  }
};

template <class Key>
struct write_run_column {
  term_runs<Key> runs;
  const Key* offsets;
  Key* columns;

  SPLA_HOST_DEVICE void operator()(std::size_t run) const {
    const std::uint64_t key = runs.slice.keys[runs.starts[run]];
    const std::size_t list = runs.slice.first_list + (key >> runs.slice.column_bits);
    columns[offsets[runs.slice.all.rows[list]] + (run - runs.first_of(list))] =
        static_cast<Key>(key - runs.slice.key_of(list, 0));
  }
};

template <class Key, class ValueA, class ValueB, class Ring>
struct compute_term {
  term_slice<Key> slice;
  const ValueA* a_values;
  const ValueB* b_values;
  Ring ring;
  typename Ring::sum_type* terms;

  SPLA_HOST_DEVICE void operator()(std::size_t t) const {
    const auto term = slice.all[slice.first_term + t];
    terms[t] = ring.term(detail::read(a_values[term.in_a]), detail::read(b_values[term.in_b]));
  }
};

template <class Key, class Ring>
struct add_run {
  term_slice<Key> slice;
  csr_keys<Key> result;
  nested_numbering entries;  // of the result, in the listed rows
  const typename Ring::sum_type* terms;
  Ring ring;

  SPLA_HOST_DEVICE void operator()(std::size_t i) const {
    const auto [list, item] = entries[entries.before[slice.first_list] + i];
    const std::size_t entry = result.offsets[slice.all.rows[list]] + item;
    const std::uint64_t key = slice.key_of(list, result.columns[entry]);
    auto sum = ring.zero();
    for (std::size_t t = slice.first_with(key); t < slice.count && slice.keys[t] == key; ++t) {
      sum = ring.add(sum, terms[slice.order[t]]);
    }
    ring.finish(entry, sum);
  }
};

// Every member waits.
template <class Key, class Space>
class long_rows {
 public:
  long_rows(const context& ctx, const factor_patterns<Key>& factors,
            const buffer<std::uint64_t, Space>& rows, std::size_t slice_terms)
      : ctx_(ctx), all_{factors, rows.data(), {}, {}}, slice_terms_(slice_terms) {
    entries_before_ =
        running_sums<Space>(ctx, rows.size(), length_of_listed_row<Key>{factors.a, rows.data()});
    all_.entries = {entries_before_.data(), rows.size()};
    const std::size_t entries = detail::element_at(ctx, whole(entries_before_), rows.size());
    terms_before_ = running_sums<Space>(ctx, entries, all_);
    all_.terms = {terms_before_.data(), entries};
    const buffer<std::uint64_t, Space> by_row(ctx, rows.size() + 1);
    detail::for_each(ctx, Space{}, by_row.size(),
                     look_up{terms_before_.data(), entries_before_.data(), by_row.data()});
    terms_before_row_ = detail::download(ctx, by_row);
  }

  void count_columns(const buffer<std::uint64_t, Space>& lengths) {
    for_each_slice_of_runs([&](const term_runs<Key>& runs) {
      detail::for_each(ctx_, Space{}, runs.slice.end_list - runs.slice.first_list,
                       count_runs<Key>{runs, lengths.data()});
    });
  }

  void write_columns(const Key* offsets, Key* columns) {
    for_each_slice_of_runs([&](const term_runs<Key>& runs) {
      detail::for_each(ctx_, Space{}, runs.count, write_run_column<Key>{runs, offsets, columns});
    });
  }

  template <class ValueA, class ValueB, class Ring>
  void add_terms(const csr_keys<Key>& result, const ValueA* a_values, const ValueB* b_values,
                 const Ring& ring) {
    const std::size_t lists = all_.entries.lists;
    const auto before =
        running_sums<Space>(ctx_, lists, length_of_listed_row<Key>{result, all_.rows});
    const auto known_before = detail::download(ctx_, before);
    for_each_slice([&](const term_slice<Key>& slice) {
      const buffer<typename Ring::sum_type, Space> terms(ctx_, slice.count);
      detail::for_each(
          ctx_, Space{}, slice.count,
          compute_term<Key, ValueA, ValueB, Ring>{slice, a_values, b_values, ring, terms.data()});
      detail::for_each(
          ctx_, Space{}, known_before[slice.end_list] - known_before[slice.first_list],
          add_run<Key, Ring>{slice, result, {before.data(), lists}, terms.data(), ring});
    });
  }

 private:
  template <class Work>
  void take_slice(std::size_t first, std::size_t end, const Work& work) const {
    const std::size_t count = terms_before_row_[end] - terms_before_row_[first];
    buffer<std::uint64_t, Space> keys(ctx_, count);
    buffer<Key, Space> order(ctx_, count);
    term_slice<Key> slice{all_,        first,
                          end,         terms_before_row_[first],
                          count,       bits_below(all_.factors.cols),
                          keys.data(), order.data()};
    detail::for_each(ctx_, Space{}, count, slice);
    detail::sort_pairs(ctx_, keys, order, slice.column_bits + bits_below(end - first));
    slice.keys = keys.data();
    slice.order = order.data();
    work(slice);
  }

  // Slices shrink where memory is short. `work` must allocate before it writes.
  template <class Work>
  void for_each_slice(const Work& work) {
    const std::vector<std::uint64_t>& before = terms_before_row_;
    const std::size_t most_rows = std::size_t{1} << (63 - bits_below(all_.factors.cols));
    for (std::size_t first = 0; first + 1 < before.size();) {
      const std::size_t fitting =
          count_at_most(before.data() + 1, before.size() - 1, before[first] + slice_terms_);
      const std::size_t end = std::clamp(fitting, first + 1, first + most_rows);
      if (end == first + 1) {
        take_slice(first, end, work);
      } else if (!fits_in_memory([&] { take_slice(first, end, work); })) {
        slice_terms_ = (before[end] - before[first]) / 2;
        if (slice_terms_ != 0) continue;
        take_slice(first, end, work);
      }
      first = end;
    }
  }

  template <class Work>
  void for_each_slice_of_runs(const Work& work) {
    for_each_slice([&](const term_slice<Key>& slice) {
      const auto starts = detail::select(ctx_, Space{}, slice.count, starts_run{slice.keys});
      work(term_runs<Key>{slice, starts.data(), starts.size()});
    });
  }

  context ctx_;
  listed_terms<Key> all_;
  std::size_t slice_terms_;
  buffer<std::uint64_t, Space> entries_before_;
  buffer<std::uint64_t, Space> terms_before_;
  std::vector<std::uint64_t> terms_before_row_;
};

}  // namespace spla::detail
