// Chooses how to apply a matrix's pseudo-inverse: by QR where that is accurate, and otherwise by a
// method that tolerates badly scaled rows and columns.
#pragma once

#include <spla/dense/detail/graded_elimination.h>
#include <spla/dense/detail/scaled_lu.h>
#include <spla/dense/svd.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <utility>

namespace spla::detail {

template <class T>
struct divide_rows {
  dense_block<T> matrix;
  const real_t<T>* divisors;
  std::size_t rank;

  SPLA_HOST_DEVICE void operator()(std::size_t i, std::size_t j) const {
    detail::write(matrix(i, j), i < rank ? matrix.value(i, j) / divisors[i] : compute_t<T>());
  }
};

// The SVD of a triangular factor R, without singular values up to `tolerance` times the largest.
template <class T, class Space>
class truncated_svd {
 public:
  // Waits.
  truncated_svd(const context& ctx, std::string_view call, dense_block<const T> r, bool vectors,
                double tolerance, std::size_t highest_rank)
      : svd_(decompose(ctx, call, r, vectors)) {
    const auto stored =
        clone_as<real_t<T>, host_memory>(ctx, call, view_of_block<Space>(svd_.values()).values);
    const double cut = tolerance * stored.data()[0];
    rank_ = static_cast<std::size_t>(std::count_if(stored.data(), stored.data() + highest_rank,
                                                   [cut](double value) { return value > cut; }));
  }

  [[nodiscard]] std::size_t rank() const { return rank_; }

  // Applies the pseudo-inverse of R, or of its adjoint.
  void solve(const context& ctx, bool adjoint, dense_block<T> columns) const {
    const Space space;
    const dense_storage<T, Space> between(ctx, columns.rows, columns.cols);
    gemm(ctx, space, 1, adjoint ? svd_.vh() : svd_.u().adjoint(), columns.read_only(), 0,
         between.block());
    for_each_element(ctx, space, columns.rows, columns.cols,
                     divide_rows<T>{between.block(), svd_.values().data, rank_});
    gemm(ctx, space, 1, adjoint ? svd_.u() : svd_.vh().adjoint(), between.input(), 0, columns);
  }

 private:
  static tall_svd<T, Space> decompose(const context& ctx, std::string_view call,
                                      dense_block<const T> r, bool vectors) {
    const dense_storage<T, Space> upper(ctx, r.cols, r.cols);
    keep_upper_triangle(ctx, Space{}, r, upper.block());
    const double largest = copy_and_survey(ctx, Space{}, upper.input(), upper.block()).largest;
    return {ctx, call, upper.block(), largest, vectors, {}};
  }

  tall_svd<T, Space> svd_;
  std::size_t rank_ = 0;
};

// What lies below the diagonal of `to` is left alone.
template <class T>
struct unscale_upper {
  dense_block<const T> from;
  const int* shifts;
  int shift;
  dense_block<T> to;

  SPLA_HOST_DEVICE void operator()(std::size_t i, std::size_t j) const {
    if (i > j) return;
    detail::write(to(i, j), times_two_to(from.value(i, j), shift - shift_at(shifts, j)));
  }
};

// Zeros an element of b - A x that is below the rounding error of b.
template <class T>
struct drop_rounding_of_b {
  dense_block<const T> b;
  dense_block<T> residual;

  SPLA_HOST_DEVICE void operator()(std::size_t i, std::size_t j) const {
    if (magnitude(residual.value(i, j)) > 2 * epsilon<T> * magnitude(b.value(i, j))) return;
    detail::write(residual(i, j), compute_t<T>());
  }
};

template <class T>
struct add_to_solution {
  dense_block<const T> correction;
  dense_block<T> x;

  SPLA_HOST_DEVICE void operator()(std::size_t i, std::size_t j) const {
    detail::write(x(i, j), x.value(i, j) + correction.value(i, j));
  }
};

struct set_shift {
  int* shifts;
  int shift;

  SPLA_HOST_DEVICE void operator()(std::size_t j) const { shifts[j] = shift; }
};

// Factors A, or its adjoint for a solve with a wide A. Every member but `solve` waits.
template <class T, class Space>
class least_squares_solver {
 public:
  // Scales the columns of `matrix`, which does not change Q, and overwrites it with its QR factors.
  // With `alike` all columns get one scale, so that the singular values keep their ratios.
  void factor(const context& ctx, dense_block<T> matrix, bool is_adjoint, bool alike = false) {
    is_adjoint_ = is_adjoint;
    method_ = method::reflect;
    is_scaled_ = false;
    rank_ = matrix.cols;
    corrections_ = 0;
    if (!matrix.empty()) {
      columns_ = find_column_shifts(ctx, reducer_, scaled_block<T>{matrix.read_only()}, shifts_);
      if (alike) {
        columns_.least = columns_.most;
        for_each(ctx, Space{}, matrix.cols, set_shift{shifts_.block().data, -columns_.most});
      }
      is_scaled_ = !columns_.is_even() || !columns_.template is_safe<T>();
      if (is_scaled_) copy_scaled(ctx, Space{}, scaled(matrix.read_only()), matrix);
    }
    qr_.factor(ctx, matrix);
  }

  // Tests whether the factored matrix has full rank under some row and column scaling, and if so
  // prepares `solve`. Otherwise the caller must go on to `truncate` or `allow_singular`.
  bool has_full_rank(const context& ctx, dense_block<const T> original) {
    if (original.empty()) return true;
    const bool is_square = original.rows == original.cols;
    const singularity_verdict verdict =
        qr_.judge(ctx, reducer_, scaled(original), size(),
                  is_square ? singularity_verdict::ill_conditioned : 0);
    // Reflectors spread the errors of large rows over small ones. That is harmless if the unscaled
    // problem is well conditioned, and real data often have a few small rows.
    if (!is_square && !verdict.is_singular && columns_.is_even() && verdict.smallest > 0x1p-5)
      return true;
    const auto rows_are_even = [&](const scaled_block<T>& matrix) {
      return find_column_shifts(ctx, reducer_, matrix.adjoint(), scaling_.row_shifts).is_even();
    };
    const bool has_even_rows =
        rows_are_even({original}) && (columns_.is_even() || rows_are_even(scaled(original)));
    if (!verdict.is_singular && has_even_rows && !(is_square && verdict.blames_units())) {
      prepare_corrections(ctx, original);
      return true;
    }

    is_even_ = has_even_rows && columns_.is_even();
    if (is_even_ && is_square && !verdict.blames_units()) return false;
    const auto shows_full_rank = [&](scaled_by way) {
      return (way == scaled_by::matching || !is_even_) && factor_scaled(ctx, original, way) &&
             !spare_qr_.judge(ctx, reducer_, scaling_.of(original), 1).is_singular;
    };
    if (std::ranges::none_of(ways, shows_full_rank) && verdict.is_singular) return false;
    if (!is_square) {
      eliminate(ctx, original, original.cols);
      return true;
    }
    // Scaling the rows of a square system does not change its solution, so LU will do.
    require_lu_shape(Space{}, "dense", original.rows, original.cols);
    spare_.reshape_to_keep(ctx, original.rows, original.cols);
    detail::copy_block(ctx, Space{}, original, spare_.block());
    lu_.factor(ctx, original, spare_.block(), nearly_singular::allow);
    method_ = method::lu;
    return true;
  }

  // Prepares `solve` for a rank-deficient matrix.
  void truncate(const context& ctx, std::string_view call, dense_block<const T> original) {
    const double noise = noise_level<T>(original.rows);
    if (is_even_) return truncate(ctx, call, noise, original.cols - 1);
    std::size_t rank = 0;
    equilibration<Space> best;
    for (const scaled_by way : ways) {
      if (!factor_scaled(ctx, original, way)) continue;
      const truncated_svd<T, Space> svd(ctx, call, spare_qr_.r().read_only(), false, noise,
                                        original.cols - 1);
      if (svd.rank() < rank) continue;
      rank = svd.rank();
      best = std::exchange(scaling_, {});
    }
    scaling_ = std::move(best);
    eliminate(ctx, original, rank);
  }

  // The same, with the rank decided by the singular values of the matrix as it was factored.
  void truncate(const context& ctx, std::string_view call, double tolerance,
                std::size_t highest_rank) {
    if (qr_.r().empty()) return;
    if (is_scaled_ && columns_.least != columns_.most) unscale_r_to_one_scale(ctx);
    rank_ = svd_.emplace(ctx, call, qr_.r().read_only(), true, tolerance, highest_rank).rank();
    method_ = method::truncate;
  }

  void allow_singular(const context& ctx) {
    lift_zero_pivots(ctx, Space{}, qr_.r(), epsilon<T> * size());
  }

  [[nodiscard]] std::size_t rank() const { return rank_; }
  [[nodiscard]] const householder<T, Space>& qr() const { return qr_; }

  // Writes the R of the caller's matrix.
  void unscale_r(const context& ctx, dense_block<T> to, int shift = 0) const {
    for_each_element(ctx, Space{}, to.rows, to.cols,
                     unscale_upper<T>{qr_.r().read_only(), column_shifts(), shift, to});
  }

  [[nodiscard]] factor_units units() const {
    if (method_ == method::lu) return lu_.units();
    factor_units found{nullptr, column_shifts(), is_scaled_ ? 0 : columns_.most};
    if (method_ == method::eliminate) {
      found = {scaling_.row_shifts.input().data, scaling_.column_shifts.input().data};
    }
    if (is_adjoint_) std::swap(found.row_shifts, found.column_shifts);
    return found;
  }

  // In the scaling of `units()`. Each column holds b on entry and x on return. Not thread-safe.
  void solve(const context& ctx, dense_block<T> columns) const {
    if (columns.empty()) return;
    if (corrections_ != 0) return solve_and_correct(ctx, columns);
    if (method_ == method::reflect) return qr_.solve(ctx, is_adjoint_, columns);
    if (method_ == method::lu) return lu_.solve(ctx, columns);
    if (method_ == method::eliminate) return elimination_.solve(ctx, columns);
    if (!is_adjoint_) qr_.apply(ctx, true, columns);
    if (svd_) svd_->solve(ctx, is_adjoint_, columns.top(qr_.r().cols));
    if (is_adjoint_) qr_.expand(ctx, columns);
  }

 private:
  enum class method : std::uint8_t { reflect, truncate, lu, eliminate };

  // A scaling may hide the full rank of a matrix with zeros but cannot fake it, so all are tried.
  enum class scaled_by : std::uint8_t { columns_first, rows_first, matching };
  static constexpr std::array ways{scaled_by::columns_first, scaled_by::rows_first,
                                   scaled_by::matching};

  [[nodiscard]] const int* column_shifts() const {
    return is_scaled_ ? shifts_.input().data : nullptr;
  }
  [[nodiscard]] scaled_block<T> scaled(dense_block<const T> matrix) const {
    return {matrix, nullptr, column_shifts()};
  }
  [[nodiscard]] double size() const { return is_scaled_ ? 1 : std::ldexp(1, columns_.least); }

  // Scaling a column down can hide a large row, whose element of b the reflectors then spread over
  // the small rows. Each step of iterative refinement recovers most of T's digits.
  void prepare_corrections(const context& ctx, dense_block<const T> original) {
    constexpr int harmless_bits = precision<T>::digits / 4;
    const int bits_at_risk = columns_.most - columns_.least - harmless_bits;
    if (is_adjoint_ || bits_at_risk <= 0) return;
    corrections_ = ceil_div(bits_at_risk, precision<T>::digits - harmless_bits);
    spare_.reshape_to_keep(ctx, original.rows, original.cols);
    copy_scaled(ctx, Space{}, scaled(original), spare_.block());
  }

  void solve_and_correct(const context& ctx, dense_block<T> columns) const {
    const auto matrix = spare_.input();
    const auto x = columns.top(matrix.cols);
    work_.reshape_to_keep(ctx, matrix.rows, 2 * columns.cols);
    const auto b = work_.block().part(0, 0, matrix.rows, columns.cols);
    const auto residual = work_.block().part(0, columns.cols, matrix.rows, columns.cols);
    detail::copy_block(ctx, Space{}, columns.top(matrix.rows).read_only(), b);
    qr_.solve(ctx, false, columns);
    for (int step = 0; step < corrections_; ++step) {
      detail::copy_block(ctx, Space{}, b.read_only(), residual);
      detail::gemm(ctx, Space{}, -1, matrix, x.read_only(), 1, residual);
      for_each_element(ctx, Space{}, b.rows, b.cols,
                       drop_rounding_of_b<T>{b.read_only(), residual});
      qr_.solve(ctx, false, residual);
      for_each_element(ctx, Space{}, x.rows, x.cols, add_to_solution<T>{residual.read_only(), x});
    }
  }

  // Separate column scales would change which solution has least norm.
  void unscale_r_to_one_scale(const context& ctx) {
    unscale_r(ctx, qr_.r(), -columns_.most);
    for_each(ctx, Space{}, shifts_.rows(), set_shift{shifts_.block().data, -columns_.most});
  }

  // Sets `scaling_` and factors the scaled matrix. Returns false if a matching changes nothing.
  bool factor_scaled(const context& ctx, dense_block<const T> original, scaled_by way) {
    if (way == scaled_by::columns_first) {
      scaling_.find(ctx, reducer_, original.adjoint());
      std::swap(scaling_.row_shifts, scaling_.column_shifts);
    } else {
      scaling_.find(ctx, reducer_, original);
    }
    if (way == scaled_by::matching && !scale_by_matching(ctx, original, scaling_)) return false;
    spare_.reshape_to_keep(ctx, original.rows, original.cols);
    copy_scaled(ctx, Space{}, scaling_.of(original), spare_.block());
    spare_qr_.factor(ctx, spare_.block());
    return true;
  }

  void eliminate(const context& ctx, dense_block<const T> original, std::size_t rank) {
    const scaled_block<T> matrix = scaling_.of(original);
    rank_ = elimination_.factor(ctx, reducer_, is_adjoint_ ? matrix.adjoint() : matrix, rank,
                                noise_level<T>(original.rows));
    method_ = method::eliminate;
  }

  method method_ = method::reflect;
  std::size_t rank_ = 0;
  bool is_adjoint_ = false;
  column_reducer<Space> reducer_;

  householder<T, Space> qr_;
  dense_storage<int, Space> shifts_;
  exponent_range columns_{0, 0};
  bool is_scaled_ = false;

  // Used only where QR alone is not enough.
  bool is_even_ = true;
  int corrections_ = 0;
  mutable dense_storage<T, Space> work_;
  equilibration<Space> scaling_;
  dense_storage<T, Space> spare_;
  householder<T, Space> spare_qr_;
  std::optional<truncated_svd<T, Space>> svd_;
  scaled_lu<T, Space> lu_;
  graded_elimination<T, Space> elimination_;
};

}  // namespace spla::detail
