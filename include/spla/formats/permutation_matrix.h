// A permutation matrix that owns its array, and its view.
#pragma once

#include <spla/core/owner_shape.h>
#include <spla/formats/array1d.h>
#include <spla/formats/coo_matrix.h>
#include <spla/formats/permuting.h>
#include <spla/views/permutation_matrix_view.h>

#include <cstddef>
#include <iterator>
#include <utility>

namespace spla {

/// The matrix P whose row i has its 1 in column `permutation[i]`: element i of P x is
/// `x[permutation[i]]`, and `transposed(P)` undoes that. It is an input wherever a sparse matrix
/// is. Every call that uses it, `multiply` too, first waits to check the array, and throws
/// `format_exception` if it is not a permutation. Otherwise members wait and throw as `array1d`'s.
template <class Index, class Space>
class permutation_matrix : public detail::owner_shape,
                           public detail::permutation_members<permutation_matrix<Index, Space>,
                                                              array_view<Index, Space>> {
 public:
  array1d<Index, Space> permutation;

  permutation_matrix() = default;

  /// The identity. Throws `invalid_input_exception` for a size past the index type.
  explicit permutation_matrix(std::size_t size) : permutation_matrix(default_context(), size) {}
  permutation_matrix(const context& ctx, std::size_t size)
      : owner_shape(checked_shape(size)), permutation(ctx, counting_array<Index>(size)) {}

  /// A copy of an array in any space. Throws `invalid_input_exception` unless it has `size`
  /// elements, and `format_exception` if they are not a permutation.
  template <vector_operand Array>
  permutation_matrix(std::size_t size, const Array& columns)
      : owner_shape(checked_shape(size)), permutation(columns) {
    require_permutation(default_context());
  }
  template <vector_operand Array>
  permutation_matrix(const context& ctx, std::size_t size, const Array& columns)
      : owner_shape(checked_shape(size)), permutation(ctx, columns) {
    require_permutation(ctx);
  }

  /// A copy of a permutation matrix or view in any space, unchecked.
  template <has_format<permutation_format> Source>
  permutation_matrix(const Source& source) {
    detail::assign(default_context(), call, source, *this);
  }
  template <has_format<permutation_format> Source>
  permutation_matrix(const context& ctx, const Source& source) {
    detail::copy_and_wait(ctx, call, source, *this);
  }

  /// Becomes the identity, unless it has this size already.
  void resize(std::size_t size) {
    if (size == num_rows && size == permutation.size()) return;
    *this = permutation_matrix(detail::array_access::home(permutation), size);
  }

  void swap(permutation_matrix& other) noexcept { std::swap(*this, other); }

 private:
  static constexpr const char* call = "permutation_matrix";

  static owner_shape checked_shape(std::size_t size) {
    detail::require_shape_fits<permutation_matrix>(call, size, size, size);
    return {size, size, size};
  }

  void require_permutation(const context& ctx) const {
    detail::require_no_fault(call, detail::structure_fault(ctx, detail::input_of(call, *this)));
  }
};

}  // namespace spla
