// Pointers and references to elements, as the host sees them in each memory space.
#pragma once

#include <spla/core/device_scope.h>
#include <spla/core/memory_space.h>

#include <concepts>
#include <iosfwd>
#include <iterator>
#include <memory>
#include <type_traits>

#if SPLA_HAS_THRUST
#include <thrust/device_ptr.h>
#include <thrust/type_traits/is_contiguous_iterator.h>
#endif

namespace spla {
namespace detail {

#if SPLA_HAS_THRUST
template <class T>
using device_pointer = thrust::device_ptr<T>;

template <class Iterator>
concept contiguous = std::contiguous_iterator<Iterator> ||
                     (std::is_class_v<Iterator> && thrust::is_contiguous_iterator_v<Iterator>);

template <class Iterator>
constexpr bool points_to_device() {
  if constexpr (std::is_reference_v<std::iter_reference_t<Iterator>>) {
    return false;
  } else {
    return std::is_convertible_v<thrust::iterator_system_t<Iterator>, thrust::device_system_tag>;
  }
}

template <contiguous Iterator>
auto raw_address(Iterator iterator) {
  if constexpr (std::contiguous_iterator<Iterator>) {
    return std::to_address(iterator);
  } else if constexpr (requires { thrust::raw_pointer_cast(iterator.base()); }) {
    return thrust::raw_pointer_cast(iterator.base());  // an empty vector has nothing to refer to
  } else {
    return thrust::raw_pointer_cast(&*iterator);
  }
}
#else
// Stands in for thrust::device_ptr: an address that the host cannot dereference by mistake.
template <class T>
class device_pointer {
 public:
  explicit device_pointer(T* address) : address_(address) {}
  [[nodiscard]] T* get() const noexcept { return address_; }

 private:
  T* address_;
};

template <class Iterator>
concept contiguous = std::contiguous_iterator<Iterator>;

template <class Iterator>
constexpr bool points_to_device() {
  return false;
}

template <contiguous Iterator>
auto raw_address(Iterator iterator) {
  return std::to_address(iterator);
}
#endif

template <class Iterator>
using element_of = std::remove_pointer_t<decltype(detail::raw_address(std::declval<Iterator>()))>;

template <class Iterator>
using pointer_space = std::conditional_t<points_to_device<Iterator>(), device_memory, host_memory>;

template <class T, class Space>
using pointer_in = std::conditional_t<std::same_as<Space, device_memory>, device_pointer<T>, T*>;

// The element may be in use on any stream, so this waits for the whole device.
template <class T>
void move_element(T* to, const T* from) {
#if SPLA_HAS_CUDA
  wait_for_device(default_context(), device_memory{});
  check(cudaMemcpyAsync(to, from, sizeof(T), cudaMemcpyDefault, cudaStreamLegacy),
        "accessing a device element");
  wait_for_stream(default_context(), device_memory{});
#else
  needs_cuda_headers<decltype(to), decltype(from)>();
#endif
}

}  // namespace detail

/// One element of a device array, read and written from the host. Each access waits for the whole
/// device and may throw `cuda_exception`: do not use it in a loop.
template <class T>
class device_reference {
 public:
  using value_type = std::remove_const_t<T>;

  explicit device_reference(T& element) noexcept : address_(std::addressof(element)) {}
  device_reference(const device_reference&) = default;
  ~device_reference() = default;

  /// Reads the element.
  [[nodiscard]] value_type value() const {
    value_type result{};
    detail::move_element<value_type>(&result, address_);
    return result;
  }
  operator value_type() const { return value(); }

  /// Writes the element.
  device_reference& operator=(const value_type& value) {
    static_assert(!std::is_const_v<T>, "spla: this device element is const");
    detail::move_element<value_type>(address_, &value);
    return *this;
  }
  // NOLINTNEXTLINE(bugprone-unhandled-self-assignment): it compares the elements' addresses
  device_reference& operator=(const device_reference& other) {
    if (address_ != other.address_) *this = other.value();
    return *this;
  }

  device_reference& operator+=(const value_type& b) { return *this = value() + b; }
  device_reference& operator-=(const value_type& b) { return *this = value() - b; }
  device_reference& operator*=(const value_type& b) { return *this = value() * b; }
  device_reference& operator/=(const value_type& b) { return *this = value() / b; }
  device_reference& operator++() { return *this += 1; }
  device_reference& operator--() { return *this -= 1; }
  value_type operator++(int) { return exchanged(value() + 1); }
  value_type operator--(int) { return exchanged(value() - 1); }

  /// The element's address as a `thrust::device_ptr`. Does not wait.
  template <class Pointer = detail::device_pointer<T>>
  Pointer operator&() const {
    return Pointer(address_);
  }

  friend void swap(device_reference a, device_reference b) { b = a.exchanged(b.value()); }

  friend std::ostream& operator<<(std::ostream& stream, const device_reference& element) {
    return stream << element.value();
  }

 private:
  value_type exchanged(const value_type& replacement) {
    const value_type before = value();
    *this = replacement;
    return before;
  }

  T* address_;
};

namespace detail {

template <class T, class Space>
using reference_in =
    std::conditional_t<std::same_as<Space, device_memory>, device_reference<T>, T&>;

}  // namespace detail
}  // namespace spla
