// A matrix analysed once, for fast products with many vectors.
#pragma once

#include <spla/backend/common/semiring.h>
#include <spla/core/kept_scratch.h>
#include <spla/core/owner_shape.h>
#include <spla/multiply/multiply.h>
#include <spla/multiply/vector.h>
#include <spla/plan/options.h>
#include <spla/plan/planned_matrix.h>
#include <spla/plan/source.h>

#include <concepts>
#include <cstddef>
#include <optional>
#include <string_view>
#include <type_traits>
#include <utility>

namespace spla {
namespace detail {

template <class Value, class Space, class Source>
struct plan_view {
  using memory_space = Space;

  std::size_t num_rows;
  std::size_t num_cols;
  const planned_matrix<Value, Space>* planned;
  const Source* followed;  // null if the plan holds a copy
  const kept_scratch<Space>* scratch;
  bool is_ordered;  // the copy has no duplicates
};

template <class Visit, class Value, class Space, class Source>
void visit_arrays(const Visit& visit, const plan_view<Value, Space, Source>& plan) {
  if (plan.followed != nullptr) visit_arrays(visit, *plan.followed);
}

template <class Value, class Space, class Source, class Input, class Sum, class Output>
void multiply_stored(const context& ctx, Space space, const plan_view<Value, Space, Source>& plan,
                     const Input* x, row_update<Sum, Output> update) {
  plan.scratch->lend(ctx, [&] {
    if (plan.followed != nullptr) {
      multiply_stored(ctx, space, *plan.followed, x, update);
    } else {
      plan.planned->multiply(ctx, x, plus_times<Sum, Output>{update});
    }
  });
}

template <class Value, class Space, class Source, class Input, class Ring>
void multiply_over(const context& ctx, const plan_view<Value, Space, Source>& plan, const Input* x,
                   const Ring& ring) {
  if (plan.followed != nullptr) {
    multiply_over(ctx, *plan.followed, x, ring);
    return;
  }
  if (!plan.is_ordered) {
    fail("multiply", "a semiring must see each entry whole, but the plan was made from CSR whose ",
         "columns do not rise within each row; spla::convert that matrix first");
  }
  plan.scratch->lend(ctx, [&] { plan.planned->multiply(ctx, x, ring); });
}

}  // namespace detail

/// Replaces a matrix in `multiply`. By default it holds a copy, laid out to move few bytes; the
/// layouts follow from the pattern alone, so results repeat bit for bit.
///
/// A floating-point product with contiguous vectors allocates nothing, does not wait and can be
/// captured in a CUDA graph. Several contexts and graphs may use one plan at once. It holds scratch
/// memory for the context that built it and for the first graph; the others have their own.
///
/// The template arguments are deduced. `Source` is the view type that a plan with no copy refers
/// to. A plan moves but does not copy; freeing one waits for the device.
template <class Index, class Value, class Space,
          class Source = detail::const_csr_view<Index, Value, Space>>
class spmv_plan : public detail::owner_shape, public detail::product_access {
 public:
  using index_type = Index;
  using value_type = Value;
  using memory_space = Space;

  spmv_plan() = default;

  /// Plans any matrix or view in `Space`, `transposed(A)` and `adjoint(A)` included. Waits.
  ///
  /// Throws `format_exception` for broken indices, `format_conversion_exception` for a value that a
  /// float copy cannot hold, `invalid_input_exception` for `no_copy` of a temporary or of another
  /// type than `Source`, and `runtime_exception` if a copy does not fit.
  template <matrix_operand Matrix>
  spmv_plan(const context& ctx, Matrix&& A, const plan_options& options = {})
      : owner_shape(A.num_rows, A.num_cols, A.num_entries),
        spelling_(detail::spelling_of<detail::bare<Matrix>>()) {
    using namespace detail;
    const auto matrix = checked_view(plan_call, A);
    if (options.storage == plan_storage::float_copy && !library_value<Value>) {
      fail(plan_call, "a float copy needs float or double values");
    }
    if (options.storage == plan_storage::no_copy) {
      start_following<Matrix>(ctx, matrix);
    } else if (!try_to_copy(ctx, matrix, options)) {
      fail<runtime_exception>(
          plan_call, "a copy of this ", num_rows, " x ", num_cols, " matrix with ", num_entries,
          " entries does not fit in memory, in max_bytes or in a plan's 31-bit ",
          "row and column numbers; plan_storage::no_copy follows A instead");
    }
    wait_for_stream(ctx, Space{});
  }

  template <matrix_operand Matrix>
  explicit spmv_plan(Matrix&& A, const plan_options& options = {})
      : spmv_plan(detail::after_all_streams(Space{}), std::forward<Matrix>(A), options) {}

  /// Takes the values of a matrix with the planned one's pattern, in the same order and through the
  /// same `transposed` or `adjoint`. A plan with no copy takes any valid pattern of the same size,
  /// and refers to that matrix from now on. Anything but CSR is first converted, and a format that
  /// drops zeros is planned afresh if its entries have changed.
  ///
  /// Waits while it checks the pattern; the values then move in the order of the stream. Throws
  /// `invalid_input_exception` for another shape or pattern, or for a change that a captured graph
  /// would miss, and otherwise as the constructor; the plan is then as it was.
  template <matrix_operand Matrix>
  void update_values(const context& ctx, Matrix&& A) {
    using namespace detail;
    constexpr const char* call = "spmv_plan::update_values";
    const auto matrix = checked_view(call, A);
    if (const std::string_view given = spelling_of<bare<Matrix>>(); given != spelling_) {
      fail(call, "the plan was made from ", spelling_, " but is given ", given);
    }
    mark_.require_shape(call, "A", matrix);
    if (followed_) {
      pattern_mark given = mark_;  // any pattern of that size will do
      if (!drops_zeros<bare<Matrix>>()) given.num_entries = matrix.num_entries;
      mark_.require_same(call, "A", given);
      follow<Matrix>(ctx, call, matrix);
    } else {
      const auto csr = as_csr(ctx, call, matrix);
      if (!drops_zeros<bare<Matrix>>() || scratch_.is_in_a_graph() || mark_.matches(csr.mark())) {
        mark_.require_same(call, "A", csr.mark());
        planned_.take_values(ctx, call, csr.view);
      } else if (!try_to_plan(ctx, csr, planned_.is_in_float())) {
        fail<runtime_exception>(call, "A has new entries, and its copy does not fit in max_bytes");
      }
    }
    num_entries = matrix.num_entries;
  }

  template <matrix_operand Matrix>
  void update_values(Matrix&& A) {
    update_values(detail::after_all_streams(Space{}), std::forward<Matrix>(A));
    detail::wait_for_stream(default_context(), Space{});
  }

  /// The chosen storage and layouts, and the bytes held. It prints with `<<`. Does not wait.
  [[nodiscard]] plan_description describe() const {
    const description whole{"plan", num_rows, num_cols, num_entries,
                            planned_.bytes() + scratch_.bytes()};
    if (followed_) return {whole, plan_storage::no_copy, {{"original", num_rows, num_entries}}};
    return {whole, planned_.is_in_float() ? plan_storage::float_copy : plan_storage::copy,
            planned_.layouts()};
  }

  void swap(spmv_plan& other) noexcept { std::swap(*this, other); }

 private:
  friend detail::product_access;
  using stored_value = detail::compute_t<Value>;

  [[nodiscard]] auto product_view(std::string_view call) const {
    if (!detail::has_shape(mark_, num_rows, num_cols)) {
      detail::fail(call, "the plan's num_rows or num_cols has been changed");
    }
    return detail::plan_view<stored_value, Space, Source>{
        num_rows, num_cols, &planned_, followed_ ? &*followed_ : nullptr, &scratch_, is_ordered_};
  }

  template <class Matrix>
  static constexpr bool can_follow =
      lasting_operand<Matrix> && std::same_as<detail::input_t<Matrix>, Source>;

  template <class Matrix>
  static auto checked_view(std::string_view call, const Matrix& A) {
    detail::require_plan_space<Space, Matrix>();
    static_assert(
        std::same_as<detail::compute_t<typename Matrix::value_type>, stored_value>,
        "spla: a plan has its matrix's value type; for less, use plan_storage::float_copy");
    return detail::input_of(call, A);
  }

  // Returns false, and changes nothing, if the copy would be larger than allowed.
  template <class Csr>
  bool try_to_plan(const context& ctx, const Csr& csr, bool in_float) {
    detail::planned_matrix<stored_value, Space> planned(ctx, csr.view, in_float,
                                                        detail::hardware_of(ctx, Space{}));
    detail::kept_scratch<Space> scratch;
    scratch.reserve(ctx, planned.scratch_bytes());
    if (planned.bytes() + scratch.bytes() > max_bytes_) return false;
    planned.allocate_values(ctx);
    planned.take_values(ctx, detail::plan_call, csr.view);
    planned.detach();
    mark_ = csr.mark();
    is_ordered_ = csr.survey.is_ordered();
    planned_ = std::move(planned);
    scratch_ = std::move(scratch);
    return true;
  }

  template <class View>
  bool try_to_copy(const context& ctx, const View& matrix, const plan_options& options) {
    if (detail::greater(num_rows, num_cols) > detail::largest_planned_dimension) return false;
    max_bytes_ = options.max_bytes;
    bool is_planned = false;
    const bool fits = detail::fits_in_memory([&] {
      is_planned = try_to_plan(ctx, detail::as_csr(ctx, detail::plan_call, matrix),
                               options.storage == plan_storage::float_copy);
    });
    return fits && is_planned;
  }

  template <class Matrix, class View>
  void follow([[maybe_unused]] const context& ctx, std::string_view call,
              [[maybe_unused]] const View& matrix) {
    if constexpr (can_follow<Matrix>) {
      if (scratch_.is_in_a_graph() &&
          !detail::has_same_arrays(followed_.value_or(matrix), matrix)) {
        detail::fail(call, "a graph has captured this plan with the arrays that it follows now");
      }
      detail::require_no_fault(call, structure_fault(ctx, matrix));
      followed_ = matrix;
    } else {
      detail::fail(call, "a plan with no copy cannot follow ",
                   lasting_operand<Matrix> ? "a matrix whose view type is not its Source"
                                           : "a temporary matrix");
    }
  }

  template <class Matrix, class View>
  void start_following(const context& ctx, const View& matrix) {
    using namespace detail;
    follow<Matrix>(ctx, plan_call, matrix);
    if constexpr (can_follow<Matrix>) {
      if (num_rows == 0) return;
      // A trial product sizes the scratch memory. If it does not fit, products allocate their own.
      fits_in_memory([&] {
        scratch_.reserve_for(ctx, [&] {
          const buffer<stored_value, Space> vectors(ctx, num_cols + num_rows);
          clear_bytes(ctx, whole(vectors));
          const auto x = input_of(plan_call, whole(vectors).subarray(0, num_cols));
          detail::multiply(ctx, stored_value(1), matrix, x, stored_value(1),
                           whole(vectors).subarray(num_cols, num_rows));
        });
      });
    }
  }

  detail::pattern_mark mark_{
      {num_rows, num_cols, num_entries}};  // the public shape can be written to
  bool is_ordered_ = true;
  detail::planned_matrix<stored_value, Space> planned_;
  std::optional<Source> followed_;
  detail::kept_scratch<Space> scratch_;
  std::size_t max_bytes_ = SIZE_MAX;
  std::string_view spelling_ = "A";
};

template <matrix_operand Matrix>
spmv_plan(const context&, const Matrix&, const plan_options& = {})
    -> spmv_plan<typename detail::plan_source<Matrix>::index_type, typename Matrix::value_type,
                 typename Matrix::memory_space, typename detail::plan_source<Matrix>::view>;

template <matrix_operand Matrix>
spmv_plan(const Matrix&, const plan_options& = {})
    -> spmv_plan<typename detail::plan_source<Matrix>::index_type, typename Matrix::value_type,
                 typename Matrix::memory_space, typename detail::plan_source<Matrix>::view>;

}  // namespace spla
