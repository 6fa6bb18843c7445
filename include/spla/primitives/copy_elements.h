// Copies between views of one shape, across spaces, layouts and element types.
#pragma once

#include <spla/core/scalar.h>
#include <spla/primitives/primitives.h>

#include <concepts>
#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace spla::detail {

// Numbers a dense matrix's elements line by line in Order, so that it can stand for a vector.
template <class Order, class Elements>
struct flattened {
  Elements elements;
  std::size_t width;

  SPLA_HOST_DEVICE auto& operator[](std::size_t k) const {
    return by_rows<Order> ? elements(k / width, k % width) : elements(k % width, k / width);
  }
};

template <class Order, class View>
auto flat_elements(const View& view) {
  if constexpr (dense_operand<View>) {
    return flattened<Order, elements_t<View>>{
        detail::elements_of(view), dense_shape<Order>(view.num_rows, view.num_cols).width};
  } else {
    return detail::elements_of(view);
  }
}

template <class View>
std::size_t element_count(const View& view) {
  if constexpr (dense_operand<View>) {
    return view.num_entries;
  } else {
    return view.size();
  }
}

template <class From, class To>
struct assign_element {
  From from;
  To to;

  SPLA_HOST_DEVICE void operator()(std::size_t i) const { detail::write(to[i], from[i]); }
};

template <class Integer, class Elements>
struct outside_range {
  Elements elements;

  SPLA_HOST_DEVICE bool operator()(std::size_t i) const {
    return !integer_range<Integer>::holds(elements[i]);
  }
};

// Converts a result that was computed on the host to T, and checks its range.
template <class T>
compute_t<T> narrowed(std::string_view call, const working_t<compute_t<T>>& result) {
  if constexpr (overflowing<T>) {
    if (!result.template fits<T>()) {
      fail_at(call, numerical_cause::overflow, 0, 0, "the result overflows ",
              integer_type_name<T>());
    }
  }
  return detail::cast<T>(result);
}

// An out-of-range conversion is undefined, and the host and the device would disagree on it.
template <class To, class View>
void require_in_range(const context& ctx, std::string_view call, const View& from) {
  if constexpr (may_overflow<typename View::value_type, To>()) {
    auto elements = detail::flat_elements<row_major>(from);
    const std::size_t bad = detail::find_first(ctx, space_of<View>{}, element_count(from),
                                               outside_range<To, decltype(elements)>{elements});
    if (bad == element_count(from)) return;
    if constexpr (std::same_as<typename View::value_type, wide_integer>) {
      std::size_t width = 1;
      if constexpr (dense_operand<View>) width = from.num_cols;
      fail_at(call, numerical_cause::overflow, bad / width, bad % width, "value ", bad, " of ",
              element_count(from), " in the result overflows ", integer_type_name<To>());
    }
    fail<format_conversion_exception>(call, "value ", bad, " of ", element_count(from),
                                      " is NaN or outside the range of ", integer_type_name<To>());
  }
}

template <class View>
struct order_of {
  using type = row_major;
};

template <dense_operand View>
struct order_of<View> {
  using type = typename View::orientation;
};

// `storage` seen in the shape and order of `model`, without padding.
template <class T, class Space, class Model>
auto shaped_like(const buffer<T, Space>& storage, const Model& model) {
  if constexpr (dense_operand<Model>) {
    using order = typename Model::orientation;
    return dense_view<T, Space, order>(model.num_rows, model.num_cols,
                                       dense_shape<order>(model.num_rows, model.num_cols).width,
                                       whole(storage));
  } else {
    return whole(storage);
  }
}

// Both are vectors of one size, or dense matrices of one shape; `from` is a const view. Whatever
// can fail comes before the first write. Between spaces, any conversion is done on the host.
template <class From, class To>
void copy_elements(const context& ctx, std::string_view call, const From& from, const To& to) {
  using from_value = typename From::value_type;
  using to_value = typename To::value_type;
  using from_space = typename From::memory_space;
  using to_space = typename To::memory_space;
  using order = typename order_of<To>::type;
  static_assert(!std::is_const_v<typename To::element_type>, "spla: the destination is const");
  constexpr bool crosses = any_on_host<from_space, to_space> && any_on_device<from_space, to_space>;
  constexpr bool strided =
      !dense_operand<To> && !(contiguous_operand<From> && contiguous_operand<To>);
  constexpr bool same_bytes = std::same_as<from_value, to_value> && !generated<From> &&
                              std::same_as<typename order_of<From>::type, order>;

  if constexpr (same_bytes && (crosses || !strided)) {
    detail::transfer(ctx, detail::as_matrix(from), detail::as_matrix(to));
  } else if constexpr (crosses) {
    const auto stage_as = [&]<class Model>(const Model& model) {
      const buffer<typename Model::value_type, host_memory> storage(ctx, element_count(model));
      const auto staged = detail::shaped_like(storage, model);
      detail::copy_elements(ctx, call, from, staged);
      detail::copy_elements(ctx, call, detail::input_of(call, staged), to);
    };
    if constexpr (std::same_as<from_space, host_memory>) {
      stage_as(to);
    } else {
      stage_as(from);
    }
  } else {
    detail::require_in_range<to_value>(ctx, call, from);
    detail::for_each(ctx, to_space{}, element_count(to),
                     assign_element<decltype(detail::flat_elements<order>(from)),
                                    decltype(detail::flat_elements<order>(to))>{
                         detail::flat_elements<order>(from), detail::flat_elements<order>(to)});
  }
}

// Calls work(results), which fills a view of the output's shape by arithmetic in `working_t<Sum>`.
// That view is the output itself, except for integers. Those go to a temporary, which starts as a
// copy if `reads`, and are stored only if all fit. Waits for that check.
template <class Sum, class View, class Work>
void store_results(const context& ctx, std::string_view call, const View& output, bool reads,
                   const Work& work) {
  if constexpr (overflowing<Sum>) {
    const buffer<wide_integer, typename View::memory_space> storage(ctx, element_count(output));
    const auto results = detail::shaped_like(storage, output);
    if (reads) detail::copy_elements(ctx, call, input_of(call, output), results);
    work(results);
    detail::copy_elements(ctx, call, input_of(call, results), output);
  } else {
    work(output);
  }
}

// A vector's elements in new, contiguous storage.
template <class T, class Space, class View>
buffer<T, Space> clone_as(const context& ctx, std::string_view call, const View& from) {
  buffer<T, Space> storage(ctx, from.size());
  detail::copy_elements(ctx, call, detail::input_of(call, from), whole(storage));
  return storage;
}

// The same storage if it already has this type and space, else a converted copy.
template <class T, class Space, class From, class FromSpace>
buffer<T, Space> convert_buffer(const context& ctx, std::string_view call,
                                buffer<From, FromSpace> from) {
  if constexpr (std::same_as<T, From> && std::same_as<Space, FromSpace>) {
    return from;
  } else {
    return detail::clone_as<T, Space>(ctx, call, whole(from));
  }
}

// A read-only, contiguous form of a vector in Space; a copy only where one is needed.
template <class Space, class View>
class contiguous_input {
  using value_type = typename View::value_type;

 public:
  contiguous_input(const context& ctx, std::string_view call, const View& vector) {
    if constexpr (View::is_contiguous && std::same_as<typename View::memory_space, Space>) {
      view_ = vector;
    } else {
      copy_ = detail::clone_as<value_type, Space>(ctx, call, vector);
      view_ = whole(copy_);
    }
  }

  [[nodiscard]] array_view<const value_type, Space> view() const { return view_; }
  [[nodiscard]] const value_type* data() const { return view_.raw_data(); }

 private:
  buffer<value_type, Space> copy_;
  array_view<const value_type, Space> view_;
};

template <class T, class Space>
void value_initialize(const context& ctx, array_view<T, Space> array) {
  if constexpr (number<T>) {
    detail::clear_bytes(ctx, array);
  } else {
    detail::copy_elements(ctx, "array1d", constant_array<T>(array.size(), T()), array);
  }
}

template <class Space, class T>
buffer<T, Space> upload(const context& ctx, const std::vector<T>& list) {
  return detail::clone_as<T, Space>(ctx, "copy", list);
}

template <class T, class Space>
std::vector<T> download(const context& ctx, const buffer<T, Space>& storage) {
  std::vector<T> list(storage.size());
  detail::copy_elements(ctx, "copy", input_of("copy", whole(storage)),
                        spla::make_array1d_view(list));
  return list;
}

}  // namespace spla::detail
