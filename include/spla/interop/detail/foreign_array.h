// Checks another library's array against the view that a caller wants of it.
#pragma once

#include <spla/core/context.h>
#include <spla/core/cuda_status.h>
#include <spla/views/operand.h>

#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#if SPLA_HAS_CUDA
#include <dlfcn.h>
#endif

namespace spla::detail {

// Strides count elements.
template <class T>
struct foreign_array {
  T* data;
  std::size_t dimensions;
  std::array<std::int64_t, 2> extents{1, 1};
  std::array<std::int64_t, 2> strides{1, 1};
};

template <class View>
inline constexpr std::size_t dimensions_of = dense_operand<View> ? 2 : 1;

// A stride may be anything where it has no effect.
template <class View, class T>
View view_of_foreign(std::string_view call, const foreign_array<T>& given) {
  using elements = array_view<T, typename View::memory_space>;
  if (given.dimensions != dimensions_of<View>)
    fail(call, "the array has ", given.dimensions, " dimensions but the view has ",
         dimensions_of<View>);
  for (const std::int64_t extent : given.extents) {
    if (extent < 0) fail(call, "an extent is ", extent);
  }
  const bool is_empty = given.extents[0] == 0 || given.extents[1] == 0;
  const auto extent = [&](std::size_t axis) {
    return static_cast<std::size_t>(given.extents.at(axis));
  };
  const auto stride = [&](std::size_t axis, std::size_t least, bool may_be_more) {
    const std::int64_t found = given.strides.at(axis);
    if (is_empty || extent(axis) == 1) return least;
    if (std::cmp_less(found, least) || (!may_be_more && std::cmp_not_equal(found, least))) {
      fail(call, "dimension ", axis, " has a stride of ", found, " but this view needs ",
           may_be_more ? "at least " : "", least);
    }
    return static_cast<std::size_t>(found);
  };
  const auto span = [&](std::size_t lines, std::size_t pitch, std::size_t width) {
    return elements(given.data, is_empty ? 0 : checked_product(call, lines - 1, pitch) + width);
  };
  if constexpr (dense_operand<View>) {
    constexpr std::size_t inner = by_rows<typename View::orientation> ? 1 : 0;
    stride(inner, 1, false);
    const std::size_t pitch = stride(1 - inner, extent(inner), true);
    return {extent(0), extent(1), pitch, span(extent(1 - inner), pitch, extent(inner))};
  } else if constexpr (View::is_contiguous) {
    return span(extent(0), stride(0, 1, false), 1);
  } else {
    const std::size_t step = stride(0, 1, true);
    return {span(extent(0), step, 1), step};
  }
}

inline namespace SPLA_CUDA_TAG {

// Without CUDA's headers, only a context that names its device can be compared.
inline void require_context_device(const context& ctx, std::string_view call, int device) {
  int wanted = ctx.device();
#if SPLA_HAS_CUDA
  if (wanted == current_device) check(cudaGetDevice(&wanted), "finding a CUDA device");
#endif
  if (wanted == current_device || wanted == device) return;
  fail(call, "the array is on device ", device, " but the context is on device ", wanted);
}

// Asks CUDA where an address is. Without its headers nothing can be checked.
inline void require_address([[maybe_unused]] const context& ctx,
                            [[maybe_unused]] std::string_view call,
                            [[maybe_unused]] const void* address, [[maybe_unused]] bool on_device) {
#if SPLA_HAS_CUDA
  if (address == nullptr) return;
  // There is no device memory unless the driver is loaded, and host work must not load it.
  void* const driver = ::dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
  cudaPointerAttributes found{};
  if (driver != nullptr) {
    ::dlclose(driver);
    if (!succeeded(cudaPointerGetAttributes(&found, address))) found = {};
  }
  if (found.type == cudaMemoryTypeManaged) return;
  if ((found.type == cudaMemoryTypeDevice) != on_device) {
    fail(call, "the array is in ", on_device ? "host" : "device", " memory but the view is for ",
         on_device ? "device" : "host", " memory");
  }
  if (on_device) require_context_device(ctx, call, found.device);
#endif
}

}  // namespace SPLA_CUDA_TAG
}  // namespace spla::detail
