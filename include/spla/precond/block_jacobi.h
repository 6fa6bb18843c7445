// The block Jacobi preconditioner.
//   spla::krylov::cg(A, x, b, monitor, spla::precond::block_jacobi(A, /*block_size=*/3));
#pragma once

#include <spla/algebra/usual_containers.h>
#include <spla/backend/common/product_rows.h>
#include <spla/formats/array1d.h>
#include <spla/formats/csr_adapter.h>
#include <spla/iterative/pivot_checks.h>
#include <spla/precond/detail/preconditioner.h>
#include <spla/primitives/primitives.h>
#include <spla/views/dense_block.h>

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <utility>
#include <vector>

namespace spla::detail {

// The blocks lie end to end, each by columns.
template <class Index, class T>
struct diagonal_blocks {
  const std::uint64_t* first_rows;
  const std::uint64_t* first_values;
  const Index* block_of_row;
  T* values;

  [[nodiscard]] SPLA_HOST_DEVICE dense_block<T> operator[](std::size_t block) const {
    const std::size_t size = first_rows[block + 1] - first_rows[block];
    return {values + first_values[block], size, size, size};
  }
};

template <class Index>
struct find_block_of_row {
  const std::uint64_t* first_rows;
  std::size_t blocks;
  Index* block_of_row;

  SPLA_HOST_DEVICE void operator()(std::size_t row) const {
    block_of_row[row] = static_cast<Index>(detail::count_at_most(first_rows + 1, blocks, row));
  }
};

template <class Index, class T>
struct place_in_block {
  diagonal_blocks<Index, T> blocks;

  template <class Value>
  SPLA_HOST_DEVICE void operator()(std::size_t /*k*/, std::size_t row, std::size_t column,
                                   const Value& value) const {
    const Index block = blocks.block_of_row[row];
    if (block != blocks.block_of_row[column]) return;
    const std::size_t first = blocks.first_rows[block];
    detail::write(blocks[block](row - first, column - first), value);
  }
};

// Gauss-Jordan elimination in place, with rows exchanged. It runs on past a bad pivot, which the
// caller finds in `pivots`.
template <class Index, class T>
struct invert_diagonal_block {
  diagonal_blocks<Index, T> blocks;
  T* pivots;
  Index* exchanges;

  SPLA_HOST_DEVICE void operator()(const lane_team& team) const {
    if (!team.has_task) return;
    const dense_block<T> B = blocks[team.task];
    const std::size_t first = blocks.first_rows[team.task];
    for (std::size_t c = 0; c < B.rows; ++c) {
      std::size_t best = c;
      for (std::size_t i = c + 1; i < B.rows; ++i) {
        if (spla::abs(B(i, c)) > spla::abs(B(best, c))) best = i;
      }
      const T pivot = B(best, c);
      if (team.member == 0) {
        pivots[first + c] = pivot;
        exchanges[first + c] = static_cast<Index>(best);
      }
      team.meet();
      raise_pivot_row(team, B, c, best, pivot);
      team.meet();
      clear_column(team, B, c);
      team.meet();
    }
    for (std::size_t i = team.member; i < B.rows; i += team.size) {
      for (std::size_t c = B.rows; c-- > 0;) {
        const T moved = B(i, c);
        B(i, c) = B(i, exchanges[first + c]);
        B(i, exchanges[first + c]) = moved;
      }
    }
  }

  SPLA_HOST_DEVICE static void raise_pivot_row(const lane_team& team, const dense_block<T>& B,
                                               std::size_t c, std::size_t best, T pivot) {
    for (std::size_t j = team.member; j < B.cols; j += team.size) {
      const T raised = j == c ? T(1) : B(best, j);
      B(best, j) = B(c, j);
      B(c, j) = raised / pivot;
    }
  }

  SPLA_HOST_DEVICE static void clear_column(const lane_team& team, const dense_block<T>& B,
                                            std::size_t c) {
    for (std::size_t i = team.member; i < B.rows; i += team.size) {
      if (i == c) continue;
      const T multiplier = B(i, c);
      B(i, c) = T();
      for (std::size_t j = 0; j < B.cols; ++j) B(i, j) -= multiplier * B(c, j);
    }
  }
};

template <class Index, class T>
struct block_row_is_not_finite {
  diagonal_blocks<Index, T> blocks;

  SPLA_HOST_DEVICE bool operator()(std::size_t row) const {
    const Index block = blocks.block_of_row[row];
    const dense_block<T> B = blocks[block];
    for (std::size_t j = 0; j < B.cols; ++j) {
      if (!is_finite(B(row - blocks.first_rows[block], j))) return true;
    }
    return false;
  }
};

template <class Index, class T, class X, class Y>
struct multiply_by_block {
  diagonal_blocks<Index, const T> blocks;
  const X* x;
  Y* y;

  SPLA_HOST_DEVICE void operator()(std::size_t row) const {
    const Index block = blocks.block_of_row[row];
    const dense_block<const T> B = blocks[block];
    const std::size_t first = blocks.first_rows[block];
    common_t<T, X, Y> sum{};
    for (std::size_t j = 0; j < B.cols; ++j) {
      sum += detail::times<decltype(sum)>(B(row - first, j), x[first + j]);
    }
    detail::write(y[row], sum);
  }
};

}  // namespace spla::detail

namespace spla::precond {

/// Multiplies by the inverses of square blocks on A's diagonal, which it holds as dense matrices
/// and finds with partial pivoting. Applying it allocates nothing for contiguous vectors.
template <class T, class Space, class Index = int>
class block_jacobi : public detail::preconditioner<block_jacobi<T, Space, Index>, T, Space, Index,
                                                   detail::ordered_csr<Index, T, Space>> {
 public:
  block_jacobi() = default;

  /// From any square matrix or view in `Space`, with blocks of one size; the last may be smaller.
  ///
  /// Waits. Throws `invalid_input_exception` if A is not square or the size is not positive,
  /// `format_exception` for broken indices, and `numerical_exception`, with one of its rows, for a
  /// block that has a zero pivot or is not finite.
  template <matrix_operand Matrix>
  block_jacobi(const context& ctx, const Matrix& A, std::size_t block_size) {
    detail::require_size(name, "block_size", block_size);
    if (block_size == 0) detail::fail(name, "block_size is 0");
    detail::require_index_fits<Index>(name, "the number of rows", A.num_rows);
    std::vector<std::int64_t> offsets(detail::ceil_div(A.num_rows, block_size) + 1);
    for (std::size_t block = 0; block < offsets.size(); ++block) {
      offsets[block] = static_cast<std::int64_t>(detail::lesser(block * block_size, A.num_rows));
    }
    lay_out(ctx, offsets, A.num_rows);
    this->set_up(ctx, A);
  }

  /// The same where block k has the rows from `block_offsets[k]` up to the next offset. They are
  /// integers in either space, and must run from 0 to the number of rows and never fall.
  template <matrix_operand Matrix, vector_operand Offsets>
  block_jacobi(const context& ctx, const Matrix& A, const Offsets& block_offsets) {
    static_assert(std::integral<typename detail::input_t<Offsets>::value_type>,
                  "spla: block offsets must be integers");
    std::vector<std::int64_t> offsets;
    spla::copy(ctx, block_offsets, offsets);
    lay_out(ctx, offsets, A.num_rows);
    this->set_up(ctx, A);
  }

  template <matrix_operand Matrix>
  block_jacobi(const Matrix& A, std::size_t block_size)
      : block_jacobi(detail::after_all_streams(Space{}), A, block_size) {}
  template <matrix_operand Matrix, vector_operand Offsets>
  block_jacobi(const Matrix& A, const Offsets& block_offsets)
      : block_jacobi(
            detail::after_all_streams(detail::space_of<Matrix, detail::input_t<Offsets>>{}), A,
            block_offsets) {}

 private:
  friend detail::method_access;
  static constexpr std::string_view name = "precond::block_jacobi";
  using value = detail::compute_t<T>;

  void lay_out(const context& ctx, const std::vector<std::int64_t>& offsets, std::size_t rows) {
    using namespace detail;
    if (offsets.empty()) fail(name, "block_offsets is empty but must run from 0 to ", rows);
    if (offsets.front() != 0 || std::cmp_not_equal(offsets.back(), rows)) {
      fail(name, "block_offsets runs from ", offsets.front(), " to ", offsets.back(),
           " but must run from 0 to ", rows);
    }
    require_index_fits<Index>(name, "the number of rows", rows);
    std::vector<std::uint64_t> first_rows{0};
    std::vector<std::uint64_t> first_values{0};
    for (std::size_t k = 1; k < offsets.size(); ++k) {
      if (offsets[k] < offsets[k - 1]) {
        fail(name, "block_offsets falls from ", offsets[k - 1], " to ", offsets[k], " at element ",
             k);
      }
      const auto size = static_cast<std::size_t>(offsets[k] - offsets[k - 1]);
      if (size == 0) continue;
      first_rows.push_back(first_rows.back() + size);
      first_values.push_back(first_values.back() + checked_product(name, size, size));
    }
    value_count_ = first_values.back();
    first_rows_ = {ctx, first_rows};
    first_values_ = {ctx, first_values};
    block_of_row_ = {ctx, rows};
    detail::for_each(ctx, Space{}, rows,
                     find_block_of_row<Index>{first_rows_.raw_data(), first_rows.size() - 1,
                                              block_of_row_.raw_data()});
  }

  template <class Value>
  [[nodiscard]] detail::diagonal_blocks<Index, Value> blocks_of(Value* values) const {
    return {first_rows_.raw_data(), first_values_.raw_data(), block_of_row_.raw_data(), values};
  }

  void build(const context& ctx, std::string_view call,
             const detail::ordered_csr<Index, T, Space>& A, bool /*keeps_pattern*/) {
    using namespace detail;
    const std::size_t rows = A.view.num_rows;
    if (rows == 0) return;
    array1d<value, Space> inverses(ctx, value_count_);
    const buffer<value, Space> pivots(ctx, rows);
    const buffer<Index, Space> exchanges(ctx, rows);
    const auto blocks = blocks_of(inverses.raw_data());
    detail::for_each_entry(ctx, Space{}, slots_of(A.view), place_in_block<Index, value>{blocks});
    detail::for_each_team(
        ctx, Space{}, lane_tasks{first_rows_.size() - 1, whole_warp},
        invert_diagonal_block<Index, value>{blocks, pivots.data(), exchanges.data()});
    detail::require_usable_pivots(ctx, call, "pivot", whole(pivots));
    const std::size_t spoilt =
        detail::find_first(ctx, Space{}, rows, block_row_is_not_finite<Index, value>{blocks});
    if (spoilt != rows) fail_for_row_not_finite(call, spoilt);
    inverses_ = std::move(inverses);
  }

  template <class X, class Y>
  void apply(const context& ctx, array_view<const X, Space> x, array_view<Y, Space> y) const {
    detail::for_each(ctx, Space{}, y.size(),
                     detail::multiply_by_block<Index, value, X, Y>{blocks_of(inverses_.raw_data()),
                                                                   x.raw_data(), y.raw_data()});
  }

  array1d<std::uint64_t, Space> first_rows_;
  array1d<std::uint64_t, Space> first_values_;
  array1d<Index, Space> block_of_row_;
  std::size_t value_count_ = 0;
  array1d<value, Space> inverses_;
};

SPLA_DEDUCE_METHOD(block_jacobi);

}  // namespace spla::precond
