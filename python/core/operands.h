// Turns Python's arrays into the compiled library's operands, whose types are known at run time.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <spla/compiled.h>
#include <spla/interop/dlpack.h>

#include <complex>
#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <variant>

namespace spla_python {

namespace nb = nanobind;
namespace compiled = spla::compiled;
using input = nb::ndarray<nb::ro>;
using output = nb::ndarray<>;
using complex = spla::complex<double>;

// The fields of a DLTensor, which nanobind keeps to itself.
template <class Array>
auto tensor_of(const Array& array) {
  struct tensor {
    void* data;
    nb::dlpack::device device;
    std::size_t ndim;
    nb::dlpack::dtype dtype;
    const std::int64_t* shape;
    const std::int64_t* strides;
    std::size_t byte_offset;
  };
  return tensor{const_cast<void*>(array.data()),
                {array.device_type(), array.device_id()},
                array.ndim(),
                array.dtype(),
                array.shape_ptr(),
                array.stride_ptr(),
                0};
}

// The rows of a CSR matrix, or if `is_flipped` the columns of a CSC one. It keeps them alive.
struct matrix {
  input values;
  input indices;
  input offsets;
  std::size_t lines;
  std::size_t length;
  bool is_flipped;
  bool is_conjugated;
};

template <class T, class Space, class Index>
struct types {
  template <template <class, class, class> class Class>
  using of = Class<T, Space, Index>;
  using value = T;

  template <class Element>
  using vector = spla::array_view<Element, Space>;

  static compiled::matrix_ref<T, Space, Index> view(const spla::context& ctx, const matrix& A) {
    using spla::interop::view_of_dlpack;
    const auto values = view_of_dlpack<vector<const T>>(ctx, tensor_of(A.values));
    compiled::matrix_ref<T, Space, Index> made = spla::make_csr_matrix_view(
        A.lines, A.length, values.size(),
        view_of_dlpack<vector<const Index>>(ctx, tensor_of(A.offsets)),
        view_of_dlpack<vector<const Index>>(ctx, tensor_of(A.indices)), values);
    made.is_flipped = A.is_flipped;
    made.is_conjugated = A.is_conjugated;
    return made;
  }

  template <class... Traits>
  static auto view(const spla::context& ctx, const nb::ndarray<Traits...>& array) {
    using element = std::conditional_t<nb::ndarray<Traits...>::ReadOnly, const T, T>;
    const auto as = [&]<class View>(const View& /*kind*/) {
      return compiled::columns_ref<element, Space>(
          spla::interop::view_of_dlpack<View>(ctx, tensor_of(array)));
    };
    if (array.ndim() != 2) return as(vector<element>());
    return array.stride(0) == 1 ? as(spla::array2d_view<vector<element>, spla::column_major>())
                                : as(spla::array2d_view<vector<element>, spla::row_major>());
  }
};

template <template <class, class, class> class Class, class... Spaces>
using variant_in =
    std::variant<Class<double, Spaces, int>..., Class<float, Spaces, int>...,
                 Class<complex, Spaces, int>..., Class<double, Spaces, std::int64_t>...>;

// A compiled class, for any of the library's types.
template <template <class, class, class> class Class>
#if defined(SPLA_HOST_ONLY)
using any = variant_in<Class, spla::host_memory>;
#else
using any = variant_in<Class, spla::host_memory, spla::device_memory>;
#endif

// Any other types are refused when A is viewed.
template <class Space>
any<types> types_in(const matrix& A) {
  if (A.indices.itemsize() == sizeof(std::int64_t)) return types<double, Space, std::int64_t>();
  if (A.values.itemsize() == sizeof(complex)) return types<complex, Space, int>();
  if (A.values.itemsize() == sizeof(float)) return types<float, Space, int>();
  return types<double, Space, int>();
}

inline any<types> types_of(const matrix& A) {
  if (A.values.device_type() == nb::device::cpu::value ||
      A.values.device_type() == nb::device::cuda_host::value) {
    return types_in<spla::host_memory>(A);
  }
#if defined(SPLA_HOST_ONLY)
  throw spla::runtime_exception("A is on a GPU, but this spla was built without CUDA");
#else
  return types_in<spla::device_memory>(A);
#endif
}

}  // namespace spla_python
