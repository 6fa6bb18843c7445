// Builds a distributed matrix or vector from entries that any rank may give for any row.
#pragma once

#include <spla/distributed/csr_matrix.h>
#include <spla/distributed/detail/row_collector.h>
#include <spla/formats/coo_matrix.h>

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

namespace spla {
namespace detail {

// Stores this rank's rows of the entries that add(k, finder) finds on all ranks. Collective.
template <class Element, class To, class Add>
void collect_rows(const context& ctx, std::string_view call, const distributed::partition& rows,
                  std::size_t cols, std::size_t count, const Add& add, To& to) {
  row_collector<Element> collector(call, rows, count * rows.num_ranks());
  collector.find_each(ctx, count, add);
  try {
    collector.finish(ctx, cols, to);
  } catch (const io_exception& error) {
    throw format_conversion_exception(error.what());  // a sum has overflowed
  }
}

template <class Indices>
std::vector<std::int64_t> checked_indices(const context& ctx, std::string_view call,
                                          const char* name, const Indices& given, std::size_t count,
                                          std::size_t limit) {
  static_assert(std::integral<typename input_t<Indices>::value_type>, "spla: indices are integers");
  std::vector<std::int64_t> indices;
  spla::copy(ctx, given, indices);
  if (indices.size() != count)
    fail(call, "there are ", indices.size(), " ", name, " but ", count, " values");
  for (std::size_t k = 0; k < count; ++k) {
    if (static_cast<std::size_t>(indices[k]) < limit) continue;
    fail<format_exception>(call, "element ", k, " of the ", name, " is ", indices[k],
                           " but must be from 0 to below ", limit);
  }
  return indices;
}

}  // namespace detail

namespace distributed {

/// Sets A, on these partitions, to the sum of all ranks' entries (I[k], J[k], V[k]), whichever rank
/// holds their rows. The arrays are in either space, and pass through host memory. A keeps its
/// `plan_options`, and its rows count as sorted CSR with 64-bit indices.
///
/// Collective, and waits. Throws `invalid_input_exception` if the arrays' sizes differ,
/// `format_exception` for an index outside the matrix or a sum that overflows, and otherwise as
/// `csr_matrix`'s constructor. A is then as it was on every rank.
template <vector_operand Rows, vector_operand Columns, vector_operand Values,
          distributed_matrix_operand Matrix>
void assemble(const context& ctx, const partition& rows, const partition& columns, const Rows& I,
              const Columns& J, const Values& V, Matrix& A) {
  using namespace detail;
  using element = typename Matrix::value_type;
  constexpr const char* call = "distributed::assemble";
  spla::csr_matrix<std::int64_t, element, typename Matrix::memory_space> own;
  rank_group& group = group_of(call, rows);
  group.agree();
  require_one_partition(call, "the rows", rows);
  group.together([&] {
    std::vector<compute_t<element>> values;
    spla::copy(ctx, V, values);
    const auto i = checked_indices(ctx, call, "rows", I, values.size(), rows.size());
    const auto j = checked_indices(ctx, call, "columns", J, values.size(), columns.size());
    collect_rows<element>(
        ctx, call, rows, columns.size(), values.size(),
        [&](std::size_t k, auto& to) { to.add(i[k], j[k], values[k]); }, own);
  });
  A = Matrix(ctx, rows, columns, own, matrix_access::options(A));
}

template <vector_operand Rows, vector_operand Columns, vector_operand Values,
          distributed_matrix_operand Matrix>
void assemble(const partition& rows, const partition& columns, const Rows& I, const Columns& J,
              const Values& V, Matrix& A) {
  using space = detail::space_of<Matrix, detail::input_t<Rows>, detail::input_t<Columns>,
                                 detail::input_t<Values>>;
  distributed::assemble(detail::after_all_streams(space{}), rows, columns, I, J, V, A);
}

/// The same for a vector, which keeps its partition. An element that no rank gives becomes zero.
template <vector_operand Rows, vector_operand Values, distributed_vector_operand X>
void assemble(const context& ctx, const Rows& I, const Values& V, X& x) {
  using namespace detail;
  using element = typename X::value_type;
  constexpr const char* call = "distributed::assemble";
  const partition runs = x.partition();
  array1d<element, host_memory> own;
  rank_group& group = group_of(call, runs);
  group.agree();
  require_one_partition(call, "x", runs);
  group.together([&] {
    std::vector<compute_t<element>> values;
    spla::copy(ctx, V, values);
    const auto i = checked_indices(ctx, call, "rows", I, values.size(), runs.size());
    collect_rows<element>(
        ctx, call, runs, 1, values.size(),
        [&](std::size_t k, auto& to) { to.add(i[k], 0, values[k]); }, own);
  });
  x = X(ctx, runs, own);
}

template <vector_operand Rows, vector_operand Values, distributed_vector_operand X>
void assemble(const Rows& I, const Values& V, X& x) {
  using space = detail::space_of<X, detail::input_t<Rows>, detail::input_t<Values>>;
  distributed::assemble(detail::after_all_streams(space{}), I, V, x);
}

}  // namespace distributed
}  // namespace spla
