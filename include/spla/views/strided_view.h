// A view of evenly spaced elements, such as a column of a row-major matrix.
#pragma once

#include <spla/views/array_view.h>

#include <cstddef>
#include <iterator>
#include <type_traits>

namespace spla {
namespace detail {

// Over a thrust::device_ptr it is a device iterator to Thrust's algorithms.
template <class Pointer>
class strided_iterator {
 public:
  using value_type = typename std::iterator_traits<Pointer>::value_type;
  using reference = typename std::iterator_traits<Pointer>::reference;
  using iterator_category = typename std::iterator_traits<Pointer>::iterator_category;
  using pointer = Pointer;
  using difference_type = std::ptrdiff_t;

  strided_iterator() = default;
  SPLA_HOST_DEVICE strided_iterator(Pointer first, std::size_t stride, std::size_t at = 0)
      : first_(first),
        stride_(static_cast<difference_type>(stride)),
        at_(static_cast<difference_type>(at)) {}

  template <std::integral Offset>
  SPLA_HOST_DEVICE reference operator[](Offset i) const {
    return first_[(at_ + static_cast<difference_type>(i)) * stride_];
  }
  SPLA_HOST_DEVICE reference operator*() const { return (*this)[0]; }

  SPLA_HOST_DEVICE strided_iterator& operator+=(difference_type n) {
    at_ += n;
    return *this;
  }
  SPLA_HOST_DEVICE strided_iterator& operator-=(difference_type n) { return *this += -n; }
  SPLA_HOST_DEVICE strided_iterator& operator++() { return *this += 1; }
  SPLA_HOST_DEVICE strided_iterator& operator--() { return *this -= 1; }
  SPLA_HOST_DEVICE strided_iterator operator++(int) { return ++*this - 1; }
  SPLA_HOST_DEVICE strided_iterator operator--(int) { return --*this + 1; }

  using self = strided_iterator;
  SPLA_HOST_DEVICE friend self operator+(self a, difference_type n) { return a += n; }
  SPLA_HOST_DEVICE friend self operator+(difference_type n, self a) { return a += n; }
  SPLA_HOST_DEVICE friend self operator-(self a, difference_type n) { return a -= n; }
  SPLA_HOST_DEVICE friend difference_type operator-(self a, self b) { return a.at_ - b.at_; }
  SPLA_HOST_DEVICE friend bool operator==(self a, self b) { return a.at_ == b.at_; }
  SPLA_HOST_DEVICE friend bool operator<(self a, self b) { return a.at_ < b.at_; }
  SPLA_HOST_DEVICE friend bool operator>(self a, self b) { return b < a; }
  SPLA_HOST_DEVICE friend bool operator<=(self a, self b) { return !(b < a); }
  SPLA_HOST_DEVICE friend bool operator>=(self a, self b) { return !(a < b); }

 private:
  Pointer first_{};
  difference_type stride_ = 1;
  difference_type at_ = 0;  // a count, since the end's address may lie outside the allocation
};

}  // namespace detail

/// Every `stride`-th element of memory that someone else owns. It is a vector operand wherever an
/// `array_view` is, and behaves like one.
template <class T, class Space>
class strided_view {
  using plain = array_view<T, Space>;

 public:
  using element_type = T;
  using value_type = typename plain::value_type;
  using memory_space = Space;
  using format = array1d_format;
  using size_type = std::size_t;
  using index_type = typename plain::index_type;
  using iterator = detail::strided_iterator<typename plain::iterator>;
  using const_iterator = detail::strided_iterator<typename plain::const_iterator>;
  using reference = typename plain::reference;
  using container = typename plain::container;
  using view = strided_view;
  using const_view = strided_view<const T, Space>;
  template <class OtherSpace>
  using rebind = typename plain::template rebind<OtherSpace>;
  static constexpr bool is_contiguous = false;

  strided_view() = default;
  strided_view(const strided_view&) = default;

  /// Rebinds the view; `copy` copies elements. Assigning to a temporary view does not compile.
  strided_view& operator=(const strided_view&) & = default;

  /// Elements 0, stride, 2 stride, ... of `array`. Throws `invalid_input_exception` if the stride
  /// is not positive.
  strided_view(plain array, std::size_t stride) : data_(array.raw_data()), stride_(stride) {
    detail::require_size("strided_view", "the stride", stride);
    if (stride == 0) detail::fail("strided_view", "the stride is 0");
    size_ = detail::ceil_div(array.size(), stride);
  }

  /// The same elements, read-only.
  template <class Mutable>
    requires std::same_as<const Mutable, T>
  strided_view(const strided_view<Mutable, Space>& other)
      : data_(other.raw_data()), size_(other.size()), stride_(other.stride()) {}

  [[nodiscard]] SPLA_HOST_DEVICE std::size_t size() const noexcept { return size_; }
  [[nodiscard]] SPLA_HOST_DEVICE bool empty() const noexcept { return size_ == 0; }
  [[nodiscard]] SPLA_HOST_DEVICE std::size_t stride() const noexcept { return stride_; }

  /// The first element's address, in Space.
  [[nodiscard]] SPLA_HOST_DEVICE T* raw_data() const noexcept { return data_; }

  template <class Iterator = iterator>
  [[nodiscard]] Iterator begin() const {
    return {typename Iterator::pointer(data_), stride_, 0};
  }
  template <class Iterator = iterator>
  [[nodiscard]] Iterator end() const {
    return {typename Iterator::pointer(data_), stride_, size_};
  }

  /// Element i, unchecked. On the device it is a `device_reference`.
  reference operator[](std::size_t i) const { return static_cast<reference>(data_[i * stride_]); }

  /// `count` elements from `start`. Throws `invalid_input_exception` if they reach past the end.
  [[nodiscard]] strided_view subarray(std::size_t start, std::size_t count) const {
    detail::require_subarray(start, count, size_);
    if (count == 0) return {};
    return {plain(data_ + start * stride_, (count - 1) * stride_ + 1), stride_};
  }

 private:
  T* data_ = nullptr;
  std::size_t size_ = 0;
  std::size_t stride_ = 1;
};

}  // namespace spla
