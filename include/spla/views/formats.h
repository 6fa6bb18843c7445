// The tags that name each storage format, and the owners that views refer to by name.
#pragma once

#include <spla/core/memory_space.h>

namespace spla {

struct array1d_format {};      ///< The `format` tag of a vector.
struct array2d_format {};      ///< The `format` tag of a dense matrix.
struct csr_format {};          ///< The `format` tag of compressed sparse rows.
struct coo_format {};          ///< The `format` tag of coordinate triplets.
struct dia_format {};          ///< The `format` tag of diagonals.
struct ell_format {};          ///< The `format` tag of ELLPACK.
struct hyb_format {};          ///< The `format` tag of ELL plus COO.
struct bsr_format {};          ///< The `format` tag of CSR of dense blocks.
struct permutation_format {};  ///< The `format` tag of a permutation matrix.
struct transposed_format {};   ///< The `format` tag of a `transposed_view`.

/// Element (i, j) of a dense matrix is `values[i * pitch + j]`.
struct row_major {};

/// Element (i, j) of a dense matrix is `values[j * pitch + i]`.
struct column_major {};

template <class T, class Space>
class array1d;
template <class Value, class Space, class Order = row_major>
class array2d;
template <class Index, class Value, class Space>
class csr_matrix;
template <class Index, class Value, class Space>
class coo_matrix;
template <class Index, class Value, class Space>
class dia_matrix;
template <class Index, class Value, class Space>
class ell_matrix;
template <class Index, class Value, class Space>
class hyb_matrix;
template <class Index, class Value, class Space>
class bsr_matrix;

}  // namespace spla
