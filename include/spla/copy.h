// Copies between any two containers or views.
#pragma once

#include <spla/convert.h>

#include <string_view>

namespace spla {
namespace detail {

// `from` is a const view.
template <class From, class To>
void copy(const context& ctx, std::string_view call, const From& from, To& to) {
  if constexpr (sparse_matrix<From> && has_format<To, typename From::format>) {
    using space = typename To::memory_space;
    detail::require_room(call, from.num_rows, from.num_cols, from.num_entries, to);
    auto rows = clone_as<row_array_value<To>, space>(ctx, call, row_array(from));
    if (const std::size_t needed = row_array_size<To>(from.num_rows, from.num_entries);
        rows.size() != needed) {  // a matrix with no entries may come without offsets
      rows = {ctx, needed};
      detail::clear_bytes(ctx, whole(rows));
    }
    detail::store_sparse(ctx, call, from.num_rows, from.num_cols, std::move(rows),
                         clone_as<typename To::index_type, space>(ctx, call, from.column_indices),
                         clone_as<typename To::value_type, space>(ctx, call, from.values), to);
  } else {
    detail::convert(ctx, call, from, to);
  }
}

// A constructor or assignment has finished its device work when it returns.
template <class From, class To>
void copy_and_wait(const context& ctx, std::string_view call, const From& from, To& to) {
  detail::copy(ctx, call, detail::input_of(call, from), to);
  detail::wait_for_stream(ctx, typename To::memory_space{});
}

// With no context to say which stream last wrote an operand, all are waited for first.
template <class From, class To>
void assign(const context& home, std::string_view call, const From& from, To& to) {
  detail::wait_for_device(home, space_of<input_t<From>, To>{});
  detail::copy_and_wait(home, call, from, to);
}

}  // namespace detail

/// As `convert`, except that between two matrices of one sparse format it copies the arrays as they
/// are, unchecked, with their order and duplicates, and within the device does not wait.
template <detail::operand From, detail::operand To>
void copy(const context& ctx, const From& from, To&& to) {
  detail::copy(ctx, "copy", detail::input_of("copy", from), to);
}

template <detail::operand From, detail::operand To>
void copy(const From& from, To&& to) {
  spla::copy(default_context(), from, to);
}

}  // namespace spla
