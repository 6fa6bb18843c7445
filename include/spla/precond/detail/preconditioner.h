// The base of a preconditioner that is made from a matrix.
#pragma once

#include <spla/iterative/linear_operator.h>
#include <spla/iterative/refreshable.h>

#include <string_view>

namespace spla::detail {

// Method's apply(ctx, x, y) gets contiguous views that have been checked and are not empty.
template <class Method, class T, class Space, class Index, class Reader>
class preconditioner : public refreshable<Method, linear_operator<T, Space, Index>, Reader> {
 public:
  /// y = M x, where M approximates the inverse of A, in the widest of the three element types.
  /// Results repeat bit for bit. Does not wait, and can be captured in a CUDA graph. Throws
  /// `invalid_input_exception`, with y untouched, if a size does not match or y shares memory with
  /// x.
  template <vector_operand X, vector_operand Y>
  void operator()(const context& ctx, const X& x, Y&& y) const {
    using output = view_t<Y>;
    using result = common_t<T, typename input_t<X>::value_type, typename output::value_type>;
    if constexpr (require_one_space<preconditioner, input_t<X>, output>() &&
                  require_storable<result, typename output::element_type>()) {
      constexpr std::string_view call = method_access::name_of<Method>();
      const auto from = detail::input_of(call, x);
      const auto to = detail::view_of(call, y);
      this->require_length("x", from.size());
      this->require_length("y", to.size());
      require_disjoint(call, "x", from, "y", to);
      const contiguous_input<Space, input_t<X>> packed_x(ctx, call, from);
      detail::update_contiguously(ctx, call, to, [&]<class Element>(Element* packed_y) {
        method_access::apply(static_cast<const Method&>(*this), ctx, packed_x.view(),
                             array_view<Element, Space>(packed_y, to.size()));
      });
    }
  }

  template <vector_operand X, vector_operand Y>
  void operator()(const X& x, Y&& y) const {
    (*this)(default_context(), x, y);
  }

 protected:
  preconditioner() = default;  // NOLINT(bugprone-crtp-constructor-accessibility): bases share it

 private:
  using linear_operator<T, Space, Index>::resize;
  friend Method;
};

}  // namespace spla::detail
