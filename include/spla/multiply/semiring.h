// The product of a sparse matrix and a vector over the caller's semiring.
#pragma once

#include <spla/backend/common/semiring.h>
#include <spla/multiply/operand.h>
#include <spla/multiply/over_ring.h>

#include <string_view>
#include <type_traits>

namespace spla {
namespace detail {

template <class Matrix, class X, class Y, class Z, class Initialize, class Combine, class Reduce>
void semiring_product(const context& ctx, std::string_view call, std::string_view z_name,
                      const Matrix& A, const X& x, const Y& y, Z& z, const Initialize& initialize,
                      const Combine& combine, const Reduce& reduce) {
  using output = typename view_t<Z>::value_type;
  if constexpr (require_one_space<Matrix, input_t<X>, input_t<Y>, view_t<Z>>() &&
                require_storable<output, typename view_t<Z>::element_type>()) {
    using space = typename Matrix::memory_space;
    using ring =
        caller_semiring<typename Matrix::value_type, typename input_t<X>::value_type,
                        typename input_t<Y>::value_type, output, caller_function<space, Initialize>,
                        caller_function<space, Combine>, caller_function<space, Reduce>>;
    const auto matrix = product_view_of(call, A);
    const auto input = input_of(call, x);
    const auto start = input_of(call, y);
    const auto result = view_of(call, z);
    require_product_operands(call, matrix, input, result, z_name);
    if (start.size() != result.size()) {
      fail(call, "y has ", start.size(), " elements but A has ", matrix.num_rows, " rows");
    }
    require_same_or_disjoint(call, "y", start, z_name, result);
    const contiguous_input<space, input_t<X>> packed_x(ctx, call, input);
    const contiguous_input<space, input_t<Y>> packed_y(ctx, call, start);
    const auto update = [&](working_t<output>* packed_z) {
      multiply_over(
          ctx, matrix, packed_x.data(),
          ring{packed_y.data(), packed_z, caller_function<space, Initialize>(initialize),
               caller_function<space, Combine>(combine), caller_function<space, Reduce>(reduce)});
    };
    detail::store_results<output>(ctx, call, result, false, [&](const auto& results) {
      detail::update_contiguously(ctx, call, results, update);
    });
  }
}

}  // namespace detail

/// y[i] = reduce(initialize(y[i]), combine(a_ij, x[j]), ...) over the entries of row i, in y's
/// element type; an empty row gets initialize(y[i]). `reduce` must be associative and commutative,
/// and needs no identity element. Duplicates are added before `combine` sees them. Results repeat
/// bit for bit.
///
/// With integers, a `combine` that is a standard `plus` saturates at the ends of y's type, unless
/// `reduce` is standard arithmetic too. Any other value that y's type cannot hold, be it a term or
/// a partial sum, throws `numerical_exception`.
///
/// On the host the functions are anything callable as const, from several threads at once, that
/// does not throw. On the device they are std, Thrust or libcu++ function objects, or the caller's
/// with a `__device__` call operator, and get `spla::complex` in place of `std::complex`.
///
/// Checks A's indices and their order, which waits. A transposed view, or a matrix whose columns do
/// not rise within each row, is sorted into a copy on every call: convert it once instead. Throws
/// as the form with alpha and beta, and `format_exception` for a broken A; y is then untouched.
template <product_operand Matrix, vector_operand X, vector_operand Y, class Initialize,
          class Combine, class Reduce>
void multiply(const context& ctx, const Matrix& A, const X& x, Y&& y, Initialize initialize,
              Combine combine, Reduce reduce) {
  detail::semiring_product(ctx, "multiply", "y", A, x, y, y, initialize, combine, reduce);
}

template <product_operand Matrix, vector_operand X, vector_operand Y, class Initialize,
          class Combine, class Reduce>
void multiply(const Matrix& A, const X& x, Y&& y, Initialize initialize, Combine combine,
              Reduce reduce) {
  spla::multiply(default_context(), A, x, y, initialize, combine, reduce);
}

/// z[i] = reduce(y[i], combine(a_ij, x[j]), ...). y may be z or x; otherwise as `multiply` over a
/// semiring.
template <product_operand Matrix, vector_operand X, vector_operand Y, vector_operand Z,
          class Combine, class Reduce>
void generalized_spmv(const context& ctx, const Matrix& A, const X& x, const Y& y, Z&& z,
                      Combine combine, Reduce reduce) {
  detail::semiring_product(ctx, "generalized_spmv", "z", A, x, y, z, std::identity(), combine,
                           reduce);
}

template <product_operand Matrix, vector_operand X, vector_operand Y, vector_operand Z,
          class Combine, class Reduce>
void generalized_spmv(const Matrix& A, const X& x, const Y& y, Z&& z, Combine combine,
                      Reduce reduce) {
  spla::generalized_spmv(default_context(), A, x, y, z, combine, reduce);
}

}  // namespace spla
