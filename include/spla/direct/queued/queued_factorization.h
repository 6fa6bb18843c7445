// What the queued factors share. Their launches and memory do not depend on the values.
#pragma once

#include <spla/direct/pivoted/pivoted_factors.h>
#include <spla/direct/queued/queued_checks.h>

#include <concepts>
#include <cstddef>
#include <cstdint>

namespace spla::detail {

// Also puts b back in the residual's place, ready for the product to be taken from it.
template <class T>
struct take_correction {
  dense_block<T> b;
  dense_block<T> correction;
  dense_block<T> solution;
  dense_block<T> residual;

  SPLA_HOST_DEVICE void operator()(std::size_t i, std::size_t j) const {
    solution(i, j) += correction(i, j);
    residual(i, j) = b(i, j);
  }
};

template <class T, class X>
struct store_unless_failed {
  scaled_block<T> solution;
  verdict found;
  dense_block<X> x;

  SPLA_HOST_DEVICE void operator()(std::size_t i, std::size_t j) const {
    detail::write(x(i, j), detail::nan_if(*found.word != 0, solution.value(i, j)));
  }
};

template <class Derived, factor_method Method, class Given, class Space, class Index>
// NOLINTNEXTLINE(bugprone-crtp-constructor-accessibility): Derived inherits the constructors
class queued_factorization {
  using T = compute_t<Given>;
  using status_type = direct::queued_status;

 public:
  using index_type = Index;
  using value_type = Given;
  using memory_space = Space;

  /// Analyses and factors a square CSR matrix or view in `Space`, whose rows are ordered and have
  /// no duplicates. The settings are those of the factor that waits. Waits.
  ///
  /// Throws as that factor's constructor does, and `invalid_input_exception` if A is not ordered.
  /// Its `numerical_exception` for a singular A is also thrown if A cannot do without delayed
  /// pivots.
  template <has_format<csr_format> Matrix, class... Settings>
  queued_factorization(const context& ctx, const Matrix& A, const Settings&... settings) {
    constexpr const char* call = Derived::name;
    detail::require_dense_call(ctx, Space{}, call);
    const auto ordered = ordered_for_factoring<Index, Given, Space>(ctx, call, A);
    const pivoted_analysis analysis(ctx, call, ordered, factor_settings::of<Method>(settings...),
                                    Method);
    mark_ = analysis.mark;
    policy_ = analysis.settings.policy;
    const double bytes = pivoted_factors<Given, Space, Index>::bytes(analysis) +
                         static_cast<double>(sizeof(Index) * (A.num_rows + 1 + A.num_entries));
    allocate_factor<Space>(call, bytes, [&] { allocate(ctx, analysis, ordered.view); });
    cost_ = {analysis.entries, analysis.flops, static_cast<std::size_t>(bytes)};
    if (size() == 0) return;
    matrix_.take_values(ctx, call, ordered.view.values.raw_data());
    factor_.factor(ctx, tree_, matrix_.values(), analysis.settings.signs ? 0 : usual_threshold,
                   SIZE_MAX, false);
    const bool has_duplicates = A.num_entries != ordered.view.num_entries;
    if (!has_duplicates) refactor(ctx, A);
    const status_type found = has_duplicates ? status_type::changed_pattern : status(ctx);
    if (found == status_type::changed_pattern)
      fail(call,
           "A's rows must be ordered and have no duplicates, so that its values can be read in "
           "place");
    if (found != status_type::ok) {
      fail_at(call, numerical_cause::singular, 0, 0,
              "A is singular to working precision, or needs delayed pivots; try direct::lu, or for "
              "a symmetric A queued_lu");
    }
  }

  template <has_format<csr_format> Matrix, class... Settings>
  explicit queued_factorization(const Matrix& A, const Settings&... settings)
      : queued_factorization(after_all_streams(Space{}), A, settings...) {}

  /// Factors a CSR matrix with the same offsets and columns. Does not wait. Throws
  /// `invalid_input_exception` for another shape or number of entries; `status` tells of any other
  /// failure, and solves then give NaN until a `refactor` succeeds.
  template <has_format<csr_format> Matrix>
  void refactor(const context& ctx, const Matrix& A) {
    constexpr const char* call = Derived::name;
    require_plan_space<Space, Matrix>();
    static_assert(std::same_as<compute_t<typename Matrix::value_type>, T>,
                  "spla: a queued factor takes a matrix of its own value type");
    require_present();
    const auto given = input_of(call, A);
    mark_.require_shape(call, "A", given);
    if (given.num_entries != mark_.num_entries)
      fail(call, "A has ", given.num_entries, " entries but the analysis had ", mark_.num_entries);
    if (size() == 0) return;
    const call_scope scope(ctx);
    detail::clear_bytes(ctx, whole(verdicts_).subarray(of_factor, 1));
    compare(ctx, given.row_offsets, pattern_.offsets);
    compare(ctx, given.column_indices, pattern_.columns);
    matrix_.queue_values(ctx, call, given.values.raw_data());
    require_finite(ctx,
                   scaled_block<T>{packed_block(matrix_.values(), matrix_.view().num_entries, 1)},
                   of_factor, status_type::not_finite);
    factor_.repeat(ctx, tree_, matrix_.values());
    if (policy_ == nearly_singular::refuse) try_random_sides(ctx);
    pass_on(ctx, of_factor, since_status);
  }

  /// Solves A x = b, for vectors or for the columns of dense matrices, all in `Space` and of the
  /// factor's value type. x may be b. Each of the `corrections` costs as much as the first
  /// solution.
  ///
  /// Does not wait. Throws `invalid_input_exception` for a wrong shape. After any other failure all
  /// of x is NaN, and `status` tells why.
  template <columns_operand X, columns_operand B>
  void solve(const context& ctx, X&& x, const B& b, std::size_t corrections = 2) {
    constexpr const char* call = Derived::name;
    require_plan_space<Space, view_t<X>, input_t<B>>();
    static_assert(std::same_as<compute_t<typename view_t<X>::element_type>, T> &&
                      std::same_as<compute_t<typename input_t<B>::value_type>, T>,
                  "spla: a queued factor takes a writable x, and a b, of its own value type");
    require_present();
    require_shape(call, "b", b, size(), cols_of(b));
    require_shape(call, "x", x, size(), cols_of(b));
    solve_block(ctx, block_of(view_of(call, x)), block_of(input_of(call, b)), corrections);
  }

  /// The worst outcome of the calls that have run since the last `status`. Waits for the context's
  /// stream, on which those calls or their graph must have been queued.
  [[nodiscard]] direct::queued_status status(const context& ctx) {
    require_present();
    detail::require_dense_call(ctx, Space{}, Derived::name);
    const std::uint32_t worst = detail::element_at(ctx, whole(verdicts_), since_status);
    detail::clear_bytes(ctx, whole(verdicts_).subarray(since_status, 1));
    detail::wait_for_stream(ctx, Space{});
    return static_cast<status_type>(worst);
  }

  /// The number of A's rows.
  [[nodiscard]] std::size_t size() const { return mark_.num_rows; }

  /// The size of A, the entries of the factor and the memory that it holds. Does not wait.
  [[nodiscard]] description describe() const {
    return {Derived::name, size(), size(), cost_.entries, cost_.bytes};
  }

 private:
  enum verdict_number : std::uint8_t { of_factor, of_solve, since_status, verdict_count };

  [[nodiscard]] verdict verdict_at(verdict_number number) const {
    return verdict{verdicts_.data() + number};
  }

  [[nodiscard]] row_products<Index, T, Space> products() const {
    return {matrix_.view(), matrix_.longest_line()};
  }

  void require_present() const {
    if (verdicts_.size() == 0) fail(Derived::name, "the factor has been moved from");
  }

  template <class View>
  void allocate(const context& ctx, const pivoted_analysis& analysis, const View& A) {
    constexpr const char* call = Derived::name;
    factor_ = {ctx, analysis};
    matrix_ = {ctx, call, analysis, A};
    tree_ = {ctx, analysis, *analysis.structure(call), slots_of(matrix_.view())};
    pattern_ = result_pattern<Index, Space>::of(ctx, call, A);
    pattern_.detach();
    verdicts_ = detail::keep<Space>(ctx, std::vector<std::uint32_t>(verdict_count));
  }

  template <class View>
  void compare(const context& ctx, const View& given, const buffer<Index, Space>& analysed) {
    detail::for_each(ctx, Space{}, analysed.size(),
                     judge_index<typename View::value_type, Index>{
                         given.raw_data(), analysed.data(), verdict_at(of_factor)});
  }

  template <class Value>
  void require_finite(const context& ctx, const scaled_block<Value>& elements,
                      verdict_number number, status_type otherwise) {
    for_each_element(ctx, Space{}, elements.block.rows, elements.block.cols,
                     judge_finite<Value>{elements, verdict_at(number), otherwise});
  }

  void pass_on(const context& ctx, verdict_number from, verdict_number to) {
    detail::for_each(ctx, Space{}, 1, pass_verdict_on{verdict_at(from), verdict_at(to)});
  }

  void refine(const context& ctx, const refined_columns<T, Space>& columns,
              std::size_t corrections) const {
    const auto A = products();
    const take_correction<T> take{columns.b(), columns.correction(), columns.solution(),
                                  columns.residual()};
    make_diagonal(ctx, Space{}, take.solution, 0);
    for (std::size_t step = 0; step <= corrections; ++step) {
      if (step != 0) columns.clear_settled(ctx, A, take.solution, target_error<T>);
      solve_pivoted(ctx, tree_, factor_, matrix_.values(), operation::plain, take.correction,
                    (step == 0 ? take.b : take.residual).read_only());
      for_each_element(ctx, Space{}, take.b.rows, take.b.cols, take);
      A.subtracter(ctx)(take.solution.read_only(), take.residual);
    }
  }

  void try_random_sides(const context& ctx) {
    constexpr std::size_t trials = judge_trial::trials;
    const refined_columns<T, Space> columns(ctx, size(), trials);
    const dense_block<T> b = columns.b();
    detail::for_each(ctx, Space{}, trials * b.pitch, draw_probe<T>{b.data});
    refine(ctx, columns, precision<T>::is_single ? 2 : 1);
    column_reducer<Space> reducer;
    const auto* const squares = reducer.template each<running_sum>(
        ctx, size(), trials, false, squared_in_block<T>{columns.residual().read_only()});
    detail::for_each(ctx, Space{}, trials, judge_trial{squares, verdict_at(of_factor)});
  }

  template <class X, class B>
  void solve_block(const context& ctx, dense_block<X> x, dense_block<const B> b,
                   std::size_t corrections) {
    if (b.empty()) return;
    const call_scope scope(ctx);
    detail::clear_bytes(ctx, whole(verdicts_).subarray(of_solve, 1));
    pass_on(ctx, of_factor, of_solve);
    require_finite(ctx, scaled_block<B>{b}, of_solve, status_type::not_finite);

    const buffer<int, Space> shifts(ctx, 2 * b.cols);
    const refined_columns<T, Space> columns(ctx, b.rows, b.cols);
    column_reducer<Space> reducer;
    find_side_shifts<T>(ctx, reducer, b, {matrix_.row_shifts(), matrix_.column_shifts()},
                        packed_block(shifts.data(), b.cols, 2));
    copy_scaled(ctx, Space{}, scaled_block<B>{b, matrix_.row_shifts(), shifts.data()}, columns.b());
    refine(ctx, columns, corrections);
    judge_solution(ctx, products(), columns, matrix_.column_shifts(), verdict_at(of_solve));
    const scaled_block<T> result{columns.solution().read_only(), matrix_.column_shifts(),
                                 shifts.data() + b.cols};
    require_finite(ctx, result, of_solve, status_type::overflow);
    for_each_element(ctx, Space{}, b.rows, b.cols,
                     store_unless_failed<T, X>{result, verdict_at(of_solve), x});
    pass_on(ctx, of_solve, since_status);
  }

  pattern_mark mark_;
  direct::factor_cost cost_;
  nearly_singular policy_;
  result_pattern<Index, Space> pattern_;
  scaled_matrix<Index, T, Space> matrix_;
  pivoted_tree<Space> tree_;
  pivoted_factor<T, Space> factor_;
  buffer<std::uint32_t, Space> verdicts_;
};

}  // namespace spla::detail
