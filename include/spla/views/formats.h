// The tags that name each storage format, and the owners that views refer to by name.
#pragma once

#include <spla/core/memory_space.h>

namespace spla {

/// The nested `format` type of each container and view.
struct array1d_format {};
struct array2d_format {};
struct csr_format {};
struct coo_format {};
struct dia_format {};
struct ell_format {};
struct hyb_format {};
struct bsr_format {};
struct permutation_format {};
struct transposed_format {};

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
