// Views between spla and Eigen 3.4 on the host, valid until their source is resized or destroyed.
//   double sum = spla::interop::eigen_map_of(x).sum();
#pragma once

#include <spla/core/device_scope.h>
#include <spla/formats/verify.h>

#include <Eigen/Core>
#include <Eigen/SparseCore>
#include <algorithm>
#include <complex>
#include <concepts>
#include <cstddef>
#include <functional>
#include <type_traits>

namespace spla {
namespace detail {

// Eigen's maps and blocks do not own their data, so they may be temporaries.
template <class X>
inline constexpr bool eigen_may_own = std::derived_from<X, typename X::PlainObject>;

// A Ref to const holds a copy of any expression that it cannot point into.
template <class Plain, int Options, class Stride>
inline constexpr bool eigen_may_own<Eigen::Ref<const Plain, Options, Stride>> = true;

inline constexpr const char* eigen_view_call = "interop::view_of_eigen";

template <class Sparse>
auto view_of_eigen_sparse(Sparse& matrix) {
  if (!matrix.isCompressed()) {
    fail(eigen_view_call, "the sparse matrix is not compressed; call its makeCompressed() first");
  }
  const auto* const offsets = matrix.outerIndexPtr();
  const auto* const indices = matrix.innerIndexPtr();
  const auto lines = static_cast<std::size_t>(matrix.outerSize());
  if (lines != 0 && offsets[0] != 0) {
    fail(eigen_view_call, "the block's offsets start at ", offsets[0],
         ", not 0; view the whole matrix and call spla::submatrix");
  }
  const auto entries = static_cast<std::size_t>(lines == 0 ? 0 : offsets[lines]);
  const auto stored = spla::make_csr_matrix_view(
      lines, static_cast<std::size_t>(matrix.innerSize()), entries,
      spla::host_view(offsets, lines == 0 ? 0 : lines + 1), spla::host_view(indices, entries),
      spla::host_view(matrix.valuePtr(), entries));
  if constexpr (Sparse::IsRowMajor) {
    return stored;
  } else {
    return spla::transposed(stored);
  }
}

// Eigen allows any stride where it has no effect.
inline std::size_t eigen_stride(const char* name, Eigen::Index stride, Eigen::Index steps,
                                Eigen::Index least) {
  if (steps > 1 && stride < least) {
    fail(eigen_view_call, "the ", name, " stride is ", stride, " but must be at least ", least);
  }
  return static_cast<std::size_t>(steps > 1 ? stride : least);
}

template <class Dense>
auto view_of_eigen_dense(Dense& dense) {
  const auto size = static_cast<std::size_t>(dense.size());
  if constexpr (Dense::IsVectorAtCompileTime && Dense::InnerStrideAtCompileTime == 1) {
    return spla::host_view(dense.data(), size);
  } else if constexpr (Dense::IsVectorAtCompileTime) {
    const std::size_t stride = eigen_stride("inner", dense.innerStride(), dense.size(), 1);
    return strided_view<std::remove_pointer_t<decltype(dense.data())>, host_memory>(
        spla::host_view(dense.data(), size == 0 ? 0 : (size - 1) * stride + 1), stride);
  } else {
    using order = std::conditional_t<Dense::IsRowMajor != 0, row_major, column_major>;
    if (dense.innerSize() > 1 && dense.innerStride() != 1) {
      fail(eigen_view_call, "the matrix's inner stride is ", dense.innerStride(), " but must be 1");
    }
    const auto rows = static_cast<std::size_t>(dense.rows());
    const auto cols = static_cast<std::size_t>(dense.cols());
    const std::size_t pitch =
        eigen_stride("outer", dense.outerStride(), dense.outerSize(), dense.innerSize());
    const std::size_t extent = dense_shape<order>(rows, cols).extent(eigen_view_call, pitch);
    return spla::make_array2d_view(rows, cols, pitch, spla::host_view(dense.data(), extent),
                                   order{});
  }
}

// Eigen knows only the standard library's complex type.
template <class T>
using eigen_scalar_t =
    std::conditional_t<complex_value<T>, std::complex<real_t<T>>, std::remove_const_t<T>>;

template <class T, class Like>
using const_like = std::conditional_t<std::is_const_v<Like>, const T, T>;

template <class T>
auto* eigen_pointer(T* data) {
  return reinterpret_cast<const_like<eigen_scalar_t<T>, T>*>(data);
}

template <class Csr>
auto eigen_map_of_csr(const char* call, const Csr& csr) {
  using index = typename Csr::index_type;
  static_assert(std::same_as<index, row_array_value<Csr>> && std::is_signed_v<index>,
                "spla: Eigen needs offsets and columns of one signed type");
  static constexpr index no_rows = 0;
  const index* const offsets = csr.num_rows == 0 ? &no_rows : csr.row_offsets.raw_data();
  const index* const columns = csr.column_indices.raw_data();
  if (csr.num_rows != 0 && csr.row_offsets.empty()) fail(call, "Eigen needs the row offsets");
  require_no_fault(call, detail::structure_fault(default_context(), csr));
  for (std::size_t i = 0; i < csr.num_rows; ++i) {
    const index* const last = columns + offsets[i + 1];
    if (std::adjacent_find(columns + offsets[i], last, std::greater_equal<>()) == last) continue;
    fail<format_exception>(call, "Eigen needs columns that rise, and those of row ", i,
                           " do not; call spla::convert(A, A) first");
  }
  using sparse =
      Eigen::SparseMatrix<eigen_scalar_t<typename Csr::value_type>, Eigen::RowMajor, index>;
  return Eigen::Map<const sparse>(csr.num_rows, csr.num_cols, csr.num_entries, offsets, columns,
                                  detail::eigen_pointer(csr.values.raw_data()));
}

template <class View>
auto eigen_map_of_dense(const View& view) {
  using element = typename View::element_type;
  using scalar = eigen_scalar_t<element>;
  if constexpr (dense_operand<View>) {
    constexpr int order = by_rows<typename View::orientation> ? Eigen::RowMajor : Eigen::ColMajor;
    using matrix =
        const_like<Eigen::Matrix<scalar, Eigen::Dynamic, Eigen::Dynamic, order>, element>;
    return Eigen::Map<matrix, Eigen::Unaligned, Eigen::OuterStride<>>(
        detail::eigen_pointer(view.values.raw_data()), view.num_rows, view.num_cols,
        Eigen::OuterStride<>(view.pitch));
  } else {
    using vector = const_like<Eigen::Matrix<scalar, Eigen::Dynamic, 1>, element>;
    if constexpr (View::is_contiguous) {
      return Eigen::Map<vector>(detail::eigen_pointer(view.raw_data()), view.size());
    } else {
      return Eigen::Map<vector, Eigen::Unaligned, Eigen::InnerStride<>>(
          detail::eigen_pointer(view.raw_data()), view.size(), Eigen::InnerStride<>(view.stride()));
    }
  }
}

}  // namespace detail

namespace interop {

/// An Eigen matrix, array, map, `Ref` or block as a spla view, writable if the source is:
///
/// - a row-major sparse matrix as a `csr_matrix_view`, whose indices are read-only;
/// - a column-major one as a `transposed_view` of CSR, all read-only;
/// - a dense type that is a vector at compile time as an `array_view` or `strided_view`;
/// - any other dense type as an `array2d_view`.
///
/// A temporary matrix and an expression with no storage do not compile. Throws
/// `invalid_input_exception` for a sparse matrix that is not compressed, a sparse block that starts
/// after the first entry, a dense matrix whose inner stride is not 1, and strides that make
/// elements overlap or run backwards.
template <class Source>
  requires requires { typename detail::bare<Source>::PlainObject; }
auto view_of_eigen(Source&& source) {
  using type = detail::bare<Source>;
  constexpr bool lasts = std::is_lvalue_reference_v<Source> || !detail::eigen_may_own<type>;
  constexpr bool is_sparse = std::derived_from<type, Eigen::SparseCompressedBase<type>>;
  constexpr bool is_dense = (type::Flags & Eigen::DirectAccessBit) != 0;
  static_assert(lasts,
                "spla: a view of a temporary Eigen matrix would dangle; name the matrix first");
  static_assert(is_sparse || is_dense,
                "spla: this Eigen expression has no storage to view; assign it to a matrix first");
  if constexpr (is_sparse) {
    static_assert(!type::IsVectorAtCompileTime, "spla: there is no view of a sparse vector");
    return detail::view_of_eigen_sparse(source);
  } else if constexpr (is_dense) {
    return detail::view_of_eigen_dense(source);
  }
}

/// A host vector, dense matrix or CSR matrix as an `Eigen::Map`. A dense one is writable if the
/// source is; a sparse one is read-only. A temporary owner does not compile.
///
/// Eigen assumes that columns rise within each row, so this reads a CSR matrix's indices and throws
/// `format_exception` if they do not, or are broken. Throws `invalid_input_exception` if there are
/// rows but no offsets.
template <class Source>
  requires(vector_operand<Source> || dense_operand<Source> || has_format<Source, csr_format>)
auto eigen_map_of(Source&& source) {
  using namespace detail;
  constexpr const char* call = "interop::eigen_map_of";
  static_assert(std::same_as<typename input_t<Source>::memory_space, host_memory>,
                "spla: Eigen maps only arrays that are stored in host memory");
  static_assert(std::is_lvalue_reference_v<Source> || (spla_type<Source> && !owner<Source>),
                "spla: a map of a temporary would dangle; name it first");
  if constexpr (csr_or_coo_operand<Source>) {
    return eigen_map_of_csr(call, input_of(call, source));
  } else {
    return eigen_map_of_dense(view_of(call, source));
  }
}

}  // namespace interop
}  // namespace spla
