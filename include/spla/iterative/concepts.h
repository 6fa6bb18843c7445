// The concepts for the operands of iterative solvers. The types in distributed/ derive from tags
// here, so that solvers recognise them without MPI and find their overloads by unqualified calls.
#pragma once

#include <spla/views/operand.h>

#include <concepts>
#include <type_traits>

namespace spla {

template <class T>
class monitor;

namespace detail {

struct operator_tag {};
struct distributed_vector_tag {};
struct distributed_matrix_tag {};
struct distributed_preconditioner_tag {};

// These stand for a monitor or a preconditioner that the caller leaves out.
struct no_monitor {};
struct no_preconditioner {};

template <class X>
inline constexpr bool is_monitor = false;

template <class T>
inline constexpr bool is_monitor<monitor<T>> = true;

}  // namespace detail

/// A class that derives from `linear_operator`.
template <class X>
concept custom_operator = std::derived_from<detail::bare<X>, detail::operator_tag>;

/// Anything that multiplies a vector: a matrix, a view, a plan or a `linear_operator`.
template <class X>
concept operator_operand = custom_operator<X> || product_operand<X> || dense_operand<X>;

/// An `operator_operand`, or the placeholder for an omitted preconditioner.
template <class X>
concept preconditioner_operand =
    operator_operand<X> || std::same_as<detail::bare<X>, detail::no_preconditioner>;

/// A `monitor` that is not const.
template <class X>
concept writable_monitor = detail::is_monitor<std::remove_reference_t<X>>;

/// A `writable_monitor`, or the placeholder for an omitted monitor.
template <class X>
concept monitor_operand = writable_monitor<X> || std::same_as<detail::bare<X>, detail::no_monitor>;

/// Arguments of which none is a monitor.
template <class... Operands>
concept without_monitor = (!monitor_operand<Operands> && ...);

/// A `distributed::vector`.
template <class X>
concept distributed_vector_operand =
    std::derived_from<detail::bare<X>, detail::distributed_vector_tag>;

/// A `distributed::csr_matrix`.
template <class X>
concept distributed_matrix_operand =
    std::derived_from<detail::bare<X>, detail::distributed_matrix_tag>;

/// A distributed vector or matrix.
template <class X>
concept distributed_operand = distributed_vector_operand<X> || distributed_matrix_operand<X>;

/// A distributed matrix or preconditioner.
template <class X>
concept distributed_operator =
    distributed_matrix_operand<X> ||
    std::derived_from<detail::bare<X>, detail::distributed_preconditioner_tag>;

/// A local or distributed vector, as x or b of a solver.
template <class X>
concept system_vector = vector_operand<X> || distributed_vector_operand<X>;

/// A local operator or a distributed matrix, as A of a solver.
template <class X>
concept system_operator = operator_operand<X> || distributed_matrix_operand<X>;

/// A local or distributed preconditioner, as M of a solver.
template <class X>
concept system_preconditioner = preconditioner_operand<X> || distributed_operator<X>;

namespace detail {

template <class X>
struct local_part {
  using type = X;
};

template <distributed_vector_operand X>
struct local_part<X> {
  using type = typename bare<X>::const_local_view;
};

// A read-only view of the elements of a vector that this process holds.
template <class X>
using local_input_t = input_t<typename local_part<X>::type>;

}  // namespace detail
}  // namespace spla
