// The base of the preconditioners that are made of others.
#pragma once

#include <spla/iterative/refreshable.h>
#include <spla/iterative/solver_operator.h>

#include <cstddef>
#include <string_view>

namespace spla::detail {

// to[i] = scale[i] from[places[i]], or the reverse. Null arrays are left out.
template <class Index, class From, class To>
struct move_listed {
  const Index* places;
  bool scatters;
  const From* from;
  To* to;
  const double* scale = nullptr;

  SPLA_HOST_DEVICE void operator()(std::size_t i) const {
    const std::size_t place = places != nullptr ? static_cast<std::size_t>(places[i]) : i;
    const auto value = detail::cast<common_t<From, To, double>>(from[scatters ? i : place]);
    detail::write(to[scatters ? place : i], scale != nullptr ? value * scale[i] : value);
  }
};

// The base of a preconditioner that works on its own copies of x and y, in the order of some
// places. Method has a `name` and an apply(ctx, x, y, spare), and may overwrite that x.
template <class Method, class T, class Space, class Index>
class composite_operator : public linear_operator<T, Space, Index>, public prefers_compute_type {
  using value = compute_t<T>;

 public:
  /// y = M x, computed in the object's own value type. Waits only if one of its parts does. Throws
  /// `invalid_input_exception`, with y untouched, if a size does not match or y shares memory with
  /// x.
  template <vector_operand X, vector_operand Y>
  void operator()(const context& ctx, const X& x, Y&& y) const {
    static_assert(complex_value<T> || !complex_value<typename input_t<X>::value_type>,
                  "spla: complex vectors need a block preconditioner with a complex value type");
    if constexpr (require_one_space<Method, input_t<X>, view_t<Y>>() &&
                  require_storable<T, typename view_t<Y>::element_type>()) {
      constexpr std::string_view call = method_access::name_of<Method>();
      const auto from = detail::input_of(call, x);
      const auto to = detail::view_of(call, y);
      const std::size_t size = size_.num_rows;
      require_operator_operands(call, size_, from, to);
      const contiguous_input<Space, input_t<X>> packed(ctx, call, from);
      using given = typename input_t<X>::value_type;
      const Index* const places = places_.size() != 0 ? places_.raw_data() : nullptr;
      detail::update_contiguously(ctx, call, to, [&]<class Element>(Element* out) {
        work_.template lend<value>(ctx, 2 * size + spare_, [&](value* own) {
          detail::for_each(ctx, Space{}, size,
                           move_listed<Index, given, value>{places, false, packed.data(), own});
          method_access::apply(static_cast<const Method&>(*this), ctx, own, own + size,
                               own + 2 * size);
          detail::for_each(ctx, Space{}, size,
                           move_listed<Index, value, Element>{places, true, own + size, out});
        });
      });
    }
  }

  template <vector_operand X, vector_operand Y>
  void operator()(const X& x, Y&& y) const {
    (*this)(default_context(), x, y);
  }

 private:
  using linear_operator<T, Space, Index>::resize;
  friend Method;
  composite_operator() = default;

  // No places stand for the caller's own order.
  void reserve(const context& ctx, std::size_t size, std::size_t spare,
               array_view<const Index, Space> places = {}) {
    places_ = array1d<Index, Space>(ctx, places);
    work_ = {ctx, 2 * size + spare};
    spare_ = spare;
    static_cast<owner_shape&>(*this) = size_ = {size, size, 0};
    wait_for_stream(ctx, Space{});
  }

  owner_shape size_;  // the public shape can be written to
  std::size_t spare_ = 0;
  array1d<Index, Space> places_;
  work_vectors<T, Space> work_;
};

}  // namespace spla::detail
