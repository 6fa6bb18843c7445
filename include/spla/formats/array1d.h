// A vector that owns its elements, in host or device memory.
#pragma once

#include <spla/core/device_scope.h>
#include <spla/formats/equality.h>
#include <spla/formats/store_triplets.h>
#include <spla/views/array_view.h>
#include <spla/views/generated_array.h>
#include <spla/views/strided_view.h>

#include <cstddef>
#include <initializer_list>
#include <iterator>
#include <type_traits>
#include <utility>

namespace spla {

/// `std::vector` in either memory space, for trivially copyable elements. Copies are deep and moves
/// are O(1). On the device, iterators are `thrust::device_ptr`s and `a[i]` is a `device_reference`.
///
/// A member that touches device elements waits for the whole device first and has finished when it
/// returns, so it is right whatever streams are in use; freeing memory waits too. A constructor
/// that takes a context allocates from it and waits for its stream alone. Members throw
/// `invalid_input_exception` for an impossible size and `runtime_exception` when memory runs out,
/// and then leave the array as it was.
template <class T, class Space>
class array1d {
 public:
  using value_type = T;
  using memory_space = Space;
  using format = array1d_format;
  using container = array1d;
  using view = array_view<T, Space>;
  using const_view = array_view<const T, Space>;
  using size_type = std::size_t;
  using difference_type = std::ptrdiff_t;
  using index_type = typename view::index_type;
  using pointer = typename view::pointer;
  using const_pointer = typename const_view::pointer;
  using reference = typename view::reference;
  using const_reference = typename const_view::reference;
  using iterator = pointer;
  using const_iterator = const_pointer;
  using reverse_iterator = std::reverse_iterator<iterator>;
  using const_reverse_iterator = std::reverse_iterator<const_iterator>;
  template <class OtherSpace>
  using rebind = typename view::template rebind<OtherSpace>;
  static constexpr bool is_contiguous = true;

  array1d() = default;

  /// `size` zeros.
  explicit array1d(std::size_t size) : array1d(default_context(), size) {}
  array1d(const context& ctx, std::size_t size) {
    detail::buffer<T, Space> storage(ctx, size);
    detail::value_initialize(ctx, detail::whole(storage));
    if (size != 0) detail::wait_for_stream(ctx, Space{});
    detail::array_access::adopt(*this, std::move(storage));
  }

  /// `size` copies of `value`.
  array1d(std::size_t size, const T& value) : array1d(default_context(), size, value) {}
  array1d(const context& ctx, std::size_t size, const T& value)
      : array1d(ctx, constant_array<T>(size, value)) {}

  /// A copy of any vector, or of a matrix with one row or column, as by `copy`.
  template <any_operand Source>
  array1d(const Source& source) {
    detail::assign(default_context(), "array1d", source, *this);
  }
  template <any_operand Source>
  array1d(const context& ctx, const Source& source) {
    detail::copy_and_wait(ctx, "array1d", source, *this);
  }

  /// A copy of a range of host or device iterators.
  template <class Iterator>
    requires(!std::is_arithmetic_v<Iterator>)
  array1d(Iterator first, Iterator last) : array1d(as_source(first, last)) {}

  array1d(std::initializer_list<T> values) : array1d(values.begin(), values.end()) {}

  array1d(const array1d& other) {
    if (!other.empty()) detail::assign(other.storage_.home(), "array1d", other, *this);
  }
  array1d(array1d&& other) noexcept { swap(other); }
  ~array1d() = default;

  array1d& operator=(const array1d& other) {
    if (this != &other) assign(other);
    return *this;
  }
  array1d& operator=(array1d&& other) noexcept {
    array1d(std::move(other)).swap(*this);
    return *this;
  }
  template <any_operand Source>
  array1d& operator=(const Source& source) {
    assign(source);
    return *this;
  }
  array1d& operator=(std::initializer_list<T> values) {
    assign(values);
    return *this;
  }

  /// Replaces the contents. The storage stays if the size does.
  template <any_operand Source>
  void assign(const Source& source) {
    detail::assign(storage_.home(), "array1d", source, *this);
  }
  void assign(std::size_t size, const T& value) { assign(constant_array<T>(size, value)); }
  void assign(std::initializer_list<T> values) { assign(values.begin(), values.end()); }
  template <class Iterator>
    requires(!std::is_arithmetic_v<Iterator>)
  void assign(Iterator first, Iterator last) {
    assign(as_source(first, last));
  }

  [[nodiscard]] std::size_t size() const noexcept { return size_; }
  [[nodiscard]] bool empty() const noexcept { return size_ == 0; }
  [[nodiscard]] std::size_t capacity() const noexcept { return storage_.size(); }
  [[nodiscard]] std::size_t max_size() const noexcept { return detail::largest_size / sizeof(T); }

  /// The first element's address, in Space: what a kernel or a CUDA library takes.
  [[nodiscard]] T* raw_data() noexcept { return storage_.data(); }
  [[nodiscard]] const T* raw_data() const noexcept { return storage_.data(); }

  // Templates, so that their symbols name the pointer type, which differs between compilers.
  // clang-format off
  template <class P = pointer> [[nodiscard]] P data() { return P(raw_data()); }
  template <class P = const_pointer> [[nodiscard]] P data() const { return P(raw_data()); }
  template <class P = pointer> [[nodiscard]] P begin() { return P(raw_data()); }
  template <class P = const_pointer> [[nodiscard]] P begin() const { return P(raw_data()); }
  template <class P = pointer> [[nodiscard]] P end() { return P(raw_data() + size_); }
  template <class P = const_pointer> [[nodiscard]] P end() const { return P(raw_data() + size_); }
  template <class P = const_pointer> [[nodiscard]] P cbegin() const { return begin(); }
  template <class P = const_pointer> [[nodiscard]] P cend() const { return end(); }
  template <class R = reverse_iterator> [[nodiscard]] R rbegin() { return R(end()); }
  template <class R = const_reverse_iterator> [[nodiscard]] R rbegin() const { return R(end()); }
  template <class R = reverse_iterator> [[nodiscard]] R rend() { return R(begin()); }
  template <class R = const_reverse_iterator> [[nodiscard]] R rend() const { return R(begin()); }
  template <class R = const_reverse_iterator> [[nodiscard]] R crbegin() const { return rbegin(); }
  template <class R = const_reverse_iterator> [[nodiscard]] R crend() const { return rend(); }
  // clang-format on

  /// Element i, unchecked.
  reference operator[](std::size_t i) { return static_cast<reference>(raw_data()[i]); }
  const_reference operator[](std::size_t i) const {
    return static_cast<const_reference>(raw_data()[i]);
  }

  /// Element i. Throws `invalid_input_exception` if there is none.
  [[nodiscard]] reference at(std::size_t i) { return subarray(i, 1)[0]; }
  [[nodiscard]] const_reference at(std::size_t i) const { return subarray(i, 1)[0]; }

  [[nodiscard]] reference front() { return (*this)[0]; }
  [[nodiscard]] const_reference front() const { return (*this)[0]; }
  [[nodiscard]] reference back() { return (*this)[size_ - 1]; }
  [[nodiscard]] const_reference back() const { return (*this)[size_ - 1]; }

  /// A view of `count` elements from `start`. Throws `invalid_input_exception` past the end.
  [[nodiscard]] view subarray(std::size_t start, std::size_t count) & {
    return view(raw_data(), size_).subarray(start, count);
  }
  [[nodiscard]] const_view subarray(std::size_t start, std::size_t count) const& {
    return const_view(raw_data(), size_).subarray(start, count);
  }
  void subarray(std::size_t, std::size_t) const&& = delete;  // the view would dangle

  void reserve(std::size_t capacity) {
    if (capacity > this->capacity()) reallocate(capacity, size_, 0, const_view());
  }

  void shrink_to_fit() {
    if (size_ < capacity()) reallocate(size_, size_, 0, const_view());
  }

  /// Keeps the first elements; new ones are zero, or `value`.
  void resize(std::size_t size) {
    if (size > size_) {
      if (size > capacity()) reserve(detail::greater(size, 2 * size_));
      const context home = storage_.home();
      detail::wait_for_device(home, Space{});
      detail::value_initialize(home, view(raw_data() + size_, size - size_));
      detail::wait_for_stream(home, Space{});
    }
    size_ = size;
  }
  void resize(std::size_t size, const T& value) {
    if (size > size_) splice(size_, 0, constant_array<T>(size - size_, value));
    size_ = size;
  }

  void clear() noexcept { size_ = 0; }
  void push_back(const T& value) {
    if (size_ == capacity()) {
      splice(size_, 0, spla::host_view(&value, 1));
      return;
    }
    (*this)[size_] = value;
    ++size_;
  }
  void pop_back() noexcept { --size_; }

  template <class... Args>
  reference emplace_back(Args&&... args) {
    push_back(T(std::forward<Args>(args)...));
    return back();
  }

  /// Each returns an iterator to the first new element.
  template <class P = pointer>
  P insert(const_iterator at, const T& value) {
    return splice<P>(offset_of(at), 0, spla::host_view(&value, 1));
  }
  template <class P = pointer>
  P insert(const_iterator at, std::size_t count, const T& value) {
    return splice<P>(offset_of(at), 0, constant_array<T>(count, value));
  }
  template <class Iterator, class P = pointer>
    requires(!std::is_arithmetic_v<Iterator>)
  P insert(const_iterator at, Iterator first, Iterator last) {
    return splice<P>(offset_of(at), 0, as_source(first, last));
  }
  template <class P = pointer>
  P insert(const_iterator at, std::initializer_list<T> values) {
    return insert(at, values.begin(), values.end());
  }
  template <class... Args>
  pointer emplace(const_iterator at, Args&&... args) {
    return insert(at, T(std::forward<Args>(args)...));
  }

  /// Each returns an iterator to the element after those removed.
  template <class P = pointer>
  P erase(const_iterator first, const_iterator last) {
    return splice<P>(offset_of(first), offset_of(last) - offset_of(first), const_view());
  }
  template <class P = pointer>
  P erase(const_iterator at) {
    return erase(at, at + 1);
  }

  void swap(array1d& other) noexcept {
    std::swap(storage_, other.storage_);
    std::swap(size_, other.size_);
  }

 private:
  friend struct detail::array_access;

  template <class Iterator>
  static auto as_source(Iterator first, Iterator last) {
    if constexpr (detail::contiguous<Iterator>) {
      return spla::make_array1d_view(first, last);
    } else {
      array1d<T, host_memory> gathered;
      for (; first != last; ++first) gathered.push_back(static_cast<T>(*first));
      return gathered;
    }
  }

  template <class Iterator>
  [[nodiscard]] std::size_t offset_of(Iterator at) const {
    return static_cast<std::size_t>(detail::raw_address(at) - raw_data());
  }

  // Replaces `removed` elements at `at` by the source's, and returns where those begin.
  template <class Pointer = T*, class Source>
  Pointer splice(std::size_t at, std::size_t removed, const Source& source) {
    detail::require_subarray(at, removed, size_);
    const std::size_t size = size_ - removed + source.size();
    if (size > capacity()) {
      reallocate(detail::greater(size, 2 * size_), at, removed, source);
    } else {
      const context home = storage_.home();
      const array1d inserted(source);  // it may be part of this array, which is about to move
      view moved(raw_data() + at + source.size(), size_ - at - removed);
      view gap(raw_data() + at, source.size());
      detail::assign(home, "array1d", subarray(at + removed, moved.size()), moved);
      detail::assign(home, "array1d", inserted, gap);
      size_ = size;
    }
    return Pointer(raw_data() + at);
  }

  template <class Source>
  void reallocate(std::size_t capacity, std::size_t at, std::size_t removed, const Source& source) {
    const context home = storage_.home();
    detail::wait_for_device(home, detail::space_of<view, detail::input_t<Source>>{});
    detail::buffer<T, Space> storage(home, capacity);
    std::size_t size = 0;
    const auto append = [&](const auto& part) {
      detail::copy_elements(home, "array1d", detail::input_of("array1d", part),
                            detail::whole(storage).subarray(size, part.size()));
      size += part.size();
    };
    append(subarray(0, at));
    append(source);
    append(subarray(at + removed, size_ - at - removed));
    detail::wait_for_stream(home, Space{});
    detail::array_access::adopt(*this, std::move(storage));
    size_ = size;
  }

  detail::buffer<T, Space> storage_;
  std::size_t size_ = 0;
};

}  // namespace spla
