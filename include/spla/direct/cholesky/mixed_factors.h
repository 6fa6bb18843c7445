// A sparse factor in float, with the copy of A that refines its solutions to double.
#pragma once

#include <spla/algebra/kept_entries.h>
#include <spla/dense/detail/refinement.h>
#include <spla/direct/cholesky/exact_factors.h>
#include <spla/multiply/multiply.h>

#include <cstddef>
#include <memory>
#include <string_view>

namespace spla::detail {

struct diagonal_to_scale {
  const double* diagonal;
  double* scales;

  SPLA_HOST_DEVICE void operator()(std::size_t i) const {
    scales[i] = scale_for_diagonal(diagonal[i]);
  }
};

// Also clears the triangle that is not to be read, so that the copy can be multiplied by.
template <class T>
struct scale_entry_to_low {
  const double* scales;
  triangle part;
  T* values;
  low_t<T>* low;

  SPLA_HOST_DEVICE void operator()(std::size_t k, std::size_t row, std::size_t column,
                                   compute_t<T> value) const {
    if (part != triangle::both && !is_in_part(part, row, column)) value = {};
    detail::write(values[k], value);
    low[k] = detail::cast<low_t<T>>(value * scales[row] * scales[column]);
  }
};

// Writes |A| |x|, or adds it to what is there.
template <class Index, class T>
struct sum_row_moduli {
  const Index* offsets;
  const Index* columns;
  const T* values;
  dense_block<const T> x;
  bool adds;
  dense_block<double> sums;

  SPLA_HOST_DEVICE void operator()(std::size_t row, std::size_t j) const {
    double sum = adds ? sums(row, j) : 0;
    for (Index k = offsets[row]; k < offsets[row + 1]; ++k) {
      sum += magnitude(detail::read(values[k])) * magnitude(x.value(columns[k], j));
    }
    sums(row, j) = sum;
  }
};

template <class T, class Space, class Index>
class mixed_factors {
 public:
  using analysis_type = cholesky_pattern;

  static double bytes(const analysed_pattern& analysed) {
    const std::size_t copies = analysed.part == triangle::both ? 1 : 2;
    const std::size_t entries = analysed.mark.num_entries;
    const std::size_t rows = analysed.mark.num_rows;
    const std::size_t copy_bytes =
        entries * (sizeof(T) + sizeof(Index)) + (rows + 1) * sizeof(Index);
    return exact_factors<low_t<T>, Space, Index>::bytes(analysed) +
           static_cast<double>(copies * copy_bytes + rows * sizeof(double));
  }

  [[nodiscard]] std::size_t rows() const { return low_.rows(); }
  [[nodiscard]] std::size_t cols() const { return low_.cols(); }
  [[nodiscard]] static factor_units units() { return {}; }
  [[nodiscard]] bool has_fallen_back() const { return !wide_.empty(); }

  void allocate(const context& ctx, std::string_view call,
                const std::shared_ptr<const cholesky_pattern>& analysed,
                const const_csr_view<Index, T, Space>& A) {
    low_.allocate(ctx, call, analysed, A);
    scales_ = {ctx, rows()};
    scales_.detach();
    for (node_id row = 0; row < analysed->pattern.size(); ++row) {
      longest_row_ = greater(longest_row_, analysed->pattern[row].size());
    }
  }

  void refactor(const context& ctx, std::string_view call,
                const ordered_csr<Index, T, Space>& ordered, nearly_singular policy,
                bool /*is_analysed*/) {
    const auto& A = ordered.view;
    const triangle part = low_.part;
    wide_ = {};
    policy_ = policy;
    check_and_take_diagonal(ctx, call, A, part, low_.diagonal);
    detail::for_each(ctx, Space{}, rows(), diagonal_to_scale{low_.diagonal.data(), scales_.data()});
    spla::copy(ctx, A, matrix_);
    const buffer<low_t<T>, Space> scaled(ctx, A.num_entries);
    detail::for_each_entry(
        ctx, Space{}, slots_of(A),
        scale_entry_to_low<T>{scales_.data(), part, matrix_.values.raw_data(), scaled.data()});
    if (part == triangle::lower) spla::upper_triangle(ctx, spla::adjoint(matrix_), mirror_, 1);
    if (part == triangle::upper) spla::lower_triangle(ctx, spla::adjoint(matrix_), mirror_, -1);
    // Refinement finds out whether a small pivot was good enough.
    const call_scope scope(ctx);
    column_reducer<Space> reducer;
    if (low_.factor.factor(ctx, low_.tree, scaled.data(), reducer).size == 0 ||
        !refinement_.converges(ctx, scales_.data(), rows(), solve_low(ctx), subtract(ctx))) {
      fall_back(ctx, call);
    }
  }

  // Overwrites the columns with solutions and returns true, or leaves them and returns false.
  bool refine(const context& ctx, dense_block<T> columns, std::size_t& steps) const {
    const auto moduli = [&](dense_block<const T> x, dense_block<double> sums) {
      for (const matrix* part : {&matrix_, &mirror_}) {
        if (part->num_entries == 0) continue;
        detail::for_each_element(
            ctx, Space{}, x.rows, x.cols,
            sum_row_moduli<Index, T>{part->row_offsets.raw_data(), part->column_indices.raw_data(),
                                     part->values.raw_data(), x, part == &mirror_, sums});
      }
    };
    return refinement_.run(ctx, scales_.data(), solve_low(ctx), subtract(ctx), moduli,
                           16 * longest_row_, columns, steps);
  }

  void fall_back(const context& ctx, std::string_view call) const {
    const front_schedule& schedule = low_.tree.schedule;
    allocate_factor<Space>(call, wide_.bytes(schedule), [&] { wide_ = {ctx, schedule}; });
    factor_or_fail(ctx, call, low_.tree, matrix_, low_.part, low_.diagonal, policy_, wide_);
  }

  void solve_in_double(const context& ctx, dense_block<T> columns) const {
    solve_fronts(ctx, low_.tree, wide_, columns, columns.read_only());
  }

 private:
  using matrix = csr_matrix<Index, T, Space>;

  [[nodiscard]] auto solve_low(const context& ctx) const {
    return [this, &ctx](auto low, auto /*spare*/) {
      solve_fronts(ctx, low_.tree, low_.factor, low, low.read_only());
    };
  }

  [[nodiscard]] auto subtract(const context& ctx) const {
    return [this, &ctx](auto x, auto r) {
      for (const matrix* part : {&matrix_, &mirror_}) {
        if (part->num_entries == 0) continue;
        spla::multiply(ctx, -1, *part, view_of_block<Space>(x), 1, view_of_block<Space>(r));
      }
    };
  }

  exact_factors<low_t<T>, Space, Index> low_;  // of D A D, but with the diagonal of A
  buffer<double, Space> scales_;               // D
  matrix matrix_;
  matrix mirror_;  // the rest of A, if one triangle was given
  std::size_t longest_row_ = 0;
  nearly_singular policy_ = nearly_singular::refuse;
  // A solve changes these during its turn.
  mutable refinement<T, low_t<T>, Space> refinement_;
  mutable front_factor<compute_t<T>, Space> wide_;
};

}  // namespace spla::detail
