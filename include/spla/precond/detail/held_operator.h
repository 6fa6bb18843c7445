// A part of a composite preconditioner.
#pragma once

#include <spla/iterative/refreshable.h>
#include <spla/iterative/solver_operator.h>

#include <memory>
#include <string_view>
#include <type_traits>
#include <utility>

namespace spla::detail {

// Any operator, with its type hidden. It refers to an lvalue, and takes over an rvalue.
template <class T, class Space>
class held_operator : public linear_operator<T, Space> {
 public:
  held_operator() = default;

  // `call` must outlive it.
  template <class Operator>
  held_operator(std::string_view call, Operator&& given)
      : linear_operator<T, Space>(given.num_rows, given.num_cols) {
    using type = std::remove_reference_t<Operator>;
    if constexpr (require_one_space<array_view<T, Space>, bare<Operator>>()) {
      type* kept = std::addressof(given);
      if constexpr (!std::is_lvalue_reference_v<Operator>) {
        auto moved = std::make_shared<bare<Operator>>(std::forward<Operator>(given));
        kept = moved.get();
        owned_ = std::move(moved);
      }
      operator_ = std::make_unique<borrowed_operator<T, Space, type>>(call, *kept);
    }
  }

  void apply(const context& ctx, const T* x, T* y) const { operator_->apply(ctx, x, y); }

  template <class X, class Y>
  void operator()(const context& ctx, const X& x, Y& y) const {
    apply(ctx, x.raw_data(), y.raw_data());
  }

 private:
  std::shared_ptr<void> owned_;
  std::unique_ptr<solver_operator<T, Space>> operator_;
};

}  // namespace spla::detail
