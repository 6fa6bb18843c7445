// The vector operations of <spla/blas.h>, for distributed vectors.
#pragma once

#include <spla/blas/elementwise.h>
#include <spla/distributed/vector.h>

#include <cstddef>
#include <string_view>
#include <type_traits>

namespace spla {
namespace detail {

// Checks operands that are named x, y, z and w, in that order.
template <class X, class... Others>
void require_alike(std::string_view call, const X& x, const Others&... others) {
  require_elements(call, "x", x);
  [[maybe_unused]] constexpr std::string_view names = "yzw";
  [[maybe_unused]] std::size_t k = 0;
  (require_vector(call, names.substr(k++, 1), others, "x", x.partition(), "elements"), ...);
}

// No rank writes unless every rank's operands match. A bad value can still throw on just one rank.
template <class Update, class X, class... Others>
void update_on_all_ranks(std::string_view call, const Update& update_own, const X& x,
                         const Others&... others) {
  check_on_all_ranks(call, x, [&] { detail::require_alike(call, x, others...); });
  check_on_all_ranks(call, x, update_own);
}

template <class X, class Y>
auto dot_over_ranks(const context& ctx, std::string_view call, const X& x, const Y& y,
                    bool conjugates) {
  return measure_over_ranks(call, x, [&] {
    detail::require_alike(call, x, y);
    return detail::dot(ctx, call, x.local(), y.local(), conjugates);
  });
}

template <class X>
auto largest_over_ranks(const context& ctx, std::string_view call, const X& x) {
  return measure_over_ranks(call, x, [&] {
    auto own = measure<largest_modulus<real_t<typename X::value_type>>>(ctx, x.local());
    if (own.index >= 0) own.index += static_cast<std::ptrdiff_t>(x.partition().first());
    return own;
  });
}

}  // namespace detail

/// \details On distributed vectors each operation is collective, and throws
/// `invalid_input_exception` unless they share one partition. A returned number has the same bits
/// on every rank.
namespace blas {

/// x = a
template <distributed_vector_operand X, class A>
void fill(const context& ctx, X& x, const A& a) {
  const auto update = [&] { blas::fill(ctx, x.local(), a); };
  detail::update_on_all_ranks("blas::fill", update, x);
}

template <distributed_vector_operand X, class A>
void fill(X& x, const A& a) {
  blas::fill(default_context(), x, a);
}

/// y = x
template <distributed_vector_operand X, distributed_vector_operand Y>
void copy(const context& ctx, const X& x, Y& y) {
  const auto update = [&] { blas::copy(ctx, x.local(), y.local()); };
  detail::update_on_all_ranks("blas::copy", update, x, y);
}

template <distributed_vector_operand X, distributed_vector_operand Y>
void copy(const X& x, Y& y) {
  blas::copy(default_context(), x, y);
}

/// x = a x
template <distributed_vector_operand X, class A>
void scal(const context& ctx, X& x, const A& a) {
  const auto update = [&] { blas::scal(ctx, x.local(), a); };
  detail::update_on_all_ranks("blas::scal", update, x);
}

template <distributed_vector_operand X, class A>
void scal(X& x, const A& a) {
  blas::scal(default_context(), x, a);
}

/// y = a x + y
template <distributed_vector_operand X, distributed_vector_operand Y, class A>
void axpy(const context& ctx, const X& x, Y& y, const A& a) {
  const auto update = [&] { blas::axpy(ctx, x.local(), y.local(), a); };
  detail::update_on_all_ranks("blas::axpy", update, x, y);
}

template <distributed_vector_operand X, distributed_vector_operand Y, class A>
void axpy(const X& x, Y& y, const A& a) {
  blas::axpy(default_context(), x, y, a);
}

/// z = a x + b y
template <distributed_vector_operand X, distributed_vector_operand Y, distributed_vector_operand Z,
          class A, class B>
void axpby(const context& ctx, const X& x, const Y& y, Z& z, const A& a, const B& b) {
  const auto update = [&] { blas::axpby(ctx, x.local(), y.local(), z.local(), a, b); };
  detail::update_on_all_ranks("blas::axpby", update, x, y, z);
}

template <distributed_vector_operand X, distributed_vector_operand Y, distributed_vector_operand Z,
          class A, class B>
void axpby(const X& x, const Y& y, Z& z, const A& a, const B& b) {
  blas::axpby(default_context(), x, y, z, a, b);
}

/// w = a x + b y + c z
template <distributed_vector_operand X, distributed_vector_operand Y, distributed_vector_operand Z,
          distributed_vector_operand W, class A, class B, class C>
void axpbypcz(const context& ctx, const X& x, const Y& y, const Z& z, W& w, const A& a, const B& b,
              const C& c) {
  const auto update = [&] {
    blas::axpbypcz(ctx, x.local(), y.local(), z.local(), w.local(), a, b, c);
  };
  detail::update_on_all_ranks("blas::axpbypcz", update, x, y, z, w);
}

template <distributed_vector_operand X, distributed_vector_operand Y, distributed_vector_operand Z,
          distributed_vector_operand W, class A, class B, class C>
void axpbypcz(const X& x, const Y& y, const Z& z, W& w, const A& a, const B& b, const C& c) {
  blas::axpbypcz(default_context(), x, y, z, w, a, b, c);
}

/// z[i] = x[i] y[i]
template <distributed_vector_operand X, distributed_vector_operand Y, distributed_vector_operand Z>
void xmy(const context& ctx, const X& x, const Y& y, Z& z) {
  const auto update = [&] { blas::xmy(ctx, x.local(), y.local(), z.local()); };
  detail::update_on_all_ranks("blas::xmy", update, x, y, z);
}

template <distributed_vector_operand X, distributed_vector_operand Y, distributed_vector_operand Z>
void xmy(const X& x, const Y& y, Z& z) {
  blas::xmy(default_context(), x, y, z);
}

/// The sum of x[i] y[i].
template <distributed_vector_operand X, distributed_vector_operand Y>
auto dot(const context& ctx, const X& x, const Y& y) {
  return detail::dot_over_ranks(ctx, "blas::dot", x, y, false);
}

template <distributed_vector_operand X, distributed_vector_operand Y>
auto dot(const X& x, const Y& y) {
  return blas::dot(default_context(), x, y);
}

/// The sum of conj(x[i]) y[i].
template <distributed_vector_operand X, distributed_vector_operand Y>
auto dotc(const context& ctx, const X& x, const Y& y) {
  return detail::dot_over_ranks(ctx, "blas::dotc", x, y, true);
}

template <distributed_vector_operand X, distributed_vector_operand Y>
auto dotc(const X& x, const Y& y) {
  return blas::dotc(default_context(), x, y);
}

/// The sum of the moduli.
template <distributed_vector_operand X>
auto nrm1(const context& ctx, const X& x) {
  return detail::measure_over_ranks("blas::nrm1", x, [&] { return blas::nrm1(ctx, x.local()); });
}

template <distributed_vector_operand X>
auto nrm1(const X& x) {
  return blas::nrm1(default_context(), x);
}

/// The same as `nrm1`.
template <distributed_vector_operand X>
auto asum(const context& ctx, const X& x) {
  return blas::nrm1(ctx, x);
}

template <distributed_vector_operand X>
auto asum(const X& x) {
  return blas::nrm1(x);
}

/// The Euclidean norm.
template <distributed_vector_operand X>
auto nrm2(const context& ctx, const X& x) {
  using result = decltype(blas::nrm2(ctx, x.local()));
  return static_cast<result>(detail::norm_over_ranks(ctx, "blas::nrm2", x));
}

template <distributed_vector_operand X>
auto nrm2(const X& x) {
  return blas::nrm2(default_context(), x);
}

/// The largest modulus.
template <distributed_vector_operand X>
auto nrmmax(const context& ctx, const X& x) {
  return detail::largest_over_ranks(ctx, "blas::nrmmax", x).modulus;
}

template <distributed_vector_operand X>
auto nrmmax(const X& x) {
  return blas::nrmmax(default_context(), x);
}

/// The index, in the whole vector, of the first NaN or else the first largest modulus.
template <distributed_vector_operand X>
std::ptrdiff_t amax(const context& ctx, const X& x) {
  return detail::largest_over_ranks(ctx, "blas::amax", x).index;
}

template <distributed_vector_operand X>
std::ptrdiff_t amax(const X& x) {
  return blas::amax(default_context(), x);
}

}  // namespace blas
}  // namespace spla
