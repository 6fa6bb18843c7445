// Lays an entry list out in each padded format with no spla algorithm, keeping its order and
// duplicates. Slots that must be ignored hold NaN.
#pragma once

#include <spla/bsr_matrix.h>
#include <spla/dia_matrix.h>
#include <spla/ell_matrix.h>
#include <spla/hyb_matrix.h>

#include <limits>
#include <utility>

#include "reference.h"

namespace test {

template <class T>
T junk() {
  return T(std::numeric_limits<typename spla::norm_type<T>::type>::quiet_NaN());
}

// Sorted and unique.
template <class T>
entry_list<T> merged(const entry_list<T>& list) {
  entry_list<T> result{list.rows, list.cols, {}};
  for (const auto& [at, value] : summed(list))
    result.entries.push_back({at.first, at.second, value});
  return result;
}

// What DIA holds of a list.
template <class T>
entry_list<T> without_zeros(entry_list<T> list) {
  std::erase_if(list.entries, [](const entry<T>& e) { return e.value == T(); });
  return list;
}

// What BSR holds of a list.
template <class T>
entry_list<T> with_whole_blocks(const entry_list<T>& list, spla::block_shape block) {
  const auto height = static_cast<int>(block.rows);
  const auto width = static_cast<int>(block.cols);
  entry_list<T> result = list;
  for (const auto& e : list.entries) {
    for (int k = 0; k < height * width; ++k) {
      result.entries.push_back(
          {e.row / height * height + k / width, e.column / width * width + k % width, T()});
    }
  }
  return merged(result);
}

// Rows and columns are multiples of 6, so that every block shape up to 3 x 3 divides them.
template <class T>
entry_list<T> random_list(std::mt19937& random) {
  const int cols = 6 * below(random, 8);
  std::vector<int> lengths(std::size_t{6} * below(random, 12));
  const int longest = cols == 0 ? 0 : below(random, 20);
  for (int& length : lengths) length = below(random, longest + 1);
  return with_row_lengths<T>(random, lengths, cols).shuffled(random);
}

// Every other row has its padding first.
template <class Index = int, class T>
spla::ell_matrix<Index, T, space> as_ell(const entry_list<T>& list) {
  std::vector<std::size_t> lengths(list.rows);
  std::size_t width = 0;
  for (const auto& e : list.entries) width = std::max(width, ++lengths[e.row]);
  spla::ell_matrix<Index, T, spla::host_memory> A(list.rows, list.cols, list.entries.size(), width);
  std::ranges::fill(A.values.values, junk<T>());
  for (std::size_t i = 0; i < list.rows; ++i) lengths[i] = i % 2 == 0 ? 0 : width - lengths[i];
  for (const auto& e : list.entries) {
    A.column_indices(e.row, lengths[e.row]) = e.column;
    A.values(e.row, lengths[e.row]++) = e.value;
  }
  return A;
}

template <class Index = int, class T>
spla::hyb_matrix<Index, T, space> as_hyb(const entry_list<T>& list) {
  entry_list<T> first{list.rows, list.cols, {}};
  entry_list<T> rest = first;
  std::vector<int> lengths(list.rows);
  for (const auto& e : list.entries) (++lengths[e.row] <= 3 ? first : rest).entries.push_back(e);
  const auto ell = as_ell<Index>(first);
  const auto coo = rest.template coo<Index>();
  return spla::make_hyb_matrix_view(ell, coo);
}

// Numbers (key, n) for the n-th time that a place is listed, in ascending order.
template <class T, class Key>
auto layers(const entry_list<T>& list, const Key& key_of) {
  std::map<std::pair<std::pair<int, int>, int>, std::vector<entry<T>>> groups;
  entry_map<int> seen;
  for (const auto& e : list.entries) groups[{key_of(e), seen[{e.row, e.column}]++}].push_back(e);
  return groups;
}

// A duplicate gets a diagonal of its own.
template <class Index = int, class T>
spla::dia_matrix<Index, T, space> as_dia(const entry_list<T>& list) {
  const auto diagonals = layers(list, [](const auto& e) { return std::pair(e.column - e.row, 0); });
  spla::dia_matrix<Index, T, spla::host_memory> A(list.rows, list.cols, list.entries.size(),
                                                  diagonals.size());
  std::size_t d = 0;
  for (const auto& [key, entries] : diagonals) {
    A.diagonal_offsets[d] = key.first.first;
    for (std::size_t i = 0; i < list.rows; ++i) {
      if (i + key.first.first >= list.cols) A.values(i, d) = junk<T>();
    }
    for (const auto& e : entries) A.values(e.row, d) = e.value;
    ++d;
  }
  return A;
}

// A duplicate gets a block of its own.
template <class Index = int, class T>
spla::bsr_matrix<Index, T, space> as_bsr(const entry_list<T>& list, spla::block_shape block) {
  const auto blocks = layers(list, [&](const auto& e) {
    return std::pair<int, int>(e.row / block.rows, e.column / block.cols);
  });
  spla::bsr_matrix<Index, T, spla::host_memory> A(list.rows, list.cols, blocks.size(), block);
  std::size_t k = 0;
  for (const auto& [key, entries] : blocks) {
    ++A.row_offsets[key.first.first + 1];
    A.column_indices[k] = key.first.second;
    for (const auto& e : entries) {
      A.values[(k * block.rows + e.row % block.rows) * block.cols + e.column % block.cols] =
          e.value;
    }
    ++k;
  }
  std::partial_sum(A.row_offsets.begin(), A.row_offsets.end(), A.row_offsets.begin());
  return A;
}

inline spla::block_shape random_block(std::mt19937& random) {
  constexpr std::size_t sides[] = {1, 2, 3, 6};
  return {sides[below(random, 4)], sides[below(random, 4)]};
}

// Calls check(matrix, entries) in each sparse format, with the entries that the format holds.
template <class T, class Check>
void in_each_format(const entry_list<T>& list, spla::block_shape block, const Check& check) {
  check(list.csr(), list);
  check(list.coo(), list);
  check(as_ell(list), list);
  check(as_hyb(list), list);
  check(as_dia(list), without_zeros(list));
  check(as_bsr(list, block), with_whole_blocks(list, block));
}

}  // namespace test
