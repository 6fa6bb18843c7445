// The order in which a sparse factorization eliminates the unknowns.
//   spla::direct::cholesky factor(A, spla::direct::ordering::natural());
#pragma once

#include <spla/algebra/usual_containers.h>
#include <spla/direct/dissection/automatic_order.h>
#include <spla/direct/dissection/top_levels.h>
#include <spla/formats/csr_matrix.h>
#include <spla/graph/symmetric_rcm.h>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <numeric>
#include <string_view>
#include <utility>
#include <vector>

namespace spla {
namespace detail {

// Who asks for an order, and the help that its memory space can give.
struct order_request {
  std::string_view call;
  top_cutter cut_top;

  template <class Space>
  static order_request in(const context& ctx, std::string_view call) {
    return {call, top_cutter_for<Space>(ctx)};
  }
};

// Lists a graph's vertices as they are to be eliminated.
using order_function =
    std::function<std::vector<node_id>(const order_request&, const host_pattern&)>;

inline std::vector<node_id> natural_order(const host_pattern& graph) {
  std::vector<node_id> order(graph.size());
  std::iota(order.begin(), order.end(), 0);
  return order;
}

// `numbers` has each vertex's place in the order.
template <class Numbers>
std::vector<node_id> order_from_numbers(const context& ctx, const Numbers& numbers) {
  std::vector<node_id> on_host;
  spla::copy(ctx, numbers, on_host);
  return inverse_permutation(on_host);
}

// A template, so that only the programs that ask for it compile the graph algorithms.
template <class Index>
std::vector<node_id> cuthill_mckee_order(const order_request& /*request*/,
                                         const host_pattern& graph) {
  const std::vector<Index> columns(graph.columns.begin(), graph.columns.end());
  const auto indices = spla::make_array1d_view(columns);
  permutation_matrix<Index, host_memory> P;
  spla::graph::symmetric_rcm(
      spla::make_csr_matrix_view(graph.size(), graph.size(), columns.size(),
                                 spla::make_array1d_view(graph.offsets), indices, indices),
      P);
  return order_from_numbers(default_context(), P.permutation);
}

struct ordering_access;

}  // namespace detail

namespace direct {

/// How the unknowns are renumbered to keep a factor small. Solutions and errors are always in the
/// caller's numbering. `<spla/direct/metis_ordering.h>` has one more.
class ordering {
 public:
  /// The default: `nested_dissection`, or `minimum_degree` for a small or network-like graph where
  /// that fills less.
  static ordering automatic() { return of(detail::automatic_order); }

  /// Found on all of OpenMP's threads, and the same for any number of them. The GPU makes the first
  /// cuts of a large matrix that is on it, so the order may differ between the memory spaces.
  static ordering nested_dissection() { return of(detail::dissection_order); }

  /// Approximate minimum degree.
  static ordering minimum_degree() {
    return of([](const detail::host_pattern& graph, const detail::top_cutter& /*unused*/) {
      return detail::minimum_degree(graph).order();
    });
  }

  /// The matrix's own order.
  static ordering natural() {
    return of([](const detail::host_pattern& graph, const detail::top_cutter& /*unused*/) {
      return detail::natural_order(graph);
    });
  }

  /// That of `graph::symmetric_rcm`, for long, thin problems.
  template <class Index = std::int64_t>
  static ordering reverse_cuthill_mckee() {
    return ordering(detail::cuthill_mckee_order<Index>);
  }

  /// The order that `P.symmetric_permute(A)` would give: unknown v goes to `P.permutation[v]`.
  /// Copies P, from either space, and waits. Throws `format_exception` if it is no permutation.
  template <has_format<permutation_format> Permutation>
  ordering(const Permutation& P) : is_given_(true) {
    const context& ctx = detail::after_all_streams(typename Permutation::memory_space{});
    const permutation_matrix<detail::node_id, host_memory> checked(ctx, P.num_rows, P.permutation);
    function_ = [order = detail::order_from_numbers(ctx, checked.permutation)](
                    const detail::order_request& request, const detail::host_pattern& graph) {
      if (std::cmp_equal(order.size(), graph.size())) return order;
      detail::fail(request.call, "A is ", graph.size(), " x ", graph.size(),
                   " but the permutation has ", order.size(), " elements");
    };
  }

 private:
  friend detail::ordering_access;

  explicit ordering(detail::order_function function) : function_(std::move(function)) {}

  static ordering of(std::vector<detail::node_id> (*find)(const detail::host_pattern&,
                                                          const detail::top_cutter&)) {
    return ordering(
        [find](const detail::order_request& request, const detail::host_pattern& graph) {
          return find(graph, request.cut_top);
        });
  }

  detail::order_function function_;
  bool is_given_ = false;
};

}  // namespace direct

namespace detail {

struct ordering_access {
  static direct::ordering make(order_function function) {
    return direct::ordering(std::move(function));
  }
  static const order_function& function(const direct::ordering& given) { return given.function_; }

  // Such an order is for A's own graph alone.
  static bool is_given(const direct::ordering& given) { return given.is_given_; }
};

}  // namespace detail
}  // namespace spla
