// Builds a pattern in which each row has the few columns that weigh most.
#pragma once

#include <spla/formats/owned_csr.h>
#include <spla/primitives/primitives.h>

#include <cstddef>
#include <cstdint>
#include <string_view>

namespace spla::detail {

// The total weight of each column that one row meets. Once it is full, a new column replaces the
// lightest if it is heavier.
template <class Index>
class column_weights {
 public:
  SPLA_HOST_DEVICE void add(std::size_t column, float weight) {
    std::uint32_t at = 0;
    while (at < count_ && columns_[at] != static_cast<Index>(column)) ++at;
    if (at < count_) {
      weights_[at] += weight;
      return;
    }
    if (count_ == capacity) {
      at = lightest();
      if (weight <= weights_[at]) return;
    } else {
      ++count_;
    }
    columns_[at] = static_cast<Index>(column);
    weights_[at] = weight;
  }

  // Keeps at most `most` columns, and none below `fraction` of the heaviest.
  SPLA_HOST_DEVICE void keep(std::uint32_t most, float fraction) {
    float heaviest = 0;
    for (std::uint32_t i = 0; i < count_; ++i) heaviest = greater(heaviest, weights_[i]);
    for (std::uint32_t i = count_; i-- > 0;) {
      if (weights_[i] < fraction * heaviest) remove(i);
    }
    while (count_ > most) remove(lightest());
  }

  // Writes the columns in rising order, and returns their number.
  SPLA_HOST_DEVICE std::uint32_t write(Index* to) const {
    for (std::uint32_t i = 0; i < count_; ++i) {
      std::uint32_t before = 0;
      for (std::uint32_t j = 0; j < count_; ++j) before += columns_[j] < columns_[i] ? 1 : 0;
      to[before] = columns_[i];
    }
    return count_;
  }

 private:
  static constexpr std::uint32_t capacity = 32;

  [[nodiscard]] SPLA_HOST_DEVICE std::uint32_t lightest() const {
    std::uint32_t at = 0;
    for (std::uint32_t i = 1; i < count_; ++i) at = weights_[i] < weights_[at] ? i : at;
    return at;
  }

  SPLA_HOST_DEVICE void remove(std::uint32_t at) {
    --count_;
    columns_[at] = columns_[count_];
    weights_[at] = weights_[count_];
  }

  Index columns_[capacity] = {};
  float weights_[capacity] = {};
  std::uint32_t count_ = 0;
};

template <class Index, class Rule>
struct list_heaviest {
  Rule rule;
  Index* padded;

  SPLA_HOST_DEVICE std::uint64_t operator()(std::size_t row) const {
    column_weights<Index> weights;
    rule.choose(row, weights);
    return weights.write(padded + row * Rule::longest_row);
  }
};

template <class Index>
struct close_up_rows {
  const Index* padded;
  std::size_t width;
  const std::uint64_t* offsets;
  Index* columns;

  SPLA_HOST_DEVICE void operator()(std::size_t row) const {
    for (std::size_t k = offsets[row]; k < offsets[row + 1]; ++k)
      columns[k] = padded[row * width + k - offsets[row]];
  }
};

// rule.choose(row, weights) leaves at most Rule::longest_row columns. The values are not set.
// Waits.
template <class Index, class T, class Space, class Rule>
owned_csr<Index, T, Space> heaviest_columns(const context& ctx, std::string_view call,
                                            std::size_t rows, std::size_t cols, const Rule& rule) {
  const buffer<Index, Space> padded(ctx, rows * Rule::longest_row);
  const auto offsets =
      running_sums<Space>(ctx, rows, list_heaviest<Index, Rule>{rule, padded.data()});
  auto result = owned_csr<Index, T, Space>::with_offsets(ctx, call, cols, offsets);
  detail::for_each(ctx, Space{}, rows,
                   close_up_rows<Index>{padded.data(), Rule::longest_row, offsets.data(),
                                        result.columns.data()});
  return result;
}

}  // namespace spla::detail
