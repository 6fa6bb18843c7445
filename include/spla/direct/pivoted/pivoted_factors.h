// An LU or L D L^T factor that checks itself. It tries the cheapest way to factor first, and takes
// a safer one whenever a trial solve or a real one shows the need.
#pragma once

#include <spla/dense/detail/pivots.h>
#include <spla/dense/detail/refinement.h>
#include <spla/direct/detail/sparse_factorization.h>
#include <spla/direct/pivoted/scaled_matrix.h>
#include <spla/direct/pivoted/solve_pivoted.h>
#include <spla/formats/store_transpose.h>

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

namespace spla::detail {

template <class Index, class T>
struct bilinear_row_terms {
  csr_slots<Index, Index, T> A;
  const T* u;
  const T* v;
  const node_id* blocks;  // if given, only the diagonal blocks count
  std::size_t size;

  SPLA_HOST_DEVICE bilinear_sums operator()(std::size_t row, std::size_t /*j*/) const {
    bilinear_sums sums;
    const auto left = spla::conj(detail::cast<wide_t<T>>(u[row]));
    for (std::size_t k = A.row_start(row); k < A.row_end(row); ++k) {
      if (blocks != nullptr && blocks[row] != blocks[size + A.column(k)]) continue;
      sums.add(bilinear_sums::of(left * detail::times<wide_t<T>>(A.values[k], v[A.column(k)])));
    }
    return sums;
  }
};

template <class T>
struct largest_element {
  const T* elements;

  SPLA_HOST_DEVICE best_place operator()(std::size_t i, std::size_t /*j*/) const {
    return {static_cast<double>(magnitude(elements[i])), i, 0};
  }
};

// The pivots of the scaled matrix, by vertex, and whether they lie on an odd permutation.
template <class T>
struct listed_pivots {
  std::vector<T> values;
  bool is_odd = false;
};

// Low is T, or the precision of a first factor whose solutions are refined to T.
template <class Given, class Space, class Index, class Low = Given>
class pivoted_factors {
  using T = compute_t<Given>;
  using low = compute_t<Low>;
  static constexpr bool is_mixed = !std::same_as<T, low>;

  template <class Stored>
  [[nodiscard]] auto solver_for(const context& ctx, const pivoted_factor<Stored, Space>& factor,
                                operation which) const {
    return [this, &ctx, &factor, which](dense_block<Stored> columns, auto... /*spare*/) {
      solve_pivoted(ctx, tree_, factor, matrix_.values(), which, columns, columns.read_only());
    };
  }

 public:
  using analysis_type = pivoted_analysis;

  static double bytes(const pivoted_analysis& analysis) {
    return front_layout<low, Space>::bytes(analysis) +
           static_cast<double>(pivoted_tree<Space>::bytes(analysis) +
                               scaled_matrix<Index, T, Space>::bytes(analysis));
  }

  [[nodiscard]] std::size_t rows() const { return tree_.size(); }
  [[nodiscard]] std::size_t cols() const { return tree_.size(); }
  [[nodiscard]] const pivoted_analysis& analysis() const { return *analysis_; }

  [[nodiscard]] factor_units units(operation which = operation::plain) const {
    if (which == operation::plain) return {matrix_.row_shifts(), matrix_.column_shifts()};
    return {matrix_.column_shifts(), matrix_.row_shifts()};
  }

  // Leaves this as it was if it throws. Waits.
  void allocate(const context& ctx, std::string_view call,
                std::shared_ptr<const pivoted_analysis> analysis,
                const const_csr_view<Index, Given, Space>& A) {
    pivoted_factor<low, Space> first(ctx, *analysis);
    scaled_matrix<Index, T, Space> matrix(ctx, call, *analysis, A);
    tree_ = {ctx, *analysis, *analysis->structure(call), slots_of(matrix.view())};
    first_ = std::move(first);
    matrix_ = std::move(matrix);
    wide_.reset();
    analysis_ = std::move(analysis);
  }

  // `is_analysed` says that the analysis saw these very values. Waits.
  void refactor(const context& ctx, std::string_view call,
                const ordered_csr<Index, Given, Space>& A, nearly_singular policy,
                bool is_analysed) {
    policy_ = policy;
    if (!is_analysed) require_finite_part(ctx, call, A.view, analysis_->part);
    if (rows() == 0) return;
    matrix_.take_values(ctx, call, A.view.values.raw_data());
    transposed_ = {};
    // Rows that are lost to a float's range look negligible only in the scaled units.
    first_refinement_.needs_every_row = is_mixed && matrix_.has_uneven_units(ctx);
    first_refinement_.enough_at_first = is_mixed ? 0 : 16 * epsilon<T>;
    const bool is_best_analysis = is_analysed && analysis_->is_matched;
    // Old pivots that double the factor cost more than a new analysis.
    const std::size_t most_size =
        is_best_analysis ? SIZE_MAX : 2 * greater(good_size_, analysis_->factor_size()) + 100'000;
    // Equilibration cannot undo units that were chosen for very different values.
    const int most_movement = analysis_->has_drifted ? 0 : 2 * precision<T>::digits;
    const bool has_stale_units = !is_analysed && matrix_.movement() > most_movement;
    if (!has_stale_units && (factor_cheaply(ctx, call, most_size) ||
                             factor_fully(ctx, call, usual_threshold, most_size)))
      return;
    if (!is_best_analysis) {
      factor_settings settings = analysis_->settings;
      settings.policy = policy;
      auto fresh = std::make_shared<const pivoted_analysis>(ctx, call, A, std::move(settings),
                                                            analysis_->method, true);
      allocate_factor<Space>(call, bytes(*fresh), [&] { allocate(ctx, call, fresh, A.view); });
      refactor(ctx, call, A, policy, true);
      return;
    }
    // Growth in the factor can look like singularity.
    factor_strictly(ctx, call);
  }

  // Turns scaled right-hand sides into scaled solutions and returns true, or leaves them and
  // returns false. Waits.
  template <operation Which>
  bool refine(const context& ctx, [[maybe_unused]] std::string_view call, dense_block<T> columns,
              refinement_report& report) const {
    if (columns.empty()) return true;
    report.fell_back = wide_.has_value();
    row_products<Index, T, Space> products{matrix_.view(), matrix_.longest_line(),
                                           Which == operation::adjoint};
    if constexpr (Which != operation::plain) {
      if (transposed_.offsets.size() == 0) {
        const unsorted_csr<Index, T, Space> flipped(
            ctx, call, input_of(call, spla::transposed(matrix_.view())));
        transposed_ = owned_csr<Index, T, Space>::copy_of(ctx, call, flipped.view);
        transposed_.detach();
      }
      products.A = transposed_.view();
    }
    const auto with = [&](auto& refinement, const auto& factor) {
      refinement.solution_shifts = units(Which).column_shifts;
      return refinement.run(ctx, nullptr, solver_for(ctx, factor, Which), products.subtracter(ctx),
                            products.moduli(ctx), products.terms(), columns, report.steps);
    };
    if constexpr (is_mixed) {
      if (wide_) return with(wide_refinement_, *wide_);
    }
    return with(first_refinement_, first_);
  }

  // Throws if the factor is already the most accurate that there is.
  void require_safer_way(std::string_view call) const {
    if (threshold_ != strict_threshold) return;
    fail_at(call, numerical_cause::no_convergence, 0, 0,
            "refinement cannot make the residual small: A is too near to singular, or x overflows");
  }

  // In T, with the strictest pivoting. Waits.
  void factor_strictly(const context& ctx, std::string_view call) const {
    if (factor_fully(ctx, call, strict_threshold, SIZE_MAX)) return;
    const std::size_t column =
        reducer_
            .template all<best_place>(ctx, rows(), 1, false,
                                      largest_element<T>{probe_.null_vector()})
            .row;
    fail_at(call, numerical_cause::singular, column, column,
            "A is singular to working precision: column ", column, " depends on the others");
  }

  // A cheap factor is in use only if a trial solve has shown that A is not. Waits.
  [[nodiscard]] bool is_singular(const context& ctx) const {
    if (rows() == 0 || is_approximate() || (is_mixed && !wide_)) return false;
    // A is singular only if a diagonal block is, however fast a solution grows from block to block.
    // But noise that passes for a block of its own shows only in that growth.
    const node_id* const blocks = analysis_->rests_on_noise ? nullptr : tree_.block_of_row.data();
    const auto solve = [&](dense_block<T> column, bool adjoint) {
      solve_pivoted(ctx, tree_, full_factor(), blocks != nullptr ? nullptr : matrix_.values(),
                    adjoint ? operation::adjoint : operation::plain, column, column.read_only());
    };
    const auto measure = [&](const T* u, const T* v) {
      return reducer_.template all<bilinear_sums>(
          ctx, rows(), 1, false,
          bilinear_row_terms<Index, T>{slots_of(matrix_.view()), u, v, blocks, rows()});
    };
    const probed_matrix probed{rows(), 1, false, 0, analysis_->has_wide_units ? 0.0 : 16.0};
    return probe_.judge(ctx, reducer_, probed, solve, measure).is_singular;
  }

  [[nodiscard]] bool is_approximate() const { return threshold_ == 0; }

  // x = inverse(A) b by the factor alone, in A's own units. Does not wait.
  template <class X, class B>
  void apply(const context& ctx, dense_block<X> x, dense_block<const B> b,
             const int* shifts) const {
    with_factor([&](const auto& factor) {
      solve_pivoted(ctx, tree_, factor, matrix_.values(), operation::plain, x, b,
                    {matrix_.row_shifts(), matrix_.column_shifts(), shifts});
    });
  }

  // Waits.
  [[nodiscard]] listed_pivots<T> pivots(const context& ctx) const {
    listed_pivots<T> listed;
    std::vector<front_row_id> columns;
    const std::vector<front_row_id> id_of_vertex = detail::download(ctx, tree_.row_of_vertex);
    with_factor([&]<class Stored>(const pivoted_factor<Stored, Space>& factor) {
      const buffer<Stored, Space> values(ctx, tree_.schedule.front_rows);
      const buffer<front_row_id, Space> ids(ctx, values.size());
      detail::clear_bytes(ctx, whole(values));
      detail::clear_bytes(ctx, whole(ids));
      detail::for_each_team(
          ctx, Space{}, factor.layout.fronts.size(),
          list_pivots<Stored>{factor.layout.for_kernels(tree_), values.data(), ids.data()});
      columns = detail::download(ctx, ids);
      const std::vector<Stored> by_id = detail::download(ctx, values);
      for (const front_row_id id : id_of_vertex)
        listed.values.push_back(detail::cast<T>(by_id[id]));
    });
    std::vector<node_id> matching = analysis_->column_of_row;
    const auto sort_from = [&](auto& permutation, auto place) {
      for (; permutation[place] != place; listed.is_odd = !listed.is_odd)
        std::swap(permutation[place], permutation[permutation[place]]);
    };
    for (const front_row_id id : id_of_vertex) sort_from(columns, id);
    for (node_id row = 0; row < analysis_->pattern.size(); ++row) sort_from(matching, row);
    return listed;
  }

  // Waits.
  [[nodiscard]] diagonal_product determinant(const context& ctx) const {
    const listed_pivots<T> listed = pivots(ctx);
    diagonal_product product(listed.is_odd ? -1 : 1);
    for (const T& pivot : listed.values) product.multiply(detail::cast<complex<double>>(pivot));
    product.shift(-matrix_.total_shift(ctx));
    return product;
  }

  // Each counts once for every front that it was passed to.
  [[nodiscard]] std::size_t delayed_pivots() const {
    std::size_t summed = 0;
    with_factor(
        [&](const auto& factor) { summed = rows() == 0 ? 0 : factor.layout.stages.back().summed; });
    return summed - rows();
  }

 private:
  template <class Work>
  void with_factor(const Work& work) const {
    if constexpr (is_mixed) {
      if (wide_) return work(*wide_);
    }
    work(first_);
  }

  template <class Stored>
  bool run(const context& ctx, std::string_view call, pivoted_factor<Stored, Space>& factor,
           float threshold, std::size_t most_size) const {
    threshold_ = threshold;
    const std::size_t room =
        (std::same_as<Space, host_memory> ? installed_memory() : largest_size) / sizeof(Stored);
    bool is_done = false;
    const bool fits = fits_in_memory([&] {
      is_done = factor.factor(ctx, tree_, matrix_.values(), threshold, lesser(most_size, room));
    });
    if (is_done) good_size_ = factor.size();
    if ((fits && is_done) || most_size != SIZE_MAX) return is_done;
    fail<runtime_exception>(call,
                            "the pivots that had to be delayed make the factor too large for "
                            "memory; try another ordering or an iterative solver");
  }

  // In lower precision or without pivoting. That will do if refinement can remove a random
  // residual.
  bool factor_cheaply(const context& ctx, std::string_view call, std::size_t most_size) {
    const bool has_signs = tree_.signs.size() != 0;
    if (!is_mixed && !has_signs) return false;
    wide_.reset();
    const row_products<Index, T, Space> products{matrix_.view(), matrix_.longest_line()};
    return run(ctx, call, first_, has_signs ? 0 : usual_threshold, most_size) &&
           first_refinement_.converges(ctx, nullptr, rows(),
                                       solver_for(ctx, first_, operation::plain),
                                       products.subtracter(ctx));
  }

  // Returns false if the factor is too large, or singular and that is not allowed.
  bool factor_fully(const context& ctx, std::string_view call, float threshold,
                    std::size_t most_size) const {
    if (is_mixed && !wide_) {
      allocate_factor<Space>(call, front_layout<T, Space>::bytes(*analysis_),
                             [&] { wide_.emplace(ctx, *analysis_); });
    }
    if (!run(ctx, call, full_factor(), threshold, most_size)) return false;
    return policy_ == nearly_singular::allow || !is_singular(ctx);
  }

  [[nodiscard]] pivoted_factor<T, Space>& full_factor() const {
    if constexpr (is_mixed) {
      return *wide_;  // NOLINT(bugprone-unchecked-optional-access): factor_fully made it
    } else {
      return first_;
    }
  }

  std::shared_ptr<const pivoted_analysis> analysis_;
  pivoted_tree<Space> tree_;
  scaled_matrix<Index, T, Space> matrix_;
  nearly_singular policy_ = nearly_singular::refuse;

  // A solve changes these during its turn.
  mutable pivoted_factor<low, Space> first_;
  mutable std::optional<pivoted_factor<T, Space>> wide_;  // once a low one has failed
  mutable float threshold_ = usual_threshold;
  mutable std::size_t good_size_ = 0;
  mutable owned_csr<Index, T, Space> transposed_;
  mutable refinement<T, low, Space> first_refinement_;
  mutable refinement<T, T, Space> wide_refinement_;
  mutable singularity_probe<T, Space> probe_;
  mutable column_reducer<Space> reducer_;
};

}  // namespace spla::detail
