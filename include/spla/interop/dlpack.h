// Views of DLPack tensors, such as those of PyTorch, CuPy, JAX and NumPy.
//   using vector = spla::array_view<const double, spla::host_memory>;
//   const auto view = spla::interop::view_of_dlpack<vector>(tensor);
#pragma once

#include <spla/interop/detail/foreign_array.h>

#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <string>
#include <type_traits>

namespace spla {
namespace detail::dlpack {

// The numbers of DLDeviceType and DLDataTypeCode.
inline constexpr int cpu = 1;
inline constexpr int cuda = 2;
inline constexpr int cuda_host = 3;
inline constexpr int cuda_managed = 13;

template <class T>
constexpr int code_of() {
  if constexpr (std::integral<T>) {
    return std::is_signed_v<T> ? 0 : 1;
  } else {
    return complex_value<T> ? 5 : 2;
  }
}

inline std::string type_name(std::size_t code, std::size_t bits, std::size_t lanes) {
  constexpr std::array names{"int", "uint", "float", "handle", "bfloat", "complex", "bool"};
  return join(code < names.size() ? names.at(code) : join("type ", code, " of size "), bits,
              lanes != 1 ? join("x", lanes) : "");
}

}  // namespace detail::dlpack

namespace interop::inline SPLA_CUDA_TAG {

/// Views a `DLTensor`, `DLManagedTensor` or `DLManagedTensorVersioned` as an `array_view`, a
/// `strided_view` or an `array2d_view`. The tensor must outlive the view. spla needs no DLPack
/// header of its own. Does not wait.
///
/// Throws `invalid_input_exception` if the tensor's type, dimensions, strides or memory space are
/// not the view's, if it is on another GPU than the context, or if it is read-only and the view is
/// not.
template <columns_operand View, class Tensor>
View view_of_dlpack(const context& ctx, const Tensor& tensor) {
  using namespace detail;
  using T = typename View::element_type;
  constexpr const char* call = "interop::view_of_dlpack";
  if constexpr (requires { tensor.dl_tensor; }) {
    if constexpr (requires { tensor.flags; }) {
      if (tensor.version.major != 1)
        fail(call, "DLPack ", tensor.version.major, " is not version 1");
      if (tensor.flags % 2 != 0 && !std::is_const_v<T>) fail(call, "the tensor is read-only");
    }
    return interop::view_of_dlpack<View>(ctx, tensor.dl_tensor);
  } else {
    const std::string type =
        dlpack::type_name(tensor.dtype.code, tensor.dtype.bits, tensor.dtype.lanes);
    const std::string wanted =
        dlpack::type_name(dlpack::code_of<typename View::value_type>(), 8 * sizeof(T), 1);
    if (type != wanted) fail(call, "the tensor holds ", type, " but the view holds ", wanted);

    constexpr bool on_device = any_on_device<typename View::memory_space>;
    const auto place = static_cast<int>(tensor.device.device_type);
    if (place != dlpack::cuda_managed &&
        (on_device ? place != dlpack::cuda : place != dlpack::cpu && place != dlpack::cuda_host)) {
      fail(call, "the tensor is ",
           place == dlpack::cuda ? "on a GPU" : join("on DLPack's device type ", place),
           " but the view is for ", on_device ? "device" : "host", " memory");
    }
    if (place == dlpack::cuda) require_context_device(ctx, call, tensor.device.device_id);

    auto* const bytes = static_cast<std::byte*>(tensor.data);
    foreign_array<T> given{
        reinterpret_cast<T*>(bytes != nullptr ? bytes + tensor.byte_offset : bytes),
        static_cast<std::size_t>(tensor.ndim)};
    for (std::size_t axis = 0; axis < given.dimensions && given.dimensions <= 2; ++axis) {
      given.extents.at(axis) = tensor.shape[axis];
      if (tensor.strides != nullptr) given.strides.at(axis) = tensor.strides[axis];
    }
    if (tensor.strides == nullptr) given.strides[0] = given.extents[1];
    return detail::view_of_foreign<View>(call, given);
  }
}

template <columns_operand View, class Tensor>
View view_of_dlpack(const Tensor& tensor) {
  return interop::view_of_dlpack<View>(default_context(), tensor);
}

}  // namespace interop::inline SPLA_CUDA_TAG
}  // namespace spla
