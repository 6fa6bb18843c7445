// The transpose of a distributed matrix, and the product of two.
#pragma once

#include <spla/distributed/csr_matrix.h>
#include <spla/distributed/detail/spread_rows.h>
#include <spla/precond/multigrid/galerkin.h>

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <utility>

namespace spla {
namespace detail {

template <class Index>
struct write_whole_column {
  const Index* columns;
  number_of_column number;
  std::int64_t* written;

  SPLA_HOST_DEVICE void operator()(std::size_t k) const {
    written[k] = static_cast<std::int64_t>(number(columns[k]));
  }
};

// A matrix like `model`, of the rows that make() returns. Collective.
template <class Matrix, class Make>
Matrix matrix_of_rows(const context& ctx, std::string_view call,
                      const distributed::partition& ranks, const Matrix& model, const Make& make) {
  using space = typename Matrix::memory_space;
  Matrix made;
  group_of(call, ranks).together([&] {
    const auto rows = make();
    const buffer<std::int64_t, space> columns(ctx, rows.columns.size());
    detail::for_each(ctx, space{}, columns.size(),
                     write_whole_column<typename Matrix::index_type>{
                         rows.columns.data(), rows.halo.numbering(ctx), columns.data()});
    const auto offsets = detail::clone_as<std::int64_t, space>(ctx, call, whole(rows.offsets));
    const auto sorted = detail::in_order<std::int64_t>(
        ctx, call,
        spla::make_csr_matrix_view(rows.rows, rows.halo.columns().size(), columns.size(),
                                   whole(offsets), whole(columns), whole(rows.values)));
    made = Matrix(ctx, rows.halo.rows(), rows.halo.columns(), sorted.view,
                  matrix_access::options(model));
  });
  return made;
}

}  // namespace detail

/// At = A^T, with A's two partitions exchanged. At may be A; it keeps its `plan_options`, and its
/// rows count as sorted CSR with 64-bit indices. Collective, and waits. Throws as
/// `distributed::csr_matrix`'s constructor, and At is then as it was on every rank.
template <distributed_matrix_operand Matrix>
void transpose(const context& ctx, const Matrix& A, Matrix& At) {
  using namespace detail;
  using index = typename Matrix::index_type;
  using value = compute_t<typename Matrix::value_type>;
  using space = typename Matrix::memory_space;
  constexpr const char* call = "transpose";
  At = detail::matrix_of_rows(ctx, call, A.row_partition(), At, [&] {
    const auto rows = detail::joined_rows<index, value>(ctx, call, A);
    const auto flipped =
        detail::in_order<index>(ctx, call, spla::transposed(input_of(call, rows.view())));
    return settle_transpose(rows.halo, ctx, call,
                            owned_csr<index, value, space>::copy_of(ctx, call, flipped.view));
  });
}

template <distributed_matrix_operand Matrix>
void transpose(const Matrix& A, Matrix& At) {
  spla::transpose(detail::after_all_streams(typename Matrix::memory_space{}), A, At);
}

/// C = A B, with A's row partition and B's column partition. Each rank fetches the rows of B that
/// its halo in A names. C may be A or B, and is otherwise as the result of `transpose`. Also throws
/// `invalid_input_exception` unless B's rows have the partition of A's columns.
template <distributed_matrix_operand Matrix>
void multiply(const context& ctx, const Matrix& A, const Matrix& B, Matrix& C) {
  using namespace detail;
  using index = typename Matrix::index_type;
  using value = compute_t<typename Matrix::value_type>;
  using space = typename Matrix::memory_space;
  static_assert(library_value<value>, "spla: a distributed product takes floating-point values");
  constexpr const char* call = "multiply";
  C = detail::matrix_of_rows(ctx, call, A.row_partition(), C, [&] {
    require_partition(call, "a column of B", B.row_partition(), "A", A.column_partition(),
                      "columns");
    auto right = detail::joined_rows<index, value>(ctx, call, B);
    if (const auto sorted = detail::in_order<index>(ctx, call, right.view()); sorted.is_copy())
      right = right.halo.attach(owned_csr<index, value, space>::copy_of(ctx, call, sorted.view));
    return detail::owned_product(ctx, call, detail::joined_rows<index, value>(ctx, call, A).view(),
                                 right);
  });
}

template <distributed_matrix_operand Matrix>
void multiply(const Matrix& A, const Matrix& B, Matrix& C) {
  spla::multiply(detail::after_all_streams(typename Matrix::memory_space{}), A, B, C);
}

}  // namespace spla
