// P A P^T = L L^H, for a sparse symmetric or Hermitian positive definite matrix. Link
// `spla::dense`.
#pragma once

#include <spla/algebra/usual_containers.h>
#include <spla/direct/cholesky/sparse_factorization.h>
#include <spla/iterative/linear_operator.h>

namespace spla::direct {

/// The Cholesky factor of a sparse matrix, kept for many solves and for new values on the same
/// pattern. Move-only. As a `linear_operator` it is the inverse of A, and so a preconditioner for
/// matrices near A; a float factor serves a solve in double.
template <class T, class Space, class Index = int>
class cholesky : public detail::sparse_factorization<cholesky<T, Space, Index>, T, Space, Index,
                                                     detail::exact_factors<T, Space, Index>,
                                                     linear_operator<T, Space, Index>> {
  using base = typename cholesky::sparse_factorization;

 public:
  using base::base;

  /// Solves A y = x, as `solve(y, x)` does, but checks no values and does not wait. Threads with
  /// their own contexts may call it at once. Throws `invalid_input_exception` if a size does not
  /// match or y shares memory with x, and `numerical_exception` if the last `refactor` failed.
  template <vector_operand X, vector_operand Y>
  void operator()(const context& ctx, const X& x, Y&& y) const {
    using namespace detail;
    using input = input_t<X>;
    static_assert(complex_value<T> || !complex_value<typename input::value_type>,
                  "spla: complex vectors need a factor with a complex value type");
    if constexpr (require_one_space<cholesky, input, view_t<Y>>() &&
                  require_storable<T, typename view_t<Y>::element_type>()) {
      this->require_usable();
      const auto from = input_of(name, x);
      const auto to = view_of(name, y);
      require_operator_operands(name, owner_shape(this->size(), this->size(), 0), from, to);
      const contiguous_input<Space, input> packed(ctx, name, from);
      const auto sides = block_of(packed.view());
      buffer<int, Space> shifts;
      if constexpr (is_narrower<T, typename input::value_type, typename view_t<Y>::value_type>) {
        const call_scope scope(ctx);
        column_reducer<Space> reducer;
        shifts = {ctx, 2};
        find_side_shifts<T>(ctx, reducer, sides, units(), packed_block(shifts.data(), 1, 2));
      }
      solve_fronts(ctx, this->factors_.tree, this->factors_.factor, block_of(to), sides,
                   substitution::both, shifts.data());
    }
  }

  template <vector_operand X, vector_operand Y>
  void operator()(const X& x, Y&& y) const {
    (*this)(default_context(), x, y);
  }

  /// The natural logarithm of A's determinant. Waits. Throws if the last `refactor` failed.
  [[nodiscard]] typename norm_type<T>::type log_determinant(const context& ctx) const {
    const auto turn = this->take_turn(ctx);
    return static_cast<typename norm_type<T>::type>(
        this->factors_.factor.log_determinant(ctx, this->factors_.tree));
  }
  [[nodiscard]] typename norm_type<T>::type log_determinant() const {
    return log_determinant(this->by_default());
  }

 private:
  using linear_operator<T, Space, Index>::resize;
  friend base;
  friend typename cholesky::factorization;
  static constexpr const char* name = "direct::cholesky";

  [[nodiscard]] detail::factor_units units() const {
    return {.diagonal = this->factors_.diagonal.data()};
  }

  void solve_in_place(const context& ctx, detail::dense_block<T> columns) const {
    detail::solve_fronts(ctx, this->factors_.tree, this->factors_.factor, columns,
                         columns.read_only());
  }
};

SPLA_DEDUCE_SPARSE_FACTOR(cholesky);

}  // namespace spla::direct
