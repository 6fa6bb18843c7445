// A preconditioner for a singular matrix whose null space is known.
//   spla::precond::projected P(M, spla::constant_array<double>(n, 1));
//   P.project(b);
#pragma once

#include <spla/algebra/usual_containers.h>
#include <spla/blas/elementwise.h>
#include <spla/blas/reductions.h>
#include <spla/precond/detail/composite_operator.h>
#include <spla/precond/detail/held_operator.h>
#include <spla/precond/detail/near_null_vectors.h>

#include <cmath>
#include <cstddef>
#include <string_view>
#include <utility>

namespace spla {
namespace detail {

template <class T>
struct overlap_term {
  const T* q;
  const T* v;

  SPLA_HOST_DEVICE sums<wide_t<T>, 1> operator()(std::size_t i) const {
    return {{inner(q[i], v[i])}};
  }
};

template <class T>
struct remove_overlap {
  overlap_term<T> terms;
  const sums<wide_t<T>, 1>* overlap;
  T* v;

  SPLA_HOST_DEVICE void operator()(std::size_t i) const {
    v[i] -= cast<T>(overlap->at[0]) * terms.q[i];
  }
};

}  // namespace detail

namespace precond {

/// Applies M with the null space taken out of its input and its output. A Krylov method that starts
/// from zero then finds the solution of least norm, such as the pressure whose mean is zero. It is
/// Hermitian if M is. It moves but does not copy.
template <class T, class Space>
class projected : public detail::composite_operator<projected<T, Space>, T, Space, int> {
  using value = detail::compute_t<T>;
  using vector = array_view<value, Space>;

 public:
  projected() = default;

  /// M is any square operator. It must outlive this object if it is an lvalue, and is otherwise
  /// moved in. `null_space` is a vector, or 1 to 32 columns of a dense matrix, in either space.
  ///
  /// Waits. Throws `invalid_input_exception` if the shapes do not match, and `numerical_exception`
  /// if the columns are not finite or depend on each other.
  template <operator_operand Operator, columns_operand Vectors>
  projected(const context& ctx, Operator&& M, const Vectors& null_space)
      : inner_(name, std::forward<Operator>(M)) {
    using namespace detail;
    require_square(name, inner_);
    const std::size_t size = inner_.num_rows;
    const auto given = copy_near_null<value, Space>(ctx, name, "null space", size, null_space);
    basis_ = array1d<value, Space>(ctx, size * given.count);
    copy_elements(
        ctx, name,
        dense_view<const value, Space, row_major>(size, given.count, given.count,
                                                  whole(given.elements)),
        dense_view<value, Space, column_major>(size, given.count, size, view_of(name, basis_)));
    for (; count_ < given.count; ++count_) {
      const vector own(basis_.raw_data() + count_ * size, size);
      const double before = blas::nrm2(ctx, own);
      for (int turn = 0; turn < 2; ++turn) remove_from(ctx, own.raw_data());
      const double length = blas::nrm2(ctx, own);
      if (!(length > std::sqrt(epsilon<T>) * before)) {
        fail_at(name, numerical_cause::singular, 0, count_, "column ", count_,
                " of the null space is zero or depends on the earlier ones");
      }
      blas::scal(ctx, own, static_cast<real_t<T>>(1 / length));
    }
    this->reserve(ctx, size, 0);
  }

  template <operator_operand Operator, columns_operand Vectors>
  projected(Operator&& M, const Vectors& null_space)
      : projected(detail::after_all_streams(Space{}), std::forward<Operator>(M), null_space) {}

  /// Takes the null space out of a vector of this value type. If A is Hermitian, that makes a
  /// right-hand side consistent. Does not wait. Throws `invalid_input_exception` for a wrong size.
  template <vector_operand Vector>
  void project(const context& ctx, Vector&& v) const {
    using namespace detail;
    static_assert(std::same_as<typename view_t<Vector>::element_type, value>,
                  "spla: project takes a writable vector of the preconditioner's value type");
    if constexpr (require_one_space<projected, view_t<Vector>>()) {
      const auto own = view_of(name, v);
      if (own.size() != inner_.num_rows)
        fail(name, "the vector has ", own.size(), " elements but M has ", inner_.num_rows, " rows");
      update_contiguously(ctx, name, own, [&](value* elements) { remove_from(ctx, elements); });
    }
  }

  template <vector_operand Vector>
  void project(Vector&& v) const {
    project(default_context(), v);
  }

 private:
  friend detail::method_access;
  static constexpr std::string_view name = "precond::projected";

  void remove_from(const context& ctx, value* v) const {
    using namespace detail;
    using total = sums<wide_t<value>, 1>;
    const std::size_t size = inner_.num_rows;
    const buffer<total, Space> overlap(ctx, 1);
    for (std::size_t j = 0; j < count_; ++j) {
      const overlap_term<value> terms{basis_.raw_data() + j * size, v};
      fold(ctx, Space{}, size, store_total<total, overlap_term<value>>{terms, overlap.data()});
      detail::for_each(ctx, Space{}, size, remove_overlap<value>{terms, overlap.data(), v});
    }
  }

  void apply(const context& ctx, value* x, value* y, value* /*spare*/) const {
    remove_from(ctx, x);
    inner_.apply(ctx, x, y);
    remove_from(ctx, y);
  }

  detail::held_operator<value, Space> inner_;
  array1d<value, Space> basis_;  // orthonormal, by columns
  std::size_t count_ = 0;
};

template <class Operator, columns_operand Vectors>
projected(const context&, Operator&&, const Vectors&)
    -> projected<typename detail::bare<Operator>::value_type,
                 typename detail::bare<Operator>::memory_space>;

template <class Operator, columns_operand Vectors>
projected(Operator&&, const Vectors&) -> projected<typename detail::bare<Operator>::value_type,
                                                   typename detail::bare<Operator>::memory_space>;

}  // namespace precond
}  // namespace spla
