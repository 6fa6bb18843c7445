// Views of an mdspan, from C++23's library, libcu++ or Kokkos.
//   using matrix = spla::array2d_view<spla::array_view<double, spla::host_memory>>;
//   const auto view = spla::interop::view_of_mdspan<matrix>(span);
#pragma once

#include <spla/interop/detail/foreign_array.h>

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <type_traits>

namespace spla::interop::inline SPLA_CUDA_TAG {

/// Views a strided mdspan of rank 1 or 2 as an `array_view`, a `strided_view` or an `array2d_view`.
/// Another rank or element type does not compile. Does not wait.
///
/// Throws `invalid_input_exception` if the strides do not suit the view. Where CUDA's headers are
/// at hand, it also throws if the memory is not in the view's space or on the context's GPU.
template <columns_operand View, class Span>
View view_of_mdspan(const context& ctx, const Span& span) {
  using namespace detail;
  using T = typename View::element_type;
  using element = typename Span::element_type;
  constexpr const char* call = "interop::view_of_mdspan";
  static_assert(Span::rank() == dimensions_of<View>, "spla: the mdspan's rank is not the view's");
  static_assert(viewable_element<element, T>, "spla: the mdspan's elements are not the view's");
  static_assert(std::same_as<typename Span::data_handle_type, element*> &&
                    std::same_as<typename Span::reference, element&>,
                "spla: the mdspan's accessor must give plain elements");
  static_assert(Span::is_always_strided(), "spla: the mdspan's layout must have strides");
  foreign_array<T> given{span.data_handle(), Span::rank()};
  for (std::size_t axis = 0; axis < given.dimensions; ++axis) {
    given.extents.at(axis) = static_cast<std::int64_t>(span.extent(axis));
    given.strides.at(axis) = static_cast<std::int64_t>(span.stride(axis));
  }
  if (span.size() != 0)
    require_address(ctx, call, given.data, any_on_device<typename View::memory_space>);
  return detail::view_of_foreign<View>(call, given);
}

template <columns_operand View, class Span>
View view_of_mdspan(const Span& span) {
  return interop::view_of_mdspan<View>(default_context(), span);
}

}  // namespace spla::interop::inline SPLA_CUDA_TAG
