// What every reader does with its destination: checks that it can hold the file, and fills it.
#pragma once

#include <spla/formats/store_triplets.h>
#include <spla/io/detail/host_storage.h>
#include <spla/io/detail/merge_buckets.h>

#include <cstddef>
#include <string_view>
#include <type_traits>
#include <utility>

namespace spla::detail {

// Rethrows the shared checks' errors as `io_exception`, since here the file is at fault.
template <class Step>
auto blaming_the_file(const Step& step) {
  try {
    return step();
  } catch (const invalid_input_exception& error) {
    throw io_exception(error.what());
  } catch (const format_conversion_exception& error) {
    throw io_exception(error.what());
  }
}

template <class To>
void require_destination(std::string_view call, To& to) {
  static_assert(number<typename view_t<To>::value_type>, "spla: a matrix file holds numbers");
  static_assert(!(owner<To> && std::is_const_v<To>), "spla: the destination is const");
  if constexpr (sparse_operand<To> && !owner<To>) require_consistent(call, to);
}

// Refuses what the declared sizes alone rule out, before any entry is read.
template <class To>
void require_sizes_storable(std::string_view call, std::size_t rows, std::size_t cols,
                            std::size_t entries, To& to) {
  detail::blaming_the_file([&] {
    detail::require_shape_storable(call, rows, cols, to);
    if constexpr (sparse_operand<To>) {
      require_shape_fits<To>(call, rows, cols, entries);
      if constexpr (has_format<To, csr_format>) {
        require_memory(call, "row offsets", rows + 1, sizeof(row_array_value<To>));
      } else if constexpr (has_format<To, bsr_format>) {
        require_memory(call, "row offsets", rows / greater<std::size_t>(to.block.rows, 1) + 1,
                       sizeof(typename triplet_index<To>::type));
      }
    } else {
      require_memory(call, "dense elements", rows * cols, sizeof(typename view_t<To>::value_type));
      if constexpr (vector_operand<To> && !owner<To> && !resizable_range<To>) {
        if (std::size(to) != rows * cols) {
          fail(call, "the source has ", rows * cols, " elements but the destination view has ",
               std::size(to));
        }
      }
    }
  });
}

template <class To>
inline constexpr row_storage row_storage_for =
    has_format<To, csr_format> ? row_storage::offsets : row_storage::indices;

// The arrays are sorted and unique, with their rows as `row_storage_for<To>` says.
template <class Index, class Element, class To>
void store_arrays(const context& ctx, std::string_view call, std::size_t rows, std::size_t cols,
                  sparse_arrays<Index, Element> arrays, To& to) {
  if constexpr (csr_or_coo_operand<To>) {
    detail::store_sparse(ctx, call, rows, cols, std::move(arrays.rows), std::move(arrays.columns),
                         std::move(arrays.values), to);
  } else {
    triplets<Index, Element, host_memory> entries(ctx, rows, cols, 0);
    entries.rows = std::move(arrays.rows);
    entries.columns = std::move(arrays.columns);
    entries.values = std::move(arrays.values);
    detail::store_triplets(ctx, call, std::move(entries), to);
  }
}

}  // namespace spla::detail
