// Checks the operands of an element-by-element operation and applies it.
#pragma once

#include <spla/primitives/copy_elements.h>
#include <spla/views/overlap.h>

#include <cstddef>
#include <string_view>

namespace spla::detail {

template <class View>
struct named {
  std::string_view name;
  View view;
};

template <vector_operand X>
named<input_t<X>> named_input(std::string_view name, const X& x) {
  return {name, detail::input_of("blas", x)};
}

template <class A, class B>
void require_same_size(std::string_view call, const named<A>& a, const named<B>& b) {
  if (a.view.size() == b.view.size()) return;
  fail(call, a.name, " has ", a.view.size(), " elements but ", b.name, " has ", b.view.size());
}

template <class... Operands>
using common_value_t = common_t<typename input_t<Operands>::value_type...>;

// A tuple of indexable things for device code, which cannot use std::tuple.
template <class... Elements>
struct element_list {
  template <class Operation, class... Values>
  [[nodiscard]] SPLA_HOST_DEVICE auto apply(const Operation& operation, std::size_t /*i*/,
                                            Values... values) const {
    return operation(values...);
  }
};

template <class First, class... Rest>
struct element_list<First, Rest...> {
  First first;
  element_list<Rest...> rest;

  explicit element_list(First head, Rest... tail) : first(head), rest{tail...} {}

  template <class Operation, class... Values>
  [[nodiscard]] SPLA_HOST_DEVICE auto apply(const Operation& operation, std::size_t i,
                                            Values... values) const {
    return rest.apply(operation, i, values..., detail::read(first[i]));
  }
};

template <class Operation, class Output, class... Inputs>
struct transform_element {
  Operation operation;
  Output output;
  element_list<Inputs...> inputs;

  SPLA_HOST_DEVICE void operator()(std::size_t i) const {
    detail::write(output[i], inputs.apply(operation, i));
  }
};

// output[i] = operation(inputs[i]...), which is a `working_t` of the operation's `result`.
template <class Operation, class Output, class... Inputs>
void transform(const context& ctx, std::string_view call, const Operation& operation,
               std::string_view output_name, Output& output, const named<Inputs>&... inputs) {
  using view = view_t<Output>;
  if constexpr (require_one_space<view, Inputs...>() &&
                require_storable<typename Operation::result, typename view::element_type>()) {
    const named<view> target{output_name, detail::view_of(call, output)};
    (require_same_size(call, inputs, target), ...);
    (require_same_or_disjoint(call, inputs.name, inputs.view, target.name, target.view), ...);
    const element_list<elements_t<Inputs>...> elements(elements_of(inputs.view)...);
    detail::store_results<typename Operation::result>(
        ctx, call, target.view, false, [&]<class Results>(const Results& results) {
          detail::for_each(ctx, space_of<view>{}, results.size(),
                           transform_element<Operation, elements_t<Results>, elements_t<Inputs>...>{
                               operation, elements_of(results), elements});
        });
  }
}

}  // namespace spla::detail
