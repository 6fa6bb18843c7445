// Many small sparse systems with one pattern; link `spla::dense`.
//   spla::direct::batch factors(A, member_values);  // a column of values for each system
//   spla::direct::batch_report report = factors.solve(X, sides);
#pragma once

#include <spla/direct/batch/batch_pattern.h>
#include <spla/direct/batch/report.h>
#include <spla/direct/lu.h>

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <utility>
#include <vector>

namespace spla::direct {

/// The LU factors of many matrices, its members, that share one pattern. It suits hundreds of
/// members or more, of up to a few thousand rows. A member that is singular or not finite is
/// reported, and spoils no other. Move-only, and for one thread at a time.
template <class T, class Space, class Index = int>
class batch {
  using value = detail::compute_t<T>;
  using own_factor = lu<value, Space, Index>;
  static constexpr const char* name = "direct::batch";

 public:
  /// Analyses the pattern of a square CSR matrix A and factors the members. Column m of the dense
  /// matrix `values` is member m's values, in the order of A's entries. It keeps copies of both,
  /// and does not use A's own values. Waits.
  ///
  /// Throws `invalid_input_exception` for a wrong shape or two entries in one place,
  /// `format_exception` if A is not valid, `numerical_exception` if the pattern is structurally
  /// singular, and `runtime_exception` if the factors are too large for memory.
  template <has_format<csr_format> Matrix, dense_operand Values>
  batch(const context& ctx, const Matrix& A, const Values& values)
      : device_(detail::device_of(ctx, Space{})) {
    using namespace detail;
    require_plan_space<Space, Matrix>();
    require_square(name, A);
    require_index_fits<node_id>(name, "the number of rows", A.num_rows);
    require_shape(name, "values", values, A.num_entries, values.num_cols);
    require_dense_call(ctx, Space{}, name);
    const auto given = as_csr(ctx, name, input_of(name, A));
    require_index_fits<Index>(name, "the number of entries", A.num_entries);
    pattern_ = {A.num_rows, A.num_cols, clone_as<Index, Space>(ctx, name, given.view.row_offsets),
                clone_as<Index, Space>(ctx, name, given.view.column_indices)};
    pattern_.detach();
    values_.reshape_to_keep(ctx, A.num_entries, values.num_cols);
    copy_values(ctx, values, values_);
    analyse(ctx);
    factor(ctx);
  }

  template <has_format<csr_format> Matrix, dense_operand Values>
  batch(const Matrix& A, const Values& values)
      : batch(detail::after_all_streams(Space{}), A, values) {}

  /// Factors new values for as many members, with the same pivots. Waits. Throws
  /// `invalid_input_exception` for a wrong shape, and the factors are then as they were.
  template <dense_operand Values>
  void refactor(const context& ctx, const Values& values) {
    detail::require_shape(name, "values", values, values_.rows(), size());
    detail::require_dense_call(ctx, Space{}, name);
    is_factored_ = false;
    copy_values(ctx, values, values_);
    factor(ctx);
  }

  template <dense_operand Values>
  void refactor(const Values& values) {
    refactor(detail::default_context_on<Space>(device_), values);
  }

  /// Solves member m's system for column m of the dense matrices X and B. X may be B, and is
  /// resized only if it is an empty owner. Each solution is refined until its residual is rounding
  /// error; the column of a member that fails is NaN. Waits. Throws `invalid_input_exception` for a
  /// wrong shape, or if the last `refactor` was cut short by an exception.
  template <dense_operand X, dense_operand B>
  [[nodiscard]] batch_report solve(const context& ctx, X&& x, const B& b) {
    using namespace detail;
    static_assert(std::same_as<compute_t<typename view_t<X>::value_type>, value>,
                  "spla: the solutions of a batch have its own value type");
    if (!is_factored_) fail(name, "the last refactor did not finish");
    const std::size_t rows = pattern_.rows;
    require_shape(name, "B", b, rows, size());
    require_system_shapes(name, rows, rows, x, b);
    require_dense_call(ctx, Space{}, name);
    const dense_storage<value, Space> sides(ctx, rows, size());
    const dense_storage<value, Space> solutions(ctx, rows, size());
    const dense_storage<value, Space> work(ctx, rows, size());
    const buffer<std::uint8_t, Space> flags(ctx, size());
    copy_values(ctx, b, sides);
    for_each_team(ctx, Space{}, size(),
                  solve_member<Index, value>{members(), work.block(), sides.input(),
                                             solutions.block(), is_good_.data(), flags.data()});
    const std::vector<std::uint8_t> is_solved = download(ctx, flags);
    batch_report made{report_.failures};
    for (std::size_t m = 0; m < size(); ++m) {
      if (is_solved[m] != 0 || made.failures[m]) continue;
      ++made.taken_alone;
      made.failures[m] = failure_of([&] {
        const auto column = [&](const auto& storage) {
          return array_view<value, Space>(storage.block().part(0, m, rows, 1).data, rows);
        };
        alone(ctx, m).solve(ctx, column(solutions), column(sides));
      });
    }
    spla::copy(ctx, solutions.view(), x);
    wait_for_stream(ctx, Space{});
    return made;
  }

  template <dense_operand X, dense_operand B>
  [[nodiscard]] batch_report solve(X&& x, const B& b) {
    return solve(detail::default_context_on<Space>(device_), x, b);
  }

  /// The number of members.
  [[nodiscard]] std::size_t size() const { return report_.failures.size(); }

  /// That of the last factorization.
  [[nodiscard]] const batch_report& report() const { return report_; }

 private:
  template <class From>
  static void copy_values(const context& ctx, const From& from,
                          const detail::dense_storage<value, Space>& to) {
    if (!to.block().empty()) spla::copy(ctx, from, detail::view_of_block<Space>(to.block()));
  }

  template <class Work>
  static std::optional<numerical_cause> failure_of(const Work& work) {
    try {
      work();
    } catch (const numerical_exception& error) {
      return error.cause();
    }
    return std::nullopt;
  }

  template <class Value>
  [[nodiscard]] detail::const_csr_view<Index, Value, Space> matrix_with(const Value* values) const {
    const std::size_t entries = pattern_.columns.size();
    return {pattern_.rows,
            pattern_.rows,
            entries,
            whole(pattern_.offsets),
            whole(pattern_.columns),
            array_view<const Value, Space>(values, entries)};
  }

  [[nodiscard]] detail::batch_members<Index, value> members() const {
    return {static_cast<std::uint32_t>(pattern_.rows),
            pattern_.offsets.data(),
            pattern_.columns.data(),
            shared_.lists(),
            values_.input(),
            factors_.block(),
            scales_.block()};
  }

  void analyse(const context& ctx) {
    using namespace detail;
    const buffer<double, Space> typical(ctx, values_.rows());
    for_each(ctx, Space{}, typical.size(), typical_entry<value>{values_.input(), typical.data()});
    front_tuning one_block = tuning_for(Space{});
    one_block.most_blocks = 1;
    const ordered_csr<Index, double, Space> ordered(ctx, name, matrix_with(typical.data()));
    if (ordered.view.num_entries != typical.size())
      fail(name, "A has two entries in one place; assemble it first, so that each has one value");
    const auto settings =
        factor_settings::of<factor_method::lu>(ordering::minimum_degree(), one_block);
    const pivoted_analysis analysis(ctx, name, ordered, settings, factor_method::lu);
    const std::size_t count = values_.cols();
    const double each =
        static_cast<double>(analysis.entries) + 5.0 * static_cast<double>(pattern_.rows);
    allocate_factor<Space>(
        name, each * (sizeof(value) * static_cast<double>(count) + 3 * sizeof(node_id)), [&] {
          factors_.reshape_to_keep(ctx, analysis.entries, count);
          scales_.reshape_to_keep(ctx, 2 * pattern_.rows, count);
          shared_ = {ctx, analysis};
        });
    is_good_ = {ctx, count};
    is_good_.detach();
  }

  void factor(const context& ctx) {
    using namespace detail;
    alone_.clear();
    report_ = {std::vector<std::optional<numerical_cause>>(is_good_.size())};
    const dense_storage<value, Space> work(ctx, 3 * pattern_.rows, size());
    for_each_team(ctx, Space{}, size(),
                  factor_member<Index, value>{members(), work.block(), is_good_.data()});
    const std::vector<std::uint8_t> is_good = download(ctx, is_good_);
    for (std::size_t m = 0; m < size(); ++m) {
      if (is_good[m] != 0) continue;
      ++report_.taken_alone;
      report_.failures[m] = failure_of([&] { alone(ctx, m); });
    }
    is_factored_ = true;
  }

  // The member's own factor, which is made when it is first needed.
  const own_factor& alone(const context& ctx, std::size_t m) {
    const value* const values = values_.input().part(0, m, values_.rows(), 1).data;
    return alone_.try_emplace(m, ctx, matrix_with(values)).first->second;
  }

  int device_;
  detail::result_pattern<Index, Space> pattern_;
  detail::batch_pattern<Space> shared_;
  detail::dense_storage<value, Space> values_;
  detail::dense_storage<value, Space> factors_;
  detail::dense_storage<detail::real_t<value>, Space> scales_;
  detail::buffer<std::uint8_t, Space> is_good_;  // whether the shared pivots suit each member
  std::map<std::size_t, own_factor> alone_;
  batch_report report_;
  bool is_factored_ = false;
};

template <has_format<csr_format> Matrix, dense_operand Values>
batch(const Matrix&, const Values&)
    -> batch<typename Values::value_type, typename Matrix::memory_space,
             detail::own_index_t<Matrix>>;

template <has_format<csr_format> Matrix, dense_operand Values>
batch(const context&, const Matrix&, const Values&)
    -> batch<typename Values::value_type, typename Matrix::memory_space,
             detail::own_index_t<Matrix>>;

}  // namespace spla::direct
