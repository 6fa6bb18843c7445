// `copy` and `convert`. store_triplets.h completes them for conversions between sparse formats.
#pragma once

#include <spla/core/device_scope.h>
#include <spla/formats/store.h>
#include <spla/views/overlap.h>

#include <string_view>

namespace spla {
namespace detail {

// Lets an unqualified call find the overloads of `convert_format`. They are declared later, because
// they call `convert` themselves.
struct through_triplets {};

// Calls store(source), where the source is `from` or, if `to` overlaps it, a copy.
template <class From, class To, class Store>
void store_unaliased(const context& ctx, std::string_view call, const From& from, const To& to,
                     const Store& store) {
  if constexpr (std::same_as<typename From::memory_space, typename To::memory_space>) {
    if (share_memory(from, to)) {
      const buffer<typename From::value_type, typename From::memory_space> storage(
          ctx, element_count(from));
      detail::copy_elements(ctx, call, from, shaped_like(storage, from));
      store(input_of(call, shaped_like(storage, from)));
      return;
    }
  }
  store(from);
}

template <class From, class To>
void convert(const context& ctx, std::string_view call, const From& from, To& to) {
  if constexpr (vector_operand<From> && vector_operand<To>) {
    store_unaliased(ctx, call, from, detail::view_of(call, to),
                    [&](const auto& source) { detail::store_vector(ctx, call, source, to); });
  } else if constexpr (generated<From>) {
    const auto stored = clone_as<typename From::value_type, host_memory>(ctx, call, from);
    detail::convert(ctx, call, input_of(call, whole(stored)), to);
  } else if constexpr (vector_operand<From>) {
    detail::convert(ctx, call, detail::as_matrix(from), to);
  } else {
    detail::require_shape_storable(call, from.num_rows, from.num_cols, to);
    if constexpr (dense_operand<From> && vector_operand<To>) {
      detail::convert(ctx, call, detail::as_vector(from), to);
    } else if constexpr (dense_operand<From> && dense_operand<To>) {
      store_unaliased(ctx, call, from, detail::view_of(call, to),
                      [&](const auto& source) { detail::store_dense(ctx, call, source, to); });
    } else {
      convert_format(through_triplets{}, ctx, call, from, to);
    }
  }
}

template <class From, class To>
void copy(const context& ctx, std::string_view call, const From& from, To& to) {
  if constexpr (csr_or_coo_operand<From> && has_format<To, typename From::format>) {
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
  } else if constexpr (padded_operand<From> && has_format<To, typename From::format>) {
    copy_padded(ctx, call, from, to);
  } else {
    detail::convert(ctx, call, from, to);
  }
}

// Copies to the host and converts there, so that the conversion needs no kernel.
template <class To, class From>
To converted_on_host(const context& ctx, std::string_view call, const From& from) {
  To result;
  if constexpr (std::same_as<typename From::memory_space, device_memory>) {
    typename From::template rebind<host_memory>::type staged;
    detail::copy(ctx, call, from, staged);
    detail::convert(ctx, call, input_of(call, staged), result);
  } else {
    detail::convert(ctx, call, from, result);
  }
  return result;
}

// A constructor or assignment has finished its device work when it returns.
template <class From, class To>
void copy_and_wait(const context& ctx, std::string_view call, const From& from, To& to) {
  detail::copy(ctx, call, detail::input_of(call, from), to);
  detail::wait_for_stream(ctx, typename To::memory_space{});
}

// Waits for all streams first, since without a context any of them may have written an operand.
template <class From, class To>
void assign(const context& home, std::string_view call, const From& from, To& to) {
  detail::wait_for_device(home, space_of<input_t<From>, To>{});
  detail::copy_and_wait(home, call, from, to);
}

}  // namespace detail

/// Sets `to` to the matrix or vector `from`, in any format, space and element type.
///
/// A sparse result is sorted by row and column with duplicates summed. It keeps a sparse source's
/// explicit zeros and drops a dense or DIA source's. A vector is an n x 1 matrix; a matrix with one
/// row or column converts to a vector. An owner or a std or Thrust vector is resized, and keeps its
/// storage if that fits; a view must have the result's shape. The two may share memory. With both
/// on the device, the data stays there.
///
/// Waits, except for a dense copy within the device. Throws `invalid_input_exception` for a view of
/// the wrong shape or a size past the index type, `format_exception` for a broken sparse source and
/// `format_conversion_exception` for a value outside an integer type's range or a result past the
/// `fill_limit` of a DIA, ELL or BSR matrix; `to` is then as it was.
template <any_operand From, any_operand To>
void convert(const context& ctx, const From& from, To&& to) {
  detail::convert(ctx, "convert", detail::input_of("convert", from), to);
}

template <any_operand From, any_operand To>
void convert(const From& from, To&& to) {
  spla::convert(default_context(), from, to);
}

/// As `convert`, except that between two matrices of one sparse format it copies the arrays as they
/// are, unchecked, with their order and duplicates, and for CSR and COO within the device does not
/// wait.
template <any_operand From, any_operand To>
void copy(const context& ctx, const From& from, To&& to) {
  detail::copy(ctx, "copy", detail::input_of("copy", from), to);
}

template <any_operand From, any_operand To>
void copy(const From& from, To&& to) {
  spla::copy(default_context(), from, to);
}

}  // namespace spla
