// A system's matrix as a `solver_operator`, planned when that pays.
#pragma once

#include <spla/core/buffer.h>
#include <spla/core/exception.h>
#include <spla/formats/csr_adapter.h>
#include <spla/iterative/row_sizes.h>
#include <spla/iterative/solver_operator.h>
#include <spla/plan/solver_matrix.h>

#include <cstddef>
#include <memory>
#include <string_view>
#include <utility>

namespace spla::detail {

// It starts as CSR: the caller's arrays if possible, or else a copy. A large one is planned once
// many products are expected. With `lifetime::object` it keeps no reference to the caller's memory.
template <class Index, class Value, class T, class Space>
class system_matrix final : public solver_operator<T, Space> {
 public:
  // Takes a const view, and checks it. Waits.
  template <class Matrix>
  system_matrix(const context& ctx, std::string_view call, const Matrix& A, lifetime life)
      : solver_operator<T, Space>(A),
        source_(ctx, call, A),
        matrix_(source_.view),
        unread_dots_(ctx, any_on_device<Space> ? 1 : 0),
        largest_(ctx, A.num_rows),
        mark_(source_.mark()) {
    detail::find_largest_in_rows(ctx, source_.view, source_.survey.longest_row, largest_.data());
    // The CSR kernel gives a whole row to one warp, whereas a plan splits a long row.
    constexpr std::size_t longest_for_a_warp = 8192;
    if (any_on_device<Space> && source_.survey.longest_row > longest_for_a_warp) {
      plan_once(ctx, longest_for_a_warp);
    }
    if (life == lifetime::object) make_lasting(ctx, call);
  }

  void apply(const context& ctx, const T* x, T* y) override {
    const plus_times<T, T> ring{{y, 1, 0}};
    if (const auto* const planned = matrix_.in_several_kernels()) {
      planned->multiply(ctx, x, ring);
    } else if constexpr (any_on_device<Space>) {
      // Reusing the kernels that compute the dots avoids compiling two more.
      apply_with_dots(ctx, x, y, nullptr, unread_dots_.data());
    } else {
      matrix_.multiply_fused(ctx, x, ring);
    }
  }

  void apply_with_dots(const context& ctx, const T* x, T* y, const T* w,
                       product_dots<T>* dots) override {
    if constexpr (any_on_device<Space>) {
      if (matrix_.in_several_kernels() == nullptr) {
        matrix_.multiply_fused(ctx, x, dotted_product<T>{{{y, 1, 0}}, w, dots}, strip_dots_.data());
        return;
      }
    }
    solver_operator<T, Space>::apply_with_dots(ctx, x, y, w, dots);
  }

  void expect_many_products(const context& ctx) override { plan_once(ctx, least_planned_entries); }

  [[nodiscard]] const double* largest_in_rows(const context& /*ctx*/) override {
    return largest_.data();
  }

  // Needs `lifetime::object`. Returns false, and changes nothing, if A has another pattern. Waits.
  template <class Matrix>
  [[nodiscard]] bool take_values(const context& ctx, std::string_view call, const Matrix& A) {
    const unsorted_csr<Index, Value, Space> fresh(ctx, call, A);
    if (!mark_.matches(fresh.mark())) return false;
    detail::find_largest_in_rows(ctx, fresh.view, fresh.survey.longest_row, largest_.data());
    matrix_.take_values(ctx, call, fresh.view);
    return true;
  }

 private:
  // If the plan does not fit in memory, products stay on CSR.
  void plan_once(const context& ctx, std::size_t least_entries) {
    if (std::exchange(has_tried_planning_, true)) return;
    fits_in_memory([&] {
      decltype(matrix_) planned(source_.view);
      if (!planned.plan(ctx, least_entries)) return;
      strip_dots_ = {ctx, any_on_device<Space> ? planned.strip_count() : 0};
      matrix_ = std::move(planned);
      source_ = {};
    });
  }

  void make_lasting(const context& ctx, std::string_view call) {
    expect_many_products(ctx);
    matrix_.copy_unless_planned(ctx, call);
    source_ = {};
    matrix_.detach();
    strip_dots_.detach();
    unread_dots_.detach();
    largest_.detach();
    detail::wait_for_stream(ctx, Space{});
  }

  unsorted_csr<Index, Value, Space> source_;
  solver_matrix<Index, Value, Space, layout_set::all> matrix_;
  buffer<product_dots<T>, Space> strip_dots_;
  buffer<product_dots<T>, Space> unread_dots_;
  buffer<double, Space> largest_;
  pattern_mark mark_;
  bool has_tried_planning_ = false;
};

// The caller's `spmv_plan`. If it holds a copy, it gets the same fused kernels as the solver's own.
template <class T, class Space, class Plan>
class system_plan final : public borrowed_operator<T, Space, Plan> {
 public:
  system_plan(const context& ctx, std::string_view call, Plan& A)
      : borrowed_operator<T, Space, Plan>(call, A),
        plan_(detail::product_view_of(call, A)),
        strip_dots_(ctx, any_on_device<Space> ? plan_.planned->strip_count() : 0) {}

  void apply_with_dots(const context& ctx, const T* x, T* y, const T* w,
                       product_dots<T>* dots) override {
    if constexpr (any_on_device<Space>) {
      if (strip_dots_.size() != 0) {
        plan_.planned->multiply_strips(ctx, x, dotted_product<T>{{{y, 1, 0}}, w, dots},
                                       strip_dots_.data());
        return;
      }
    }
    solver_operator<T, Space>::apply_with_dots(ctx, x, y, w, dots);
  }

  [[nodiscard]] const double* largest_in_rows(const context& ctx) override {
    if (plan_.followed != nullptr || largest_.size() != 0) return largest_.data();
    using value = compute_t<typename Plan::value_type>;
    const buffer<value, Space> zeros(ctx, plan_.num_cols);
    detail::clear_bytes(ctx, whole(zeros));
    largest_ = {ctx, plan_.num_rows};
    plan_.scratch->lend(ctx, [&] {
      plan_.planned->multiply(ctx, zeros.data(), largest_term<value>{largest_.data()});
    });
    return largest_.data();
  }

 private:
  decltype(detail::product_view_of({}, std::declval<Plan&>())) plan_;
  buffer<product_dots<T>, Space> strip_dots_;
  buffer<double, Space> largest_;
};

template <class Matrix, class T>
using system_matrix_for = system_matrix<common_index_t<Matrix>, typename Matrix::value_type, T,
                                        typename Matrix::memory_space>;

template <class T, class Space>
using operator_pointer = std::unique_ptr<solver_operator<T, Space>>;

// Checks a matrix, which waits. A plan or an operator is held by reference.
template <class T, class Space, operator_operand Operator>
operator_pointer<T, Space> make_solver_operator(const context& ctx, std::string_view call,
                                                Operator& A, lifetime life = lifetime::call) {
  static_assert(std::same_as<common_t<typename Operator::value_type, T>, T>,
                "spla: a solver's x must be at least as precise as A, and complex if A is");
  if constexpr (matrix_operand<Operator>) {
    return std::make_unique<system_matrix_for<bare<Operator>, T>>(ctx, call, input_of(call, A),
                                                                  life);
  } else if constexpr (product_operand<Operator>) {
    return std::make_unique<system_plan<T, Space, Operator>>(ctx, call, A);
  } else {
    return std::make_unique<borrowed_operator<T, Space, Operator>>(call, A);
  }
}

}  // namespace spla::detail
