// A view of consecutive elements.
#pragma once

#include <spla/core/checked_size.h>
#include <spla/core/device_reference.h>
#include <spla/core/platform.h>
#include <spla/core/scalar.h>
#include <spla/views/concepts.h>

#include <cstddef>
#include <iterator>
#include <span>
#include <type_traits>

namespace spla {
namespace detail {

// CUSP's swap exchanges elements, whereas assigning a view rebinds it, so neither meaning is safe.
template <class View>
void refuse_view_swap() {
  static_assert(never<View>,
                "spla: a.swap(b) on views could mean two things; write std::swap(a, b) to repoint "
                "them, or thrust::swap_ranges(a.begin(), a.end(), b.begin()) on their arrays "
                "(std::swap_ranges on the host) to exchange the elements");
}

// The deduced result makes this the first error, before any that follow from using the result.
template <class... Arguments>
auto refuse_bare_pointer() {
  static_assert(never<Arguments...>,
                "spla: a pointer has no size or memory space; pass spla::device_view(p, n) or "
                "spla::host_view(p, n)");
}

template <contiguous_operand X>
auto raw_data_of(X& x) {
  if constexpr (spla_type<X>) {
    return x.raw_data();
  } else {
    return detail::raw_address(std::begin(x));
  }
}

template <class X>
auto range_space(X& x) {
  if constexpr (spla_type<X>) {
    return typename X::memory_space{};
  } else {
    return pointer_space<decltype(std::begin(x))>{};
  }
}

template <class X>
struct range_traits {
  using element = std::remove_pointer_t<decltype(detail::raw_data_of(std::declval<X&>()))>;
  using space = decltype(detail::range_space(std::declval<X&>()));
};

inline void require_subarray(std::size_t start, std::size_t count, std::size_t size) {
  if (start > size || count > size - start) {
    fail("subarray", count, " elements from ", start, " reach past the array's ", size);
  }
}

}  // namespace detail

/// Consecutive elements that someone else owns: a pointer and a size. T may be const. Copying or
/// assigning a view never copies elements, and a const view still writes to them. The type is the
/// same under every compiler, so a view passes between .cpp and .cu files and into kernels.
/// Only access to a device element waits.
template <class T, class Space>
class array_view {
 public:
  using element_type = T;
  using value_type = std::remove_const_t<T>;
  using memory_space = Space;
  using format = array1d_format;
  using size_type = std::size_t;
  using difference_type = std::ptrdiff_t;
  using index_type = std::ptrdiff_t;
  using pointer = detail::pointer_in<T, Space>;
  using iterator = pointer;
  using const_iterator = detail::pointer_in<const T, Space>;
  using reference = detail::reference_in<T, Space>;
  using container = array1d<value_type, Space>;
  using view = array_view;
  using const_view = array_view<const T, Space>;
  template <class OtherSpace>
  struct rebind {
    using type = array1d<value_type, OtherSpace>;
  };
  static constexpr bool is_contiguous = true;

  array_view() = default;
  array_view(const array_view&) = default;

  /// Rebinds the view; `copy` copies elements. Assigning to a temporary view does not compile.
  array_view& operator=(const array_view&) & = default;

  /// `size` elements at an address in Space. Throws `invalid_input_exception` if the size is
  /// negative, or the address is null or not aligned for T.
  template <std::integral Size>
  array_view(T* address, Size size)
      : data_(address), size_(static_cast<std::size_t>(size)), capacity_(size_) {
    detail::require_size("array1d_view", "the size", size_);
    if (address == nullptr && size_ != 0) {
      detail::fail("array1d_view", "the pointer is null but the size is ", size_);
    }
    if (!detail::is_aligned(static_cast<const void*>(address), alignof(T))) {
      detail::fail("array1d_view", "the pointer is not aligned to ", alignof(T), " bytes");
    }
  }

  /// The range [first, last): raw pointers are host memory, `thrust::device_ptr` device memory.
  template <contiguous_position Iterator>
    requires viewable_element<detail::element_of<Iterator>, T>
  array_view(Iterator first, Iterator last) : array_view(detail::raw_address(first), last - first) {
    static_assert(std::same_as<detail::pointer_space<Iterator>, Space>,
                  "spla: these pointers are in the other memory space; a raw pointer means host "
                  "memory, so wrap a raw device pointer with spla::device_view");
  }

  /// All of an `array1d`, another view, a std or Thrust vector, or a span.
  template <contiguous_operand Range>
    requires(!std::same_as<detail::bare<Range>, array_view> && lasting_operand<Range> &&
             viewable_element<typename detail::range_traits<Range>::element, T> &&
             std::same_as<typename detail::range_traits<Range>::space, Space>)
  array_view(Range&& range) : array_view(detail::raw_data_of(range), std::size(range)) {}

  [[nodiscard]] SPLA_HOST_DEVICE std::size_t size() const noexcept { return size_; }
  [[nodiscard]] SPLA_HOST_DEVICE bool empty() const noexcept { return size_ == 0; }

  /// The size that the view was made with.
  [[nodiscard]] std::size_t capacity() const noexcept { return capacity_; }

  /// The first element's address, in Space.
  [[nodiscard]] SPLA_HOST_DEVICE T* raw_data() const noexcept { return data_; }

  // Templates, so that their symbols name the pointer type, which differs between compilers.
  template <class Pointer = pointer>
  [[nodiscard]] Pointer data() const noexcept {
    return Pointer(data_);
  }
  template <class Iterator = iterator>
  [[nodiscard]] Iterator begin() const noexcept {
    return Iterator(data_);
  }
  template <class Iterator = iterator>
  [[nodiscard]] Iterator end() const noexcept {
    return Iterator(data_ + size_);
  }

  /// Element i, unchecked. On the device it is a `device_reference`.
  reference operator[](std::size_t i) const { return static_cast<reference>(data_[i]); }
  [[nodiscard]] reference front() const { return (*this)[0]; }
  [[nodiscard]] reference back() const { return (*this)[size_ - 1]; }

  /// Changes how many elements it views. Throws `invalid_input_exception` past `capacity()`.
  void resize(std::size_t size) {
    if (size > capacity_) {
      detail::fail("array1d_view::resize", "the size ", size, " is past the capacity ", capacity_);
    }
    size_ = size;
  }

  /// `count` elements from `start`. Throws `invalid_input_exception` if they reach past the end.
  [[nodiscard]] array_view subarray(std::size_t start, std::size_t count) const {
    detail::require_subarray(start, count, size_);
    return {data_ + start, count};
  }

  /// Does not compile, and says how to swap the views or their elements.
  template <class View>
  void swap(View&& /*other*/) const {
    detail::refuse_view_swap<View>();
  }

 private:
  T* data_ = nullptr;
  std::size_t size_ = 0;
  std::size_t capacity_ = 0;
};

/// The `array_view` for a pointer or contiguous iterator: `T*` means host memory and
/// `thrust::device_ptr<T>` device memory.
template <class Pointer>
using array1d_view = array_view<detail::element_of<Pointer>, detail::pointer_space<Pointer>>;

/// Views `size` elements at a raw device address, such as one from `cudaMalloc`.
/// Throws as `array_view`'s constructor does.
template <class T>
array_view<T, device_memory> device_view(T* address, std::size_t size) {
  return {address, size};
}

/// Views `size` elements at a host address. Throws as `array_view`'s constructor does.
template <class T>
array_view<T, host_memory> host_view(T* address, std::size_t size) {
  return {address, size};
}

/// Views the range [first, last).
template <contiguous_position Iterator>
array1d_view<Iterator> make_array1d_view(Iterator first, Iterator last) {
  return {first, last};
}

/// Views an `array1d`, another view, a std or Thrust vector, or a span, const ones too.
template <contiguous_operand Range>
auto make_array1d_view(Range&& range) {
  static_assert(lasting_operand<Range>, "spla: a view of a temporary container would dangle");
  using traits = detail::range_traits<Range>;
  return array_view<typename traits::element, typename traits::space>(range);
}

}  // namespace spla
