// The matrix of a system, in the form whose products are fastest for the solve at hand.
#pragma once

#include <spla/core/buffer.h>
#include <spla/core/exception.h>
#include <spla/formats/unsorted_csr.h>
#include <spla/iterative/row_sizes.h>
#include <spla/iterative/solver_operator.h>
#include <spla/plan/packed_matrix.h>
#include <spla/plan/strip_matrix.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>
#include <utility>

namespace spla::detail {

// It starts as CSR: the caller's own where that will do, and otherwise a copy. If it is large, it
// becomes strips or a plan's other layouts. One that lasts never refers to the caller's memory.
template <class Index, class Value, class T, class Space>
class system_matrix final : public solver_operator<T, Space> {
  using csr = owned_csr<Index, Value, Space>;
  using packed = packed_matrix<compute_t<Value>, Space, false>;

 public:
  // Takes a const view, and checks it. Waits.
  template <class Matrix>
  system_matrix(const context& ctx, std::string_view call, const Matrix& A, lifetime life)
      : solver_operator<T, Space>(A),
        source_(ctx, call, A),
        rows_(source_.view),
        unread_dots_(ctx, any_on_device<Space> ? 1 : 0),
        largest_(ctx, A.num_rows),
        mark_(source_.mark()),
        is_worth_planning_(is_worth_a_plan(rows_)) {
    detail::find_largest_in_rows(ctx, rows_, source_.survey.longest_row, largest_.data());
    // One warp takes a whole row of CSR, whereas a plan shares a long one out.
    constexpr std::size_t longest_for_a_warp = 8192;
    if (any_on_device<Space> && source_.survey.longest_row > longest_for_a_warp &&
        greater(A.num_rows, A.num_cols) <= largest_planned_dimension) {
      is_worth_planning_ = true;
      expect_many_products(ctx);
    }
    if (life == lifetime::object) make_lasting(ctx, call);
  }

  void apply(const context& ctx, const T* x, T* y) override {
    const plus_times<T, T> ring{{y, 1, 0}};
    if (packed_) {
      packed_->multiply(ctx, x, ring);
    } else if constexpr (any_on_device<Space>) {
      // The same kernels serve with and without dots, which spares compiling two more.
      apply_with_dots(ctx, x, y, nullptr, unread_dots_.data());
    } else {
      multiply_fused(ctx, x, ring);
    }
  }

  void apply_with_dots(const context& ctx, const T* x, T* y, const T* w,
                       product_dots<T>* dots) override {
    if constexpr (any_on_device<Space>) {
      if (!packed_) {
        multiply_fused(ctx, x, dotted_product<T>{{{y, 1, 0}}, w, dots}, strip_dots_.data());
        return;
      }
    }
    solver_operator<T, Space>::apply_with_dots(ctx, x, y, w, dots);
  }

  // Without the memory for it, products stay as they are.
  void expect_many_products(const context& ctx) override {
    if (!std::exchange(is_worth_planning_, false)) return;
    if (!fits_in_memory([&] { plan(ctx); })) return;
    rows_ = {};
    source_ = {};
  }

  [[nodiscard]] const double* largest_in_rows() const override { return largest_.data(); }

  // For one that lasts. Returns false, and changes nothing, if A has another pattern. Waits.
  template <class Matrix>
  [[nodiscard]] bool take_values(const context& ctx, std::string_view call, const Matrix& A) {
    const unsorted_csr<Index, Value, Space> fresh(ctx, call, A);
    if (!mark_.matches(fresh.mark())) return false;
    const auto& given = fresh.view;
    detail::find_largest_in_rows(ctx, given, fresh.survey.longest_row, largest_.data());
    if (packed_) {
      packed_->take_values(ctx, call, given);
    } else if (!strips_.empty()) {
      strips_.take_values(ctx, given);
    } else {
      detail::copy_elements(ctx, call, given.values, whole(copy_.values));
    }
    return true;
  }

 private:
  void plan(const context& ctx) {
    strip_matrix<compute_t<Value>, Space> strips(ctx, rows_);
    if (!strips.empty()) {
      strip_dots_ = {ctx, any_on_device<Space> ? strips.strip_count() : 0};
      strips_ = std::move(strips);
      return;
    }
    packed layouts(ctx, rows_, false, detail::hardware_of(ctx, Space{}));
    layouts.allocate_values(ctx);
    layouts.take_values(ctx, plan_call, rows_);
    packed_ = std::move(layouts);
  }

  void make_lasting(const context& ctx, std::string_view call) {
    expect_many_products(ctx);
    if (!packed_ && strips_.empty()) {
      copy_ = csr::copy_of(ctx, call, rows_);
      rows_ = copy_.view();
      source_ = {};
    }
    copy_.detach();
    strips_.detach();
    strip_dots_.detach();
    unread_dots_.detach();
    largest_.detach();
    detail::wait_for_stream(ctx, Space{});
  }

  template <class Ring, class... Dots>
  void multiply_fused(const context& ctx, const T* x, const Ring& ring, Dots*... of_strips) const {
    if (!strips_.empty()) {
      strips_.multiply(ctx, x, ring, of_strips...);
    } else if (this->num_rows != 0) {
      detail::multiply_short_rows(ctx, Space{}, rows_, x, ring);
    }
  }

  unsorted_csr<Index, Value, Space> source_;
  typename csr::view_type rows_;
  csr copy_;  // of one that lasts
  strip_matrix<compute_t<Value>, Space> strips_;
  std::optional<packed> packed_;
  buffer<product_dots<T>, Space> strip_dots_;
  buffer<product_dots<T>, Space> unread_dots_;
  buffer<double, Space> largest_;
  pattern_mark mark_;
  bool is_worth_planning_ = false;
};

template <class Matrix, class T>
using system_matrix_for = system_matrix<common_index_t<Matrix>, typename Matrix::value_type, T,
                                        typename Matrix::memory_space>;

template <class T, class Space>
using operator_pointer = std::unique_ptr<solver_operator<T, Space>>;

// A matrix is checked, which waits. A plan or an operator is only referred to.
template <class T, class Space, operator_operand Operator>
operator_pointer<T, Space> make_solver_operator(const context& ctx, std::string_view call,
                                                Operator& A, lifetime life = lifetime::call) {
  static_assert(std::same_as<common_t<typename Operator::value_type, T>, T>,
                "spla: a solver's x must be at least as precise as A, and complex if A is");
  if constexpr (matrix_operand<Operator>) {
    return std::make_unique<system_matrix_for<bare<Operator>, T>>(ctx, call, input_of(call, A),
                                                                  life);
  } else {
    return std::make_unique<borrowed_operator<T, Space, Operator>>(call, A);
  }
}

}  // namespace spla::detail
