// Counts what decides the size of a DIA, ELL or HYB matrix.
#pragma once

#include <spla/formats/verify.h>
#include <spla/primitives/copy_elements.h>
#include <spla/primitives/primitives.h>

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <string_view>

namespace spla::detail {

template <class Offset>
struct row_length {
  const Offset* offsets;

  SPLA_HOST_DEVICE std::uint64_t operator()(std::size_t row) const {
    return static_cast<std::uint64_t>(offsets[row + 1] - offsets[row]);
  }
};

template <class Offset>
struct one_if_longer {
  row_length<Offset> length;
  std::size_t limit;

  SPLA_HOST_DEVICE std::uint64_t operator()(std::size_t row) const {
    return length(row) > limit ? 1 : 0;
  }
};

struct greater_of_two {
  SPLA_HOST_DEVICE std::uint64_t operator()(std::uint64_t a, std::uint64_t b) const {
    return greater(a, b);
  }
};

// A caller's CSR offsets, contiguous and checked. Every member but `rows` waits.
template <class Offsets>
class row_lengths {
  using space = space_of<input_t<Offsets>>;
  using offset = typename input_t<Offsets>::value_type;
  static_assert(std::integral<offset>, "spla: offsets and indices must be integers");

 public:
  row_lengths(const context& ctx, std::string_view call, const Offsets& offsets)
      : ctx_(&ctx), offsets_(ctx, call, input_of(call, offsets)) {
    const auto all = offsets_.view();
    if (all.empty()) return;
    const auto entries = static_cast<std::size_t>(detail::element_at(ctx, all, rows()));
    require_no_fault(call, detail::offsets_fault(ctx, all, entries));
  }

  [[nodiscard]] std::size_t rows() const {
    return greater<std::size_t>(offsets_.view().size(), 1) - 1;
  }

  [[nodiscard]] std::size_t longest() const {
    return detail::reduce<std::uint64_t>(*ctx_, space{}, rows(),
                                         row_length<offset>{offsets_.data()}, greater_of_two{});
  }

  [[nodiscard]] std::size_t longer_than(std::size_t limit) const {
    return detail::total_of<space>(*ctx_, rows(), one_if_longer<offset>{{offsets_.data()}, limit});
  }

 private:
  const context* ctx_;
  contiguous_input<space, input_t<Offsets>> offsets_;
};

// Diagonals count from the one through the matrix's lower left corner.
template <class Coordinates>
struct number_diagonal {
  Coordinates at;
  std::uint64_t* numbers;

  SPLA_HOST_DEVICE void operator()(std::size_t k) const {
    numbers[k] = at.num_rows - 1 - static_cast<std::size_t>(at.rows[k]) +
                 static_cast<std::size_t>(at.columns[k]);
  }
};

struct one_if_new {
  const std::uint64_t* sorted;

  SPLA_HOST_DEVICE std::uint64_t operator()(std::size_t k) const {
    return k == 0 || sorted[k] != sorted[k - 1] ? 1 : 0;
  }
};

// Sorts, so that its memory is proportional to the entries and not to the shape. Waits.
template <class Space, class Coordinates>
std::size_t count_occupied_diagonals(const context& ctx, const Coordinates& at) {
  buffer<std::uint64_t, Space> numbers(ctx, at.count);
  buffer<std::uint32_t, Space> unread(ctx, at.count);  // the sort takes pairs
  detail::clear_bytes(ctx, whole(unread));
  detail::for_each(ctx, Space{}, at.count, number_diagonal<Coordinates>{at, numbers.data()});
  detail::sort_pairs(ctx, numbers, unread, bits_below(at.num_rows + at.num_cols));
  return detail::total_of<Space>(ctx, at.count, one_if_new{numbers.data()});
}

}  // namespace spla::detail
