// How the solvers and the monitor recognise the types of distributed/, without MPI. Those derive
// from the tags here, and their headers add overloads that are found by unqualified calls.
#pragma once

#include <spla/views/operand.h>

#include <concepts>

namespace spla::detail {

struct distributed_vector_tag {};
struct distributed_matrix_tag {};
struct distributed_preconditioner_tag {};

template <class X>
concept distributed_vector = std::derived_from<bare<X>, distributed_vector_tag>;

template <class X>
concept distributed_matrix = std::derived_from<bare<X>, distributed_matrix_tag>;

template <class X>
concept distributed_operator =
    distributed_matrix<X> || std::derived_from<bare<X>, distributed_preconditioner_tag>;

// What a call takes as a vector if it also works across ranks.
template <class X>
concept system_vector = vector_operand<X> || distributed_vector<X>;

template <class X>
struct local_part {
  using type = X;
};

template <distributed_vector X>
struct local_part<X> {
  using type = typename bare<X>::const_local_view;
};

// A read-only view of the elements of a vector that this process holds.
template <class X>
using local_input_t = input_t<typename local_part<X>::type>;

}  // namespace spla::detail
