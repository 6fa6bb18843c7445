// Solves with one triangle of a sparse matrix.
#pragma once

#include <spla/backend/cuda/triangular_solve.h>
#include <spla/backend/host/triangular_solve.h>
#include <spla/core/description.h>
#include <spla/core/kept_scratch.h>
#include <spla/core/owner_shape.h>
#include <spla/core/triangle.h>
#include <spla/formats/csr_adapter.h>
#include <spla/formats/dense_operands.h>
#include <spla/plan/source.h>
#include <spla/triangular/packed_triangle.h>

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <utility>

namespace spla {

/// Whether a triangle's diagonal is the matrix's own, or ones whatever the matrix holds there.
enum class diagonal_kind : std::uint8_t { stored, unit };

/// A copy of one triangle T of a square sparse matrix, analysed for many solves of T x = b. Entries
/// outside the triangle are ignored, and `num_entries` counts those that are used.
///
/// Several contexts may use one plan at once, and each but the one that built it allocates scratch
/// memory on its first solve. A graph may not run beside another use of its plan. The template
/// arguments are deduced. A plan moves but does not copy; freeing one waits for the device.
template <class Index, class Value, class Space>
class triangular_plan : public detail::owner_shape {
  static_assert(detail::library_value<Value>,
                "spla: a triangular solve needs float or double values, real or complex");

 public:
  using index_type = Index;
  using value_type = Value;
  using memory_space = Space;

  triangular_plan() = default;

  /// Plans the `lower` or `upper` triangle of any sparse matrix or view in `Space`. For
  /// `transposed(A)` or `adjoint(A)`, `part` refers to the view and not to A. Waits.
  ///
  /// Throws `invalid_input_exception` if A is not square or `part` is `both`, `format_exception`
  /// for broken indices, and `numerical_exception`, with the first such row, if a `stored` diagonal
  /// entry is missing or zero.
  template <sparse_operand Matrix>
  triangular_plan(const context& ctx, const Matrix& A, triangle part,
                  diagonal_kind diagonal = diagonal_kind::stored)
      : spelling_(detail::spelling_of<Matrix>()) {
    constexpr const char* call = "triangular_plan";
    detail::require_square(call, A);
    if (part == triangle::both) detail::fail(call, "the triangle must be lower or upper");
    analyse(ctx, call, ordered(ctx, call, A).view, part == triangle::upper,
            diagonal == diagonal_kind::unit);
  }

  template <sparse_operand Matrix>
  triangular_plan(const Matrix& A, triangle part, diagonal_kind diagonal = diagonal_kind::stored)
      : triangular_plan(detail::after_all_streams(Space{}), A, part, diagonal) {}

  /// Solves T x = b, for vectors or for each column of dense matrices, in the widest of the three
  /// element types. x may be b, and is never resized. Results repeat bit for bit; values that are
  /// not finite spread to the unknowns that depend on them.
  ///
  /// Does not wait, and can be captured in a CUDA graph. Allocates nothing, except on a context's
  /// first solve in a type wider than the plan's. Throws `invalid_input_exception`, with x
  /// untouched, if a shape does not match or x shares only part of its memory with b.
  template <columns_operand X, columns_operand B>
  void solve(const context& ctx, X&& x, const B& b) const {
    using namespace detail;
    using output = view_t<X>;
    using sum = common_t<Value, typename output::value_type, typename input_t<B>::value_type>;
    if constexpr (require_one_space<triangular_plan, output, input_t<B>>() &&
                  require_storable<sum, typename output::element_type>()) {
      constexpr const char* call = "triangular_plan::solve";
      const auto unknown = view_of(call, x);
      const auto given = input_of(call, b);
      require_shape(call, "b", given, packed_.size(), cols_of(given));
      require_shape(call, "x", unknown, packed_.size(), cols_of(given));
      if constexpr (generated<B>) {
        static_assert(vector_operand<X>, "spla: x must be a vector if b is a generated array");
        copy_elements(ctx, call, given, unknown);
        solve_columns(ctx, block_of(unknown), block_of(unknown).read_only());
      } else {
        require_same_or_disjoint(call, "b", given, "x", unknown);
        solve_columns(ctx, block_of(unknown), block_of(given));
      }
    }
  }

  template <columns_operand X, columns_operand B>
  void solve(X&& x, const B& b) const {
    solve(default_context(), x, b);
  }

  /// Takes the values of a matrix whose triangle has the planned pattern, in any format and order
  /// but through the same `transposed` or `adjoint`. DIA, which drops zeros, is planned afresh if
  /// its entries have changed.
  ///
  /// Waits. Throws `invalid_input_exception` for another shape or pattern, or for a change that a
  /// captured graph would miss, and otherwise as the constructor; the plan is then as it was.
  template <sparse_operand Matrix>
  void update_values(const context& ctx, const Matrix& A) {
    using namespace detail;
    constexpr const char* call = "triangular_plan::update_values";
    if (const std::string_view given = spelling_of<Matrix>(); given != spelling_) {
      fail(call, "the plan was made from ", spelling_, " but is given ", given);
    }
    mark_.require_shape(call, "A", A);
    const auto csr = ordered(ctx, call, A);
    const pattern_mark given = packed_.mark_of(ctx, csr.view);
    if (drops_zeros<Matrix>() && !mark_.matches(given) && !scratch_.is_in_a_graph()) {
      analyse(ctx, call, csr.view, packed_.is_upper(), packed_.is_unit());
      return;
    }
    mark_.require_same(call, "A", given);
    packed_.require_diagonal(ctx, call, csr.view);
    packed_.take_values(ctx, csr.view);
    wait_for_stream(ctx, Space{});
  }

  template <sparse_operand Matrix>
  void update_values(const Matrix& A) {
    update_values(detail::after_all_streams(Space{}), A);
  }

  /// The triangle's size and the memory that the plan holds. Does not wait.
  [[nodiscard]] description describe() const {
    return {"triangular plan", num_rows, num_cols, num_entries, bytes()};
  }

  /// The same as `describe().bytes`.
  [[nodiscard]] std::size_t bytes() const { return packed_.bytes() + scratch_.bytes(); }

  void swap(triangular_plan& other) noexcept { std::swap(*this, other); }

 private:
  using stored_value = detail::compute_t<Value>;

  template <class Matrix>
  static auto ordered(const context& ctx, std::string_view call, const Matrix& A) {
    static_assert(std::same_as<typename Matrix::memory_space, Space>,
                  "spla: a plan is made from a matrix in its own memory space");
    static_assert(std::same_as<detail::compute_t<typename Matrix::value_type>, stored_value>,
                  "spla: a plan has its matrix's value type");
    return detail::in_order<Index>(ctx, call, A);
  }

  template <class Csr>
  void analyse(const context& ctx, std::string_view call, const Csr& csr, bool is_upper,
               bool is_unit) {
    detail::packed_triangle<Index, stored_value, Space> packed(ctx, call, csr, is_upper, is_unit);
    detail::kept_scratch<Space> scratch;
    scratch.reserve(ctx, detail::substitution_bytes<stored_value>(packed.size()));
    const detail::pattern_mark mark = packed.mark_of(ctx, csr);
    detail::wait_for_stream(ctx, Space{});
    mark_ = mark;
    static_cast<owner_shape&>(*this) = {packed.size(), packed.size(), packed.entries()};
    packed_ = std::move(packed);
    scratch_ = std::move(scratch);
  }

  template <class X, class B>
  void solve_columns(const context& ctx, detail::dense_block<X> x,
                     detail::dense_block<const B> b) const {
    if (x.empty()) return;
    scratch_.lend(ctx, [&] {
      for (std::size_t j = 0; j < x.cols; ++j) {
        detail::substitute(ctx, Space{}, packed_.rows(),
                           detail::spaced_elements<X>{&x(0, j), x.step()},
                           detail::spaced_elements<const B>{&b(0, j), b.step()});
      }
    });
  }

  detail::packed_triangle<Index, stored_value, Space> packed_;
  detail::pattern_mark mark_;
  detail::kept_scratch<Space> scratch_;
  std::string_view spelling_ = "A";
};

template <sparse_operand Matrix>
triangular_plan(const context&, const Matrix&, triangle, diagonal_kind = {})
    -> triangular_plan<typename Matrix::container::index_type, typename Matrix::value_type,
                       typename Matrix::memory_space>;

template <sparse_operand Matrix>
triangular_plan(const Matrix&, triangle, diagonal_kind = {})
    -> triangular_plan<typename Matrix::container::index_type, typename Matrix::value_type,
                       typename Matrix::memory_space>;

/// Solves T x = b once, where T is the named triangle of A. It makes a `triangular_plan`, which
/// costs many solves. Waits. Throws as the plan and its `solve` do, with x untouched.
template <sparse_operand Matrix, columns_operand X, columns_operand B>
void solve_triangular(const context& ctx, const Matrix& A, X&& x, const B& b, triangle part,
                      diagonal_kind diagonal = diagonal_kind::stored) {
  const detail::call_scope scope(ctx);
  const triangular_plan plan(ctx, A, part, diagonal);
  plan.solve(ctx, x, b);
  detail::wait_for_stream(ctx, typename Matrix::memory_space{});
}

template <sparse_operand Matrix, columns_operand X, columns_operand B>
void solve_triangular(const Matrix& A, X&& x, const B& b, triangle part,
                      diagonal_kind diagonal = diagonal_kind::stored) {
  spla::solve_triangular(default_context(), A, x, b, part, diagonal);
}

}  // namespace spla
