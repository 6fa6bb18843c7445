// What is left of a sparse system when all but some unknowns are eliminated; link `spla::dense`.
//   spla::array2d<double, spla::host_memory> S;
//   auto inner = spla::direct::schur_complement(A, rows, S);
#pragma once

#include <spla/algebra/submatrix.h>
#include <spla/direct/pivoted/border_complement.h>

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <utility>
#include <vector>

namespace spla {
namespace detail {

// The other unknowns in rising order, and then the chosen ones as given.
inline std::vector<std::int64_t> with_chosen_last(std::string_view call, std::size_t size,
                                                  const std::vector<std::int64_t>& chosen) {
  std::vector<bool> is_chosen(size);
  for (const std::int64_t v : chosen) {
    if (v < 0 || std::cmp_greater_equal(v, size))
      fail(call, "unknown ", v, " is chosen but A has ", size, " rows");
    if (is_chosen[v]) fail(call, "unknown ", v, " is chosen twice");
    is_chosen[v] = true;
  }
  std::vector<std::int64_t> order;
  order.reserve(size);
  for (std::size_t v = 0; v < size; ++v) {
    if (!is_chosen[v]) order.push_back(static_cast<std::int64_t>(v));
  }
  order.insert(order.end(), chosen.begin(), chosen.end());
  return order;
}

}  // namespace detail

namespace direct {

/// S = A22 - A21 inverse(A11) A12, where 2 stands for the `chosen` unknowns, in the order given,
/// and 1 for the others, in rising order. Returns the `lu` of A11, which `order` is for. A is any
/// square matrix, and only A11 must be nonsingular; it is judged as a whole, not block by block.
/// `chosen` is a vector of integers and S a dense matrix, each in either space; S is resized if it
/// is an owner.
///
/// Waits. Throws as `lu` does, with rows in A's numbering; `invalid_input_exception` for an unknown
/// that is outside A or chosen twice; and `numerical_exception` if S overflows or fails its check.
/// S is then as it was.
template <matrix_operand Matrix, vector_operand Chosen, dense_operand Result>
auto schur_complement(const context& ctx, const Matrix& A, const Chosen& chosen, Result&& S,
                      const ordering& order = ordering::automatic()) {
  using namespace detail;
  using value = typename Matrix::value_type;
  using space = typename Matrix::memory_space;
  using index = own_index_t<Matrix>;
  constexpr const char* call = "direct::schur_complement";
  static_assert(std::integral<typename input_t<Chosen>::value_type>,
                "spla: the chosen unknowns must be integers");
  static_assert(require_storable<value, typename view_t<Result>::element_type>());
  require_dense_call(ctx, space{}, call);
  const auto given = ordered_for_factoring<index, value, space>(ctx, call, A);
  std::vector<std::int64_t> border;
  spla::copy(ctx, chosen, border);
  const std::vector<std::int64_t> unknowns = with_chosen_last(call, A.num_rows, border);
  require_output_shape(call, "S", S, border.size(), border.size());
  require_finite_part(ctx, call, given.view, triangle::both);

  csr_matrix<index, value, space> moved;
  const auto pick_first = [&](std::size_t count) {
    const auto picked = spla::host_view(unknowns.data(), count);
    spla::submatrix(ctx, given.view, picked, picked, moved);
  };
  pick_first(unknowns.size() - border.size());
  front_tuning one_block = tuning_for(space{});
  one_block.most_blocks = 1;
  auto inner = [&] {
    try {
      return lu<value, space, index>(ctx, moved, order, one_block);
    } catch (const numerical_exception& error) {
      if (error.cause() != numerical_cause::singular) throw;
      const auto row = static_cast<std::size_t>(unknowns[error.row()]);
      fail_at(call, error.cause(), row, row,
              "A is singular without the chosen unknowns; choosing unknown ", row, " too may help");
    }
  }();
  if (border.empty()) {
    store_result(ctx, space{}, call, "S", dense_block<wide_t<compute_t<value>>>(), S);
    return inner;
  }
  pick_first(unknowns.size());
  const auto bordered = in_order<index>(ctx, call, moved);
  border_complement<value, space, index> complement(ctx, call, bordered, inner);
  store_result(ctx, space{}, call, "S", complement.checked(ctx), S);
  return inner;
}

template <matrix_operand Matrix, vector_operand Chosen, dense_operand Result>
auto schur_complement(const Matrix& A, const Chosen& chosen, Result&& S,
                      const ordering& order = ordering::automatic()) {
  return direct::schur_complement(detail::after_all_streams(typename Matrix::memory_space{}), A,
                                  chosen, S, order);
}

}  // namespace direct
}  // namespace spla
