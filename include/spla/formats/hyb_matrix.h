// A matrix in hybrid ELL and COO format that owns its arrays, and its view.
#pragma once

#include <spla/formats/coo_matrix.h>
#include <spla/formats/ell_matrix.h>
#include <spla/views/hyb_matrix_view.h>

#include <cstddef>
#include <utility>

namespace spla {

/// The sum of an ELL and a COO matrix. A conversion gives `ell` the slots that at least a third of
/// the rows fill, which bounds the padding. Members wait and throw as `ell_matrix`'s.
template <class Index, class Value, class Space>
class hyb_matrix
    : public detail::sparse_owner<hyb_matrix_view<typename ell_matrix<Index, Value, Space>::view,
                                                  typename coo_matrix<Index, Value, Space>::view>> {
 public:
  using ell_matrix_type = ell_matrix<Index, Value, Space>;
  using coo_matrix_type = coo_matrix<Index, Value, Space>;

  ell_matrix_type ell;
  coo_matrix_type coo;

  hyb_matrix() = default;

  /// Both parts as their own constructors leave them, for the caller to fill.
  hyb_matrix(std::size_t rows, std::size_t cols, std::size_t ell_entries, std::size_t coo_entries,
             std::size_t entries_per_row, std::size_t alignment = detail::default_alignment)
      : hyb_matrix(default_context(), rows, cols, ell_entries, coo_entries, entries_per_row,
                   alignment) {}
  hyb_matrix(const context& ctx, std::size_t rows, std::size_t cols, std::size_t ell_entries,
             std::size_t coo_entries, std::size_t entries_per_row,
             std::size_t alignment = detail::default_alignment)
      : hyb_matrix::sparse_owner("hyb_matrix", rows, cols, ell_entries + coo_entries),
        ell(ctx, rows, cols, ell_entries, entries_per_row, alignment),
        coo(ctx, rows, cols, coo_entries) {}

  /// A copy of any matrix, as by `copy`.
  template <any_operand Source>
  hyb_matrix(const Source& source) {
    detail::assign(default_context(), "hyb_matrix", source, *this);
  }
  template <any_operand Source>
  hyb_matrix(const context& ctx, const Source& source) {
    detail::copy_and_wait(ctx, "hyb_matrix", source, *this);
  }

  hyb_matrix(const hyb_matrix&) = default;
  hyb_matrix(hyb_matrix&&) noexcept = default;
  hyb_matrix& operator=(hyb_matrix&&) noexcept = default;
  ~hyb_matrix() = default;

  hyb_matrix& operator=(const hyb_matrix& other) {
    if (this != &other) operator= <hyb_matrix>(other);
    return *this;
  }
  template <any_operand Source>
  hyb_matrix& operator=(const Source& source) {
    detail::assign(detail::home_of(*this), "hyb_matrix", source, *this);
    return *this;
  }

  /// Reallocates both parts, keeping what fits.
  void resize(std::size_t rows, std::size_t cols, std::size_t ell_entries, std::size_t coo_entries,
              std::size_t entries_per_row, std::size_t alignment = detail::default_alignment) {
    detail::resize_padded(*this, rows, cols, ell_entries, coo_entries, entries_per_row, alignment);
  }

  void swap(hyb_matrix& other) noexcept { std::swap(*this, other); }
};

}  // namespace spla
