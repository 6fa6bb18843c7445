// Reads a Matrix Market file on the host, and stores it in any container or view.
#pragma once

#include <spla/detail/store_triplets.h>
#include <spla/io/detail/merge_buckets.h>
#include <spla/io/detail/mtx_entries.h>
#include <spla/io/detail/mtx_header.h>
#include <spla/io/detail/parse_chunks.h>

#include <concepts>
#include <cstddef>
#include <string>
#include <utility>

namespace spla::detail::mtx {

inline entry_list entries_after(const file_header& header) {
  return {header.size_line, header.num_listed, comment_mark};
}

template <class Index, class Element>
sparse_arrays<Index, Element> read_coordinates(const context& ctx, chunk_reader& reader,
                                               const file_header& header, row_storage kind) {
  using value = compute_t<Element>;
  bucket_store<bucket_entry<Index, value>> store(header.num_rows, header.num_listed);
  const auto chunks = detail::parse_chunks(reader, entries_after(header),
                                           coordinate_parser<Index, value>{header, {ctx, store}});
  return bucket_merger<Index, Element>(reader.source().call(), store, chunks, kind).merge(ctx);
}

// The column of an array file's value number `listed`.
inline std::size_t column_of(const file_header& header, std::size_t listed) {
  std::size_t low = 0;
  for (std::size_t high = header.num_cols; high - low > 1;) {
    const std::size_t middle = low + (high - low) / 2;
    (listed_in_columns(header, middle) <= listed ? low : high) = middle;
  }
  return low;
}

// Every element of an array file's matrix, in Order and without padding.
template <class Element, class Order>
buffer<Element, host_memory> read_array(const context& ctx, chunk_reader& reader,
                                        const file_header& header) {
  using value = compute_t<Element>;
  arena<value> memory;
  const auto chunks = detail::parse_chunks(reader, entries_after(header),
                                           array_parser<value>{header, &ctx, &memory});
  auto elements = large_buffer<Element>(ctx, header.num_rows * header.num_cols);
  const dense_elements<Element, Order> at{
      elements.data(), dense_shape<Order>(header.num_rows, header.num_cols).width};
  const symmetry kind = header.symmetry;
  if (kind == symmetry::skew_symmetric) {
    for (std::size_t i = 0; i < header.num_rows; ++i) detail::write(at(i, i), value());
  }
  run_tasks(0, chunks.size(), [&](std::size_t number, no_scratch /*unused*/) {
    const auto& chunk = chunks[number];
    std::size_t j = column_of(header, chunk.entries_before);
    std::size_t i = first_listed_row(kind, j) + chunk.entries_before - listed_in_columns(header, j);
    for (std::size_t k = 0; k < chunk.data.size(); ++k) {
      detail::write(at(i, j), chunk.data[k]);
      if (i != j) {
        if (kind != symmetry::general) detail::write(at(j, i), mtx::mirror_of(kind, chunk.data[k]));
      } else if (const auto fault = mtx::diagonal_fault(kind, chunk.data[k]); !fault.empty()) {
        fail<io_exception>(reader.source().call_at(chunk.line_of(k)), fault);
      }
      if (++i == header.num_rows) i = first_listed_row(kind, ++j);
    }
  });
  return elements;
}

// An array file as a sparse matrix that stores every element.
template <class Index, class Element>
sparse_arrays<Index, Element> read_array_as_sparse(const context& ctx, chunk_reader& reader,
                                                   const file_header& header, row_storage kind) {
  auto values = read_array<Element, row_major>(ctx, reader, header);
  const std::size_t cols = header.num_cols;
  sparse_arrays<Index, Element> result(ctx, kind, header.num_rows, values.size());
  result.values = std::move(values);
  detail::for_each(ctx, host_memory{}, result.columns.size(),
                   [&](std::size_t k) { result.columns.data()[k] = static_cast<Index>(k % cols); });
  detail::for_each(ctx, host_memory{}, result.rows.size(), [&](std::size_t k) {
    result.rows.data()[k] = static_cast<Index>(kind == row_storage::offsets ? k * cols : k / cols);
  });
  return result;
}

template <class Element>
void require_field_storable(const byte_source& source, const file_header& header) {
  if ((header.field == field::complex && !complex_number<Element>) ||
      (header.field == field::real && std::integral<Element>)) {
    fail<io_exception>(source.call_at(header.banner_line), "the file holds ",
                       word_for(header.field), " values but the destination's elements are ",
                       number_type_name<real_t<Element>>());
  }
}

// Refuses what the size line alone rules out, before any entry is read.
template <class To>
void require_sizes_storable(const std::string& call, const file_header& header, To& to) {
  const std::size_t rows = header.num_rows;
  const std::size_t cols = header.num_cols;
  detail::require_shape_storable(call, rows, cols, to);
  if constexpr (sparse_operand<To>) {
    require_shape_fits<To>(call, rows, cols,
                           header.format == format::array ? rows * cols : header.num_listed);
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
}

// The shared checks blame the operand; here the cause is in the file.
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

template <class Index, class Element>
auto as_triplets(const context& ctx, const file_header& header,
                 sparse_arrays<Index, Element> arrays) {
  triplets<Index, Element, host_memory> entries(ctx, header.num_rows, header.num_cols, 0);
  entries.rows = std::move(arrays.rows);
  entries.columns = std::move(arrays.columns);
  entries.values = std::move(arrays.values);
  return entries;
}

template <sparse_operand To>
void read_entries(const context& ctx, chunk_reader& reader, const file_header& header, To& to) {
  using index = typename triplet_index<To>::type;
  using element = typename To::value_type;
  constexpr auto kind = has_format<To, csr_format> ? row_storage::offsets : row_storage::indices;
  const std::string call = reader.source().call_at(header.size_line);
  auto arrays = mtx::blaming_the_file([&] {
    auto found = header.format == format::array
                     ? read_array_as_sparse<index, element>(ctx, reader, header, kind)
                     : read_coordinates<index, element>(ctx, reader, header, kind);
    if constexpr (sparse_matrix<To>) {
      detail::require_room(call, header.num_rows, header.num_cols, found.values.size(), to);
    }
    return found;
  });
  if constexpr (sparse_matrix<To>) {
    detail::store_sparse(ctx, call, header.num_rows, header.num_cols, std::move(arrays.rows),
                         std::move(arrays.columns), std::move(arrays.values), to);
  } else {
    mtx::blaming_the_file([&] {
      detail::store_triplets(ctx, call, as_triplets(ctx, header, std::move(arrays)), to);
    });
  }
}

template <class To>
void read_entries(const context& ctx, chunk_reader& reader, const file_header& header, To& to) {
  using element = typename view_t<To>::value_type;
  const std::string& call = reader.source().call();
  if (header.format == format::coordinate) {
    auto arrays =
        read_coordinates<std::int64_t, element>(ctx, reader, header, row_storage::indices);
    detail::store_triplets(ctx, call, as_triplets(ctx, header, std::move(arrays)), to);
    return;
  }
  using order = typename order_of<To>::type;
  const auto elements = read_array<element, order>(ctx, reader, header);
  if constexpr (dense_matrix<To>) {
    const dense_view<const element, host_memory, order> dense(
        header.num_rows, header.num_cols,
        dense_shape<order>(header.num_rows, header.num_cols).width, whole(elements));
    detail::store_dense(ctx, call, dense, to);
  } else {
    detail::store_vector(ctx, call, input_of(call, whole(elements)), to);
  }
}

template <class To>
void read_matrix(const context& ctx, byte_source& source, To& to) {
  using view = view_t<To>;
  static_assert(number<typename view::value_type>, "spla: a Matrix Market file holds numbers");
  static_assert(!(owner<To> && std::is_const_v<To>), "spla: the destination is const");
  if constexpr (sparse_operand<To> && !owner<To>) require_consistent(source.call(), to);
  chunk_reader reader(source);
  const file_header header = read_header(reader);
  require_field_storable<typename view::value_type>(source, header);
  mtx::blaming_the_file(
      [&] { mtx::require_sizes_storable(source.call_at(header.size_line), header, to); });
  mtx::read_entries(ctx, reader, header, to);
  detail::wait_for_stream(ctx, typename view::memory_space{});
}

}  // namespace spla::detail::mtx
