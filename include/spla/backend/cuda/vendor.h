// What the adapters for cuSPARSE, cuBLAS and cuSOLVER share.
#pragma once

#include <spla/core/device_scope.h>
#include <spla/core/scalar.h>

#if SPLA_HAS_CUDA
#include <library_types.h>

#include <concepts>
#include <memory>
#include <string>
#include <string_view>
#include <type_traits>

namespace spla::detail {

template <class T>
constexpr cudaDataType vendor_type() {
  static_assert(library_value<T>,
                "spla: the CUDA libraries take float, double and their complex forms");
  constexpr bool single = std::same_as<real_t<T>, float>;
  if constexpr (complex_value<T>) {
    return single ? CUDA_C_32F : CUDA_C_64F;
  } else {
    return single ? CUDA_R_32F : CUDA_R_64F;
  }
}

[[noreturn]] inline void throw_vendor_error(const char* library, std::string_view action,
                                            const std::string& text, int status) {
  throw cuda_exception(join("spla: ", library, "'s ", action, " failed: ", text), library, status);
}

// The context's handle for a library. On first use `create` makes it and sets its stream.
template <class Handle, class Create>
Handle vendor_handle(const device_scope& scope, vendor library, const Create& create) {
  std::shared_ptr<void>& kept = scope.resources().handle(library);
  if (!kept) kept = create();
  return static_cast<Handle>(kept.get());
}

template <class GetProperty>
std::string vendor_version(const GetProperty& get_property) {
  std::string text;
  for (const libraryPropertyType part : {MAJOR_VERSION, MINOR_VERSION, PATCH_LEVEL}) {
    int number = 0;
    if (static_cast<int>(get_property(part, &number)) != 0) return "none";
    text += join(text.empty() ? "" : ".", number);
  }
  return text;
}

}  // namespace spla::detail
#endif
