// Vector operations that work element by element.
#pragma once

#include <spla/core/device_scope.h>
#include <spla/primitives/copy_elements.h>
#include <spla/primitives/transform.h>

namespace spla {
namespace detail {

template <class Result, int Terms>
struct weighted_sum {
  using result = Result;
  using T = working_t<Result>;
  T weights[Terms];

  template <class X, class... Others>
  SPLA_HOST_DEVICE T operator()(X x, Others... others) const {
    T sum = detail::times<T>(weights[0], x);
    [[maybe_unused]] int k = 0;
    ((sum += detail::times<T>(weights[++k], others)), ...);
    return sum;
  }
};

template <class Result>
struct add_scaled {
  using result = Result;
  using T = working_t<Result>;
  T weight;

  template <class X, class Y>
  SPLA_HOST_DEVICE T operator()(X x, Y y) const {
    return static_cast<T>(detail::times<T>(weight, x) + detail::cast<T>(y));
  }
};

template <class Result>
struct product_of {
  using result = Result;
  using T = working_t<Result>;

  template <class X, class Y>
  SPLA_HOST_DEVICE T operator()(X x, Y y) const {
    return detail::times<T>(x, y);
  }
};

template <class Result>
struct add_twice_scaled {
  using result = Result;
  using T = working_t<Result>;

  template <class D, class X, class Y>
  SPLA_HOST_DEVICE T operator()(D d, X x, Y y) const {
    // d * (d * x), since d * d alone may overflow where the result does not.
    return static_cast<T>(detail::times<T>(d, detail::times<T>(d, x)) + detail::cast<T>(y));
  }
};

}  // namespace detail

/// \details In the element-wise operations (`fill`, `copy`, `scal`, `axpy` and the like), operands
/// share a space and a size. Arithmetic is in the widest of their element types. An output may be
/// one of the inputs, and is never resized. Only integer arithmetic waits. Each throws
/// `invalid_input_exception` if sizes differ or the output overlaps part of an input, and
/// `numerical_exception` if an integer result overflows; the output is then untouched.
namespace blas {

/// x = a
template <vector_operand X, class A>
void fill(const context& ctx, X&& x, const A& a) {
  const auto view = detail::view_of("blas::fill", x);
  using value_type = typename decltype(view)::value_type;
  const value_type value = detail::scalar_as<value_type>("blas::fill", "a", a);
  detail::copy_elements(ctx, "blas::fill", constant_array<value_type>(view.size(), value), view);
}

template <vector_operand X, class A>
void fill(X&& x, const A& a) {
  blas::fill(default_context(), x, a);
}

/// y = x. The two may be in different spaces, and the call then waits.
template <vector_operand X, vector_operand Y>
void copy(const context& ctx, const X& x, Y&& y) {
  constexpr const char* call = "blas::copy";
  const auto from = detail::named_input("x", x);
  const detail::named<detail::view_t<Y>> to{"y", detail::view_of(call, y)};
  detail::require_same_size(call, from, to);
  if (detail::same_elements(from.view, to.view)) return;
  detail::require_disjoint(call, from.name, from.view, to.name, to.view);
  detail::copy_elements(ctx, call, from.view, to.view);
}

template <vector_operand X, vector_operand Y>
void copy(const X& x, Y&& y) {
  blas::copy(default_context(), x, y);
}

/// x = a x
template <vector_operand X, class A>
void scal(const context& ctx, X&& x, const A& a) {
  using namespace detail;
  using T = common_value_t<X>;
  constexpr const char* call = "blas::scal";
  detail::transform(ctx, call, weighted_sum<T, 1>{{scalar_as<T>(call, "a", a)}}, "x", x,
                    named_input("x", x));
}

template <vector_operand X, class A>
void scal(X&& x, const A& a) {
  blas::scal(default_context(), x, a);
}

/// y = a x + y
template <vector_operand X, vector_operand Y, class A>
void axpy(const context& ctx, const X& x, Y&& y, const A& a) {
  using namespace detail;
  using T = common_value_t<X, Y>;
  constexpr const char* call = "blas::axpy";
  detail::transform(ctx, call, add_scaled<T>{scalar_as<T>(call, "a", a)}, "y", y,
                    named_input("x", x), named_input("y", y));
}

template <vector_operand X, vector_operand Y, class A>
void axpy(const X& x, Y&& y, const A& a) {
  blas::axpy(default_context(), x, y, a);
}

/// z = a x + b y
template <vector_operand X, vector_operand Y, vector_operand Z, class A, class B>
void axpby(const context& ctx, const X& x, const Y& y, Z&& z, const A& a, const B& b) {
  using namespace detail;
  using T = common_value_t<X, Y, Z>;
  constexpr const char* call = "blas::axpby";
  const weighted_sum<T, 2> sum{{scalar_as<T>(call, "a", a), scalar_as<T>(call, "b", b)}};
  detail::transform(ctx, call, sum, "z", z, named_input("x", x), named_input("y", y));
}

template <vector_operand X, vector_operand Y, vector_operand Z, class A, class B>
void axpby(const X& x, const Y& y, Z&& z, const A& a, const B& b) {
  blas::axpby(default_context(), x, y, z, a, b);
}

/// w = a x + b y + c z
template <vector_operand X, vector_operand Y, vector_operand Z, vector_operand W, class A, class B,
          class C>
void axpbypcz(const context& ctx, const X& x, const Y& y, const Z& z, W&& w, const A& a, const B& b,
              const C& c) {
  using namespace detail;
  using T = common_value_t<X, Y, Z, W>;
  constexpr const char* call = "blas::axpbypcz";
  const weighted_sum<T, 3> sum{
      {scalar_as<T>(call, "a", a), scalar_as<T>(call, "b", b), scalar_as<T>(call, "c", c)}};
  detail::transform(ctx, call, sum, "w", w, named_input("x", x), named_input("y", y),
                    named_input("z", z));
}

template <vector_operand X, vector_operand Y, vector_operand Z, vector_operand W, class A, class B,
          class C>
void axpbypcz(const X& x, const Y& y, const Z& z, W&& w, const A& a, const B& b, const C& c) {
  blas::axpbypcz(default_context(), x, y, z, w, a, b, c);
}

/// z[i] = x[i] y[i]
template <vector_operand X, vector_operand Y, vector_operand Z>
void xmy(const context& ctx, const X& x, const Y& y, Z&& z) {
  using namespace detail;
  detail::transform(ctx, "blas::xmy", product_of<common_value_t<X, Y, Z>>{}, "z", z,
                    named_input("x", x), named_input("y", y));
}

template <vector_operand X, vector_operand Y, vector_operand Z>
void xmy(const X& x, const Y& y, Z&& z) {
  blas::xmy(default_context(), x, y, z);
}

/// y[i] += d[i] d[i] x[i], with no conjugate: the damping term of a least-squares problem.
template <vector_operand D, vector_operand X, vector_operand Y>
void dtdxpy(const context& ctx, const D& d, const X& x, Y&& y) {
  using namespace detail;
  detail::transform(ctx, "blas::dtdxpy", add_twice_scaled<common_value_t<D, X, Y>>{}, "y", y,
                    named_input("d", d), named_input("x", x), named_input("y", y));
}

template <vector_operand D, vector_operand X, vector_operand Y>
void dtdxpy(const D& d, const X& x, Y&& y) {
  blas::dtdxpy(default_context(), d, x, y);
}

}  // namespace blas
}  // namespace spla
