// Assembles a matrix from the matrices of finite elements.
#pragma once

#include <spla/algebra/assemble.h>
#include <spla/formats/dense_operands.h>

#include <concepts>
#include <cstddef>
#include <string_view>

namespace spla {
namespace detail {

template <class Node, class Index>
struct write_element_place {
  const Node* nodes;
  std::size_t side;  // of an element's matrix
  std::size_t unknowns;
  Index* rows;
  Index* columns;

  SPLA_HOST_DEVICE void operator()(std::size_t k) const {
    const Node* const own = nodes + k / (side * side) * (side / unknowns);
    const auto global = [&](std::size_t local) {
      return static_cast<Index>(static_cast<std::size_t>(own[local / unknowns]) * unknowns +
                                local % unknowns);
    };
    rows[k] = global(k / side % side);
    columns[k] = global(k % side);
  }
};

// The row and column of each value of each element's matrix.
template <class Index, class Space>
struct element_places {
  std::size_t size;
  buffer<Index, Space> rows;
  buffer<Index, Space> columns;

  // Waits.
  template <class Elements>
  element_places(const context& ctx, std::string_view call, std::size_t nodes,
                 const Elements& elements, std::size_t unknowns) {
    using node = typename Elements::value_type;
    static_assert(std::integral<node>,
                  "spla: elements list the numbers of their nodes, as integers");
    require_size(call, "the number of nodes", nodes);
    require_at_least_one(call, "the number of unknowns at a node", unknowns);
    size = checked_product(call, nodes, unknowns);
    require_index_fits<Index>(call, "the number of rows", size);
    const std::size_t corners = elements.num_cols;
    const buffer<node, Space> listed(ctx, elements.num_rows * corners);
    detail::copy_elements(
        ctx, call, input_of(call, elements),
        dense_view<node, Space, row_major>(elements.num_rows, corners, corners, whole(listed)));
    require_no_fault<invalid_input_exception>(
        call, index_fault(ctx, "elements", input_of(call, whole(listed)), nodes, "nodes"));
    const std::size_t side = checked_product(call, corners, unknowns);
    rows = {ctx, checked_product(call, checked_product(call, side, side), elements.num_rows)};
    columns = {ctx, rows.size()};
    detail::for_each(ctx, Space{}, rows.size(),
                     write_element_place<node, Index>{listed.data(), side, unknowns, rows.data(),
                                                      columns.data()});
  }
};

}  // namespace detail

/// Makes A the sum of the elements' matrices. Row e of the dense matrix `elements` lists the nodes
/// of element e, counting from 0. Unknown u of node v is row `v * unknowns_per_node + u` of A, and
/// an element's matrix numbers the unknowns of its own nodes in the same way. `values` holds those
/// matrices one after another, each by rows. The work is done in the space of `values`.
///
/// Waits. Throws `invalid_input_exception` for a node out of range or the wrong number of values,
/// and otherwise as `assemble`.
template <matrix_operand Matrix, dense_operand Elements, vector_operand Values>
void assemble_elements(const context& ctx, Matrix&& A, std::size_t nodes, const Elements& elements,
                       const Values& values, std::size_t unknowns_per_node = 1) {
  using namespace detail;
  constexpr const char* call = "assemble_elements";
  const element_places<typename triplet_index<bare<Matrix>>::type, space_of<input_t<Values>>>
      places(ctx, call, nodes, elements, unknowns_per_node);
  if (std::size(values) != places.rows.size()) {
    const std::size_t side = elements.num_cols * unknowns_per_node;
    fail(call, "there are ", std::size(values), " values but ", elements.num_rows, " matrices of ",
         side, " x ", side, " need ", places.rows.size());
  }
  spla::assemble(ctx, A, places.size, places.size, whole(places.rows), whole(places.columns),
                 values);
}

template <matrix_operand Matrix, dense_operand Elements, vector_operand Values>
void assemble_elements(Matrix&& A, std::size_t nodes, const Elements& elements,
                       const Values& values, std::size_t unknowns_per_node = 1) {
  spla::assemble_elements(default_context(), A, nodes, elements, values, unknowns_per_node);
}

/// An `assembly_plan`, in the space of `elements` and with its index type, whose `assemble` takes
/// the values that `assemble_elements` does. Waits, and throws as that.
template <dense_operand Elements>
auto plan_elements(const context& ctx, std::size_t nodes, const Elements& elements,
                   std::size_t unknowns_per_node = 1) {
  using index = typename Elements::value_type;
  using space = typename Elements::memory_space;
  const detail::element_places<index, space> places(ctx, "plan_elements", nodes, elements,
                                                    unknowns_per_node);
  return assembly_plan<index, space>(ctx, places.size, places.size, detail::whole(places.rows),
                                     detail::whole(places.columns));
}

template <dense_operand Elements>
auto plan_elements(std::size_t nodes, const Elements& elements, std::size_t unknowns_per_node = 1) {
  return spla::plan_elements(detail::after_all_streams(typename Elements::memory_space{}), nodes,
                             elements, unknowns_per_node);
}

}  // namespace spla
