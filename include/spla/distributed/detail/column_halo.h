// The other ranks' columns in a rank's rows. formats/no_halo.h says what each member is for; here
// all that involve other ranks are collective.
#pragma once

#include <spla/distributed/detail/halo.h>
#include <spla/formats/no_halo.h>

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <utility>
#include <vector>

namespace spla::detail {

template <class Index, class T, class Space>
struct spread_view;

template <class Index, class T, class Space>
struct spread_csr;

struct number_of_column {
  std::size_t first;
  std::size_t own;
  const std::uint64_t* of_halo;

  SPLA_HOST_DEVICE std::size_t operator()(std::size_t column) const {
    return column < own ? first + column : of_halo[column - own];
  }
};

struct greatest_number {
  double value;

  greatest_number operator+(greatest_number other) const { return {greater(value, other.value)}; }
};

// Copies share one exchange.
template <class Index, class Space>
class column_halo {
  using partition = distributed::partition;

 public:
  static constexpr bool is_spread = true;
  static constexpr const char* call = "distributed";

  template <class, class T, class>
  using view = spread_view<Index, T, Space>;
  template <class, class T, class>
  using csr = spread_csr<Index, T, Space>;
  template <class>
  using number = std::uint64_t;

  column_halo() = default;

  // `used` may be in any order, and may have repeats and the rank's own columns.
  column_halo(const partition& rows, const partition& columns, std::vector<std::uint64_t> used)
      : state_(std::make_shared<state>()) {
    const std::size_t first = columns.first();
    const std::size_t own = columns.local_size();
    std::erase_if(used, [&](std::uint64_t column) { return column - first < own; });
    std::ranges::sort(used);
    used.erase(std::ranges::unique(used).begin(), used.end());
    require_index_fits<Index>(call, "the number of columns that a rank uses", own + used.size());
    state_->rows = rows;
    state_->columns = columns;
    state_->numbers = std::move(used);
  }

  [[nodiscard]] const partition& rows() const { return state_->rows; }
  [[nodiscard]] const partition& columns() const { return state_->columns; }
  [[nodiscard]] rank_group& group() const { return group_of(call, rows()); }

  // In the whole matrix, ascending.
  [[nodiscard]] const std::vector<std::uint64_t>& numbers() const { return state_->numbers; }

  [[nodiscard]] std::size_t size() const { return state_ ? numbers().size() : 0; }
  [[nodiscard]] std::size_t first_row() const { return rows().first(); }

  [[nodiscard]] bool is_on_one_rank() const {
    return rows().size() == 0 || rows().local_size(rows().owner(0)) == rows().size();
  }

  // `numbering` for the host.
  [[nodiscard]] number_of_column whole_numbers() const {
    return {columns().first(), columns().local_size(), numbers().data()};
  }

  [[nodiscard]] number_of_column numbering(const context& ctx) const {
    if (state_->in_space.size() != size()) {
      state_->in_space = detail::upload<Space>(ctx, numbers());
      state_->in_space.detach();
    }
    return {columns().first(), columns().local_size(), state_->in_space.data()};
  }

  // The inverse of that, on the host. Nothing for a column that is not here.
  [[nodiscard]] std::optional<std::size_t> place_of(std::uint64_t column) const {
    const std::size_t own = columns().local_size();
    if (column - columns().first() < own) return column - columns().first();
    const auto found = std::ranges::lower_bound(numbers(), column);
    if (found == numbers().end() || *found != column) return {};
    return own + static_cast<std::size_t>(found - numbers().begin());
  }

  template <class T>
  [[nodiscard]] T total(T own) const {
    if constexpr (std::is_arithmetic_v<T>) {
      auto sum = static_cast<double>(own);
      group().add_up(std::as_writable_bytes(std::span(&sum, 1)));
      return static_cast<T>(sum);
    } else {
      group().agree();
      return group().combine(own);
    }
  }
  [[nodiscard]] double greatest(double own) const { return total(greatest_number{own}).value; }
  [[nodiscard]] bool any(bool holds) const { return group().any(holds); }

  template <class View>
  void add_up(const context& ctx, const View& sums) const {
    using bytes = array_view<std::byte, typename View::memory_space>;
    const bytes own(reinterpret_cast<std::byte*>(sums.raw_data()),
                    sums.size() * sizeof(typename View::value_type));
    const auto fetched = detail::clone_as<std::byte, host_memory>(ctx, call, own);
    if (own.size() > rank_group::short_sum * sizeof(double)) group().agree();
    group().add_up({fetched.data(), fetched.size()});
    detail::copy_elements(ctx, call, input_of(call, whole(fetched)), own);
  }

  template <class U>
  void fill(const context& ctx, const buffer<U, Space>& elements) const {
    if (!state_->exchange)
      state_->exchange = std::make_unique<halo<Index, Space>>(ctx, call, columns(), numbers());
    group().together([&] { state_->exchange->reserve(ctx, greater(sizeof(U), sizeof(double))); });
    state_->exchange->exchange(
        ctx, elements.data(), [] {},
        [&](const U* arrived) {
          detail::copy_elements(ctx, call, array_view<const U, Space>(arrived, size()),
                                whole(elements).subarray(columns().local_size(), size()));
        });
  }

  template <class U>
  [[nodiscard]] buffer<U, Space> extend(const context& ctx, const buffer<U, Space>& own) const {
    buffer<U, Space> all(ctx, own.size() + size());
    detail::copy_elements(ctx, call, input_of(call, whole(own)),
                          whole(all).subarray(0, own.size()));
    fill(ctx, all);
    return all;
  }

  template <class T>
  [[nodiscard]] spread_csr<Index, T, Space> attach(owned_csr<Index, T, Space> own) const {
    return {std::move(own), *this};
  }

  template <class Work>
  void together(const Work& work) const {
    group().together(work);
  }

  friend bool operator==(const column_halo& a, const column_halo& b) {
    return a.state_ == b.state_;
  }

 private:
  struct state {
    partition rows;
    partition columns;
    std::vector<std::uint64_t> numbers;
    buffer<std::uint64_t, Space> in_space;  // these two are made when first needed
    std::unique_ptr<halo<Index, Space>> exchange;
  };

  std::shared_ptr<state> state_;
};

template <class Index, class T, class Space>
struct spread_view : const_csr_view<Index, T, Space> {
  column_halo<Index, Space> halo;
};

template <class Index, class T, class Space>
struct spread_csr : owned_csr<Index, T, Space> {
  column_halo<Index, Space> halo;

  [[nodiscard]] spread_view<Index, T, Space> view() const {
    return {owned_csr<Index, T, Space>::view(), halo};
  }
};

}  // namespace spla::detail
