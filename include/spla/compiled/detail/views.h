// Turns the compiled library's operands back into views.
#pragma once

#include <spla/compiled/operands.h>
#include <spla/formats/csr_adapter.h>

#include <string_view>
#include <utility>

namespace spla::detail {

// One type of transposed view serves a real matrix.
template <class T, class Space, class Index, class Use>
auto with_view(const compiled::matrix_ref<T, Space, Index>& A, const Use& use) {
  if (!A.is_flipped) return use(A.stored);
  return A.is_conjugated ? use(spla::adjoint(A.stored)) : use(spla::transposed(A.stored));
}

template <class T, class Space, class Use>
auto with_view(const compiled::columns_ref<T, Space>& x, const Use& use) {
  return x.block.transposed ? use(view_of_block<Space>(x.block.flipped()).T())
                            : use(view_of_block<Space>(x.block));
}

template <class T, class Space>
array_view<T, Space> contiguous_view(std::string_view call, std::string_view name,
                                     const compiled::columns_ref<T, Space>& x) {
  if (x.block.cols != 1 || (x.block.step() != 1 && x.block.rows > 1))
    fail(call, name, " must be one vector, with no gaps between its elements");
  return {x.block.data, x.block.rows};
}

// The matrix itself, or a copy of it as CSR if it is transposed. That waits.
template <class T, class Space, class Index>
class plain_matrix {
 public:
  const_csr_view<Index, T, Space> view;

  plain_matrix(const context& ctx, std::string_view call,
               const compiled::matrix_ref<T, Space, Index>& A)
      : view(A.stored) {
    if (!A.is_flipped) return;
    copy_ = detail::with_view(
        A, [&](const auto& given) { return ordered_csr<Index, T, Space>(ctx, call, given); });
    view = copy_.view;
  }

 private:
  ordered_csr<Index, T, Space> copy_;
};

template <class State, class... Arguments>
compiled_state<State> make_state(Arguments&&... arguments) {
  return {new State(std::forward<Arguments>(arguments)...), [](State* made) { delete made; }};
}

template <class State>
State& state_of(std::string_view call, const compiled_state<State>& held) {
  if (!held) fail(call, "it has been moved from");
  return *held;
}

template <class Space>
const context& compiled_default_context() {
  return after_all_streams(Space{});
}

}  // namespace spla::detail
