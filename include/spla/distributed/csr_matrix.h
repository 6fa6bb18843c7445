// A sparse matrix of which each rank holds one run of rows, and its product with a vector.
#pragma once

#include <spla/distributed/detail/rank_rows.h>
#include <spla/distributed/detail/solve.h>
#include <spla/distributed/vector.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string_view>
#include <utility>

namespace spla {
namespace distributed {

/// An operand of `multiply`, `transpose`, `solve`, `eigen::lobpcg`, and of `krylov::cg`, `minres`,
/// `bicgstab`, `gmres` and `fgmres`. Each rank holds a copy of its rows, and an `spmv_plan` of the
/// part that lies in its own columns. Index need only hold one rank's rows, columns and entries.
/// `num_rows`, `num_cols` and `num_entries` are those of the whole matrix. It moves but does not
/// copy, and destroying one involves no other rank.
template <class Index, class T, class Space>
class csr_matrix : public detail::owner_shape, public detail::distributed_matrix_tag {
 public:
  using index_type = Index;
  using value_type = T;
  using memory_space = Space;

  /// Has no communicator; collective calls throw if they are given it.
  csr_matrix() = default;

  /// A 0 x 0 matrix, for `io::read_matrix_market_file` to fill. Collective.
  explicit csr_matrix(MPI_Comm comm, const plan_options& options = {})
      : csr_matrix(default_context(), comm, spla::csr_matrix<std::int64_t, T, Space>(), options) {}

  /// Stacks the ranks' rows in the order of the ranks. `own_rows` is any matrix or view in Space
  /// that has all the columns of the whole; it may have no rows, and may go afterwards. The columns
  /// of a square matrix are shared out as its rows are, and any other's evenly.
  ///
  /// Collective, and waits. Throws `invalid_input_exception` if the ranks' numbers of columns
  /// differ or a rank's share is past Index, and otherwise as `partition` and `spmv_plan` do.
  template <matrix_operand Matrix>
  csr_matrix(const context& ctx, MPI_Comm comm, const Matrix& own_rows,
             const plan_options& options = {})
      : row_partition_(comm, own_rows.num_rows), options_(options) {
    const std::size_t columns = own_rows.num_cols;
    detail::group_of(name, row_partition_).require_same(name, "the number of columns", columns);
    column_partition_ = columns == row_partition_.size()
                            ? row_partition_
                            : detail::partition_access::even(name, row_partition_, columns);
    build(ctx, own_rows, [] {});
  }

  /// With the partitions that y and x have in y = A x. Also throws if `own_rows` does not fit them.
  template <matrix_operand Matrix>
  csr_matrix(const context& ctx, const partition& rows, const partition& columns,
             const Matrix& own_rows, const plan_options& options = {})
      : row_partition_(rows), column_partition_(columns), options_(options) {
    detail::group_of(name, rows).together([&] {
      detail::require_same_ranks(name, "the rows", rows, "the columns", columns);
      if (detail::has_shape(own_rows, rows.local_size(), columns.size())) return;
      detail::fail(name, "the rank's rows are ", own_rows.num_rows, " x ", own_rows.num_cols,
                   " but the partitions need ", rows.local_size(), " x ", columns.size());
    });
    detail::require_one_partition(name, "the rows", rows);
    detail::require_one_partition(name, "the columns", columns);
    build(ctx, own_rows, [] {});
  }

  template <matrix_operand Matrix>
  csr_matrix(MPI_Comm comm, const Matrix& own_rows, const plan_options& options = {})
      : csr_matrix(detail::after_all_streams(Space{}), comm, own_rows, options) {}

  template <matrix_operand Matrix>
  csr_matrix(const partition& rows, const partition& columns, const Matrix& own_rows,
             const plan_options& options = {})
      : csr_matrix(detail::after_all_streams(Space{}), rows, columns, own_rows, options) {}

  csr_matrix(const csr_matrix&) = delete;
  csr_matrix& operator=(const csr_matrix&) = delete;
  csr_matrix(csr_matrix&&) noexcept = default;
  csr_matrix& operator=(csr_matrix&&) noexcept = default;
  ~csr_matrix() = default;

  /// Takes new values, from rows with the original pattern, order and index type; rows read from a
  /// file count as sorted CSR with 64-bit indices. Collective, and waits. Throws
  /// `invalid_input_exception` if any rank's pattern differs, and is then unchanged on every rank.
  /// If a `float_copy` refuses a value, products and solves throw until an update succeeds.
  template <matrix_operand Matrix>
  void update_values(const context& ctx, const Matrix& own_rows) {
    constexpr const char* call = "distributed::csr_matrix::update_values";
    detail::rank_group& group = detail::group_of(call, row_partition_);
    group.together([&] { detail::matrix_access::rows(call, *this); });
    rows_->update_values(ctx, call, group, own_rows);
  }

  template <matrix_operand Matrix>
  void update_values(const Matrix& own_rows) {
    update_values(detail::after_all_streams(Space{}), own_rows);
  }

  /// The partitions of y and of x in y = A x.
  [[nodiscard]] const partition& row_partition() const { return row_partition_; }
  [[nodiscard]] const partition& column_partition() const { return column_partition_; }

  /// This rank's rows in its own columns, both counted from 0. Not collective, and does not wait.
  /// Throws `invalid_input_exception` if this is default-constructed or has been moved from.
  [[nodiscard]] const spla::csr_matrix<Index, T, Space>& diagonal_block() const {
    return detail::matrix_access::rows(name, *this)->parts().own;
  }

  /// How many elements of x this rank receives for a product. Otherwise as `diagonal_block`.
  [[nodiscard]] std::size_t halo_size() const {
    return detail::matrix_access::rows(name, *this)->parts().halo_columns.size();
  }

  /// `spmv_plan::describe` of the diagonal block's plan. Otherwise as `diagonal_block`.
  [[nodiscard]] plan_description describe() const {
    return detail::matrix_access::rows(name, *this)->plan().describe();
  }

  void swap(csr_matrix& other) noexcept { std::swap(*this, other); }

 private:
  friend detail::matrix_access;
  static constexpr std::string_view name = "distributed::csr_matrix";

  template <class Matrix, class Release>
  void build(const context& ctx, const Matrix& own_rows, const Release& release) {
    rows_ = std::make_unique<detail::rank_rows<Index, T, Space>>(ctx, name, column_partition_,
                                                                 own_rows, options_, release);
    num_rows = row_partition_.size();
    num_cols = column_partition_.size();
    num_entries = detail::group_of(name, row_partition_).combine(rows_->parts().mark().num_entries);
  }

  partition row_partition_;
  partition column_partition_;
  plan_options options_;
  std::unique_ptr<detail::rank_rows<Index, T, Space>> rows_;
};

}  // namespace distributed

/// y = alpha A x + beta y, where x has A's column partition and y its row partition; otherwise as
/// the product with a plan. The halo is exchanged while each rank multiplies its diagonal block.
/// The same input on the same partitions gives the same bits.
///
/// Collective. On the device it waits until the halo has arrived, but not for the product, and it
/// cannot be captured in a CUDA graph. Throws `invalid_input_exception`, with y untouched on every
/// rank, if a partition does not match or y is x.
template <class Alpha, distributed_matrix_operand Matrix, distributed_vector_operand X, class Beta,
          distributed_vector_operand Y>
void multiply(const context& ctx, const Alpha& alpha, const Matrix& A, const X& x, const Beta& beta,
              Y& y) {
  using namespace detail;
  using input = typename X::value_type;
  using sum = common_t<typename Matrix::value_type, input, typename Y::value_type>;
  if constexpr (require_one_space<Matrix, X, Y>() &&
                require_storable<sum, typename decltype(y.local())::element_type>()) {
    constexpr const char* call = "multiply";
    sum weights[2] = {};
    group_of(call, A.row_partition()).together([&] {
      require_vector(call, "x", x, "A", A.column_partition(), "columns");
      require_vector(call, "y", y, "A", A.row_partition(), "rows");
      require_disjoint(call, "x", x.local(), "y", y.local());
      matrix_access::rows(call, A)->require_whole(call);
      weights[0] = scalar_as<sum>(call, "alpha", alpha);
      weights[1] = scalar_as<sum>(call, "beta", beta);
      matrix_access::rows(call, A)->template reserve<input, sum>(ctx);
    });
    matrix_access::rows(call, A)->multiply(ctx, weights[0], x.local().raw_data(), weights[1],
                                           y.local().raw_data());
  }
}

template <class Alpha, distributed_matrix_operand Matrix, distributed_vector_operand X, class Beta,
          distributed_vector_operand Y>
void multiply(const Alpha& alpha, const Matrix& A, const X& x, const Beta& beta, Y& y) {
  spla::multiply(default_context(), alpha, A, x, beta, y);
}

/// y = A x; otherwise as the form with alpha and beta.
template <distributed_matrix_operand Matrix, distributed_vector_operand X,
          distributed_vector_operand Y>
void multiply(const context& ctx, const Matrix& A, const X& x, Y& y) {
  spla::multiply(ctx, 1, A, x, 0, y);
}

template <distributed_matrix_operand Matrix, distributed_vector_operand X,
          distributed_vector_operand Y>
void multiply(const Matrix& A, const X& x, Y& y) {
  spla::multiply(default_context(), 1, A, x, 0, y);
}

}  // namespace spla
