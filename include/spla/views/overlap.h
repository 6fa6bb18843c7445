// Whether two views share memory. Interleaved rows and columns of one matrix do not.
#pragma once

#include <spla/views/operand.h>

#include <cstddef>
#include <cstdint>
#include <string_view>

namespace spla::detail {

// `lines` runs of `width` bytes that start `pitch` bytes apart.
struct footprint {
  std::uintptr_t begin = 0;
  std::size_t width = 0;
  std::size_t pitch = 0;
  std::size_t lines = 0;

  [[nodiscard]] bool empty() const { return width == 0 || lines == 0; }

  [[nodiscard]] bool touches(std::uintptr_t first, std::size_t bytes) const {
    const std::size_t line = first < begin + width ? 0 : (first - begin - width) / pitch + 1;
    return line < lines && begin + line * pitch < first + bytes;
  }

  [[nodiscard]] std::uintptr_t end() const { return begin + (lines - 1) * pitch + width; }

  friend bool operator==(const footprint&, const footprint&) = default;
};

template <class View>
footprint footprint_of(const View& view) {
  const auto matrix = detail::as_matrix(view);
  const dense_shape<typename decltype(matrix)::orientation> shape(matrix.num_rows, matrix.num_cols);
  constexpr std::size_t size = sizeof(typename View::value_type);
  const auto begin = reinterpret_cast<std::uintptr_t>(matrix.values.raw_data());
  if (shape.lines == 1 || matrix.pitch == shape.width) {
    return {begin, matrix.num_entries * size, matrix.num_entries * size, 1};
  }
  return {begin, shape.width * size, matrix.pitch * size, shape.lines};
}

inline bool overlap(const footprint& a, const footprint& b) {
  if (a.empty() || b.empty() || a.end() <= b.begin || b.end() <= a.begin) return false;
  // With equal pitches, if any two lines overlap then one of the two first lines overlaps too.
  if (a.pitch == b.pitch) return a.touches(b.begin, b.width) || b.touches(a.begin, a.width);
  const footprint& few = a.lines < b.lines ? a : b;
  const footprint& many = a.lines < b.lines ? b : a;
  for (std::size_t line = 0; line < few.lines; ++line) {
    if (many.touches(few.begin + line * few.pitch, few.width)) return true;
  }
  return false;
}

template <class Input, class Output>
bool share_memory(const Input& input, const Output& output) {
  if constexpr (!std::same_as<typename Input::memory_space, typename Output::memory_space>) {
    return false;
  } else if constexpr (vector_operand<Input> || dense_operand<Input>) {
    return overlap(footprint_of(input), footprint_of(output));
  } else {
    bool shared = false;
    visit_arrays([&](const auto& array) { shared = shared || share_memory(array, output); }, input);
    return shared;
  }
}

// Whether two vectors, or two dense matrices of one shape, are the very same elements.
template <class A, class B>
bool same_elements(const A& a, const B& b) {
  if constexpr (!std::same_as<typename A::memory_space, typename B::memory_space> ||
                !std::same_as<typename A::value_type, typename B::value_type>) {
    return false;
  } else {
    const auto first = detail::as_matrix(a);
    constexpr bool same_order = std::same_as<typename decltype(first)::orientation,
                                             typename decltype(detail::as_matrix(b))::orientation>;
    return (same_order || first.num_rows == 1 || first.num_cols == 1) &&
           footprint_of(a) == footprint_of(b);
  }
}

template <class Input, class Output>
void require_disjoint(std::string_view call, std::string_view input_name, const Input& input,
                      std::string_view output_name, const Output& output) {
  if (share_memory(input, output)) {
    fail(call, "the output ", output_name, " shares memory with ", input_name);
  }
}

// For element-by-element work, where an output may be one of the inputs but not part of one.
template <class Input, class Output>
void require_same_or_disjoint(std::string_view call, std::string_view input_name,
                              const Input& input, std::string_view output_name,
                              const Output& output) {
  if (!same_elements(input, output)) require_disjoint(call, input_name, input, output_name, output);
}

}  // namespace spla::detail
