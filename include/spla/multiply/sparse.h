// The product of two sparse matrices. It sorts, so its body comes with <spla/convert.h>.
#pragma once

#include <spla/backend/semiring.h>
#include <spla/detail/conversion.h>

#include <cstddef>
#include <string_view>
#include <type_traits>

namespace spla {
namespace detail {

// Converts from anything, so these lose to the overloads in detail/product/sparse_product.h
// wherever that is included.
struct any_operand {
  template <class Operand>
  any_operand(const Operand& /*operand*/) {}
};

template <class Value, class RingFor>
void multiply_sparse(through_triplets /*tag*/, const context& /*ctx*/, std::string_view /*call*/,
                     any_operand /*A*/, any_operand /*B*/, any_operand /*C*/, bool /*reads_values*/,
                     const RingFor& /*ring_for*/) {
  static_assert(never<RingFor>, "spla: sparse times sparse needs #include <spla/convert.h>");
}

template <class RingFor>
void multiply_on_pattern(through_triplets /*tag*/, const context& /*ctx*/,
                         std::string_view /*call*/, any_operand /*A*/, any_operand /*B*/,
                         any_operand /*C*/, const RingFor& /*ring_for*/) {
  static_assert(never<RingFor>, "spla: sparse times sparse needs #include <spla/convert.h>");
}

// Stores each sum as it is.
template <class Sum, class Output>
struct plain_sums : plus_times<Sum, Output> {
  SPLA_HOST_DEVICE void finish(std::size_t entry, Sum sum) const {
    detail::write(this->update.y[entry], sum);
  }
};

// Makes the ring of a plain product; see `semiring_for`.
template <class Sum, class Value>
struct plain_sums_for {
  auto operator()(const Value* /*values*/, working_t<Value>* results) const {
    return plain_sums<working_t<Sum>, working_t<Value>>{{{results, 1, 0}}};
  }
};

template <class A, class B, class C>
using product_sum_t =
    common_t<typename A::value_type, typename B::value_type, typename C::value_type>;

template <class A, class B>
void require_chained(std::string_view call, const A& a, const B& b) {
  if (a.num_cols == b.num_rows) return;
  fail(call, "A is ", a.num_rows, " x ", a.num_cols, " but B is ", b.num_rows, " x ", b.num_cols);
}

// Makes the caller's semiring, which starts from the values. The results may be the same array.
template <class A, class B, class C, class Initialize, class Combine, class Reduce>
auto semiring_for(const Initialize& initialize, const Combine& combine, const Reduce& reduce) {
  using space = typename A::memory_space;
  using value = typename C::value_type;
  return [&](const value* values, working_t<value>* results) {
    return caller_semiring<typename A::value_type, typename B::value_type, value, value,
                           caller_function<space, Initialize>, caller_function<space, Combine>,
                           caller_function<space, Reduce>>{
        values, results, caller_function<space, Initialize>(initialize),
        caller_function<space, Combine>(combine), caller_function<space, Reduce>(reduce)};
  };
}

}  // namespace detail

/// C = A B, for sparse A and B of any format and order, in the widest of the three element types.
/// C is sorted, has an entry wherever a term falls, even if the terms cancel, and is sized as by
/// `convert`; it may be A or B. Results repeat bit for bit. Beyond C and sorted copies of operands
/// that are not ordered CSR, it needs memory in step with the rows, and at most about 500 MB more.
///
/// Needs <spla/convert.h>, which every format's header but CSR's includes. Waits. Throws
/// `invalid_input_exception` if the shapes do not match or C has more entries than its index type
/// holds, `format_exception` for broken indices, and `numerical_exception` if an integer result
/// overflows; C is then as it was.
template <detail::sparse_operand MatrixA, detail::sparse_operand MatrixB,
          detail::matrix_operand Result>
void multiply(const context& ctx, const MatrixA& A, const MatrixB& B, Result&& C) {
  using namespace detail;
  using sum = product_sum_t<MatrixA, MatrixB, bare<Result>>;
  using value = staged_t<sum, typename bare<Result>::value_type>;
  if constexpr (require_one_space<MatrixA, MatrixB, bare<Result>>() &&
                require_storable<sum, typename bare<Result>::value_type>()) {
    require_chained("multiply", A, B);
    multiply_sparse<value>(through_triplets{}, ctx, "multiply", A, B, C, false,
                           plain_sums_for<sum, value>{});
  }
}

template <detail::sparse_operand MatrixA, detail::sparse_operand MatrixB,
          detail::matrix_operand Result>
void multiply(const MatrixA& A, const MatrixB& B, Result&& C) {
  spla::multiply(default_context(), A, B, C);
}

/// c_ij = reduce(initialize(0), combine(a_ik, b_kj), ...) on the pattern of A B, in C's element
/// type. The functions are as for a vector; otherwise as C = A B.
template <detail::sparse_operand MatrixA, detail::sparse_operand MatrixB,
          detail::matrix_operand Result, class Initialize, class Combine, class Reduce>
void multiply(const context& ctx, const MatrixA& A, const MatrixB& B, Result&& C,
              Initialize initialize, Combine combine, Reduce reduce) {
  using namespace detail;
  if constexpr (require_one_space<MatrixA, MatrixB, bare<Result>>()) {
    require_chained("multiply", A, B);
    multiply_sparse<typename bare<Result>::value_type>(
        through_triplets{}, ctx, "multiply", A, B, C, true,
        semiring_for<MatrixA, MatrixB, bare<Result>>(initialize, combine, reduce));
  }
}

template <detail::sparse_operand MatrixA, detail::sparse_operand MatrixB,
          detail::matrix_operand Result, class Initialize, class Combine, class Reduce>
void multiply(const MatrixA& A, const MatrixB& B, Result&& C, Initialize initialize,
              Combine combine, Reduce reduce) {
  spla::multiply(default_context(), A, B, C, initialize, combine, reduce);
}

/// c_ij = reduce(initialize(c_ij), combine(a_ik, b_kj), ...) for the entries that C already has,
/// and no others: a masked product. C must have the shape of A B. Of ordered CSR only the values
/// are written, so its indices may be const, or A's; otherwise as `multiply` over a
/// semiring.
template <detail::sparse_operand MatrixA, detail::sparse_operand MatrixB,
          detail::sparse_operand Result, class Initialize, class Combine, class Reduce>
void generalized_spgemm(const context& ctx, const MatrixA& A, const MatrixB& B, Result&& C,
                        Initialize initialize, Combine combine, Reduce reduce) {
  using namespace detail;
  constexpr std::string_view call = "generalized_spgemm";
  if constexpr (require_one_space<MatrixA, MatrixB, bare<Result>>()) {
    require_chained(call, A, B);
    if (!has_shape(C, A.num_rows, B.num_cols)) {
      fail(call, "C is ", C.num_rows, " x ", C.num_cols, " but A B is ", A.num_rows, " x ",
           B.num_cols);
    }
    multiply_on_pattern(through_triplets{}, ctx, call, A, B, C,
                        semiring_for<MatrixA, MatrixB, bare<Result>>(initialize, combine, reduce));
  }
}

template <detail::sparse_operand MatrixA, detail::sparse_operand MatrixB,
          detail::sparse_operand Result, class Initialize, class Combine, class Reduce>
void generalized_spgemm(const MatrixA& A, const MatrixB& B, Result&& C, Initialize initialize,
                        Combine combine, Reduce reduce) {
  spla::generalized_spgemm(default_context(), A, B, C, initialize, combine, reduce);
}

}  // namespace spla
