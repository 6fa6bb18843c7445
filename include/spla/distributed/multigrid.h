// Smoothed aggregation for a distributed matrix.
#pragma once

#include <spla/distributed/block_jacobi.h>
#include <spla/distributed/detail/level_matrix.h>
#include <spla/distributed/detail/spread_aggregates.h>
#include <spla/precond/aggregation/smoothed_aggregation.h>

#include <cstddef>
#include <string_view>
#include <utility>
#include <vector>

namespace spla::distributed {

/// One level of a distributed multigrid, and what one V-cycle sends for it.
struct multigrid_level {
  std::size_t rows = 0;
  std::size_t entries = 0;
  /// Those that hold some of its rows.
  std::size_t ranks = 0;
  /// The products with its matrix, its prolongator and its restriction. Each waits for a halo.
  std::size_t exchanges = 0;
  /// What all ranks receive in those.
  std::size_t messages = 0;
  std::size_t bytes = 0;
  /// The most that one rank receives.
  std::size_t most_messages = 0;
  std::size_t most_bytes = 0;

  friend bool operator==(const multigrid_level&, const multigrid_level&) = default;
};

/// `precond::aggregation::smoothed_aggregation` across ranks, with the same options. It finds the
/// same aggregates on any number of ranks, so a solve takes about the same steps. A level gathers
/// on fewer ranks until each has over twice `coarsest_rows`, and the last is solved on one.
///
/// T is the matrix's value type, or its float form. It holds its own copy of A, and moves but does
/// not copy. Applying it waits for each halo.
template <class Index, class T, class Space>
class smoothed_aggregation : public detail::collective_preconditioner {
  using value = detail::compute_t<T>;
  using options_type = precond::aggregation::multigrid_options;
  using parts = detail::aggregation_parts<Index, value, Space, detail::column_halo<Index, Space>>;
  using levels_type = detail::hierarchy<Index, value, Space, typename parts::smoother_type,
                                        detail::spread_level_matrix<Index, value, Space>>;

 public:
  using value_type = T;
  using memory_space = Space;

  /// Has no communicator; collective calls throw if they are given it.
  smoothed_aggregation() = default;

  /// Collective, and waits. Throws on every rank as the local class does, with rows numbered in the
  /// whole matrix, and `invalid_input_exception` unless A's rows and columns have one partition and
  /// all ranks give the same options.
  template <distributed_matrix_operand Matrix>
  smoothed_aggregation(const context& ctx, const Matrix& A, const options_type& options = {})
      : partition_(A.row_partition()), options_(options) {
    set_up(ctx, A, [] {});
  }

  /// With this rank's rows of the near-null space, as a vector or a dense matrix.
  template <distributed_matrix_operand Matrix, columns_operand Vectors>
  smoothed_aggregation(const context& ctx, const Matrix& A, const Vectors& own_near_null,
                       const options_type& options = {})
      : partition_(A.row_partition()), options_(options) {
    set_up(ctx, A, [&] {
      vectors_ = detail::copy_near_null<value, Space>(ctx, name, "rank's near-null space",
                                                      partition_.local_size(), own_near_null);
    });
  }

  template <distributed_matrix_operand Matrix>
  explicit smoothed_aggregation(const Matrix& A, const options_type& options = {})
      : smoothed_aggregation(detail::after_all_streams(Space{}), A, options) {}

  template <distributed_matrix_operand Matrix, columns_operand Vectors>
  smoothed_aggregation(const Matrix& A, const Vectors& own_near_null,
                       const options_type& options = {})
      : smoothed_aggregation(detail::after_all_streams(Space{}), A, own_near_null, options) {}

  /// Takes the values of a matrix with the same partition and pattern, and keeps the aggregates.
  /// Collective, and waits. Throws `invalid_input_exception` for another pattern, and otherwise as
  /// the constructor; the object is then as it was on every rank.
  template <distributed_matrix_operand Matrix>
  void update_values(const context& ctx, const Matrix& A) {
    constexpr const char* call = "distributed::smoothed_aggregation::update_values";
    levels_type built;
    detail::group_of(call, partition_).together([&] {
      require_usable(call);
      if (A.row_partition() != partition_ || A.column_partition() != partition_)
        detail::fail(call, "A's partitions are not the one that this was made with");
      mark_.require_same(call, "A", detail::matrix_access::rows(call, A)->parts().mark());
      built = build(ctx, call, A, &hierarchy_);
    });
    hierarchy_ = std::move(built);
  }

  template <distributed_matrix_operand Matrix>
  void update_values(const Matrix& A) {
    update_values(detail::after_all_streams(Space{}), A);
  }

  /// The partition of the matrix's rows.
  [[nodiscard]] const distributed::partition& partition() const { return partition_; }

  /// Each level, from A's own down. Collective.
  [[nodiscard]] std::vector<multigrid_level> levels() const {
    detail::rank_group& group = detail::group_of(name, partition_);
    group.together([&] { require_usable(name); });
    std::vector<multigrid_level> all;
    for (const auto& level : hierarchy_.levels()) {
      multigrid_level& made = all.emplace_back();
      const bool is_last = all.size() == hierarchy_.levels().size();
      const std::size_t products = 2 * options_.smoother_degree - (is_last ? 1 : 0);
      const auto count = [&](const auto& of) {
        return products * of(level.A) + of(level.prolongator) + of(level.restrictor);
      };
      const multigrid_level own{
          .rows = level.rows,
          .entries = level.entries,
          .messages = count([](const auto& matrix) { return matrix.message_count(); }),
          .bytes = sizeof(value) * count([](const auto& matrix) { return matrix.halo_size(); })};
      for (const multigrid_level& each : group.values_of_all(own)) {
        made.rows += each.rows;
        made.entries += each.entries;
        made.ranks += each.rows != 0 ? 1 : 0;
        made.messages += each.messages;
        made.bytes += each.bytes;
        made.most_messages = detail::greater(made.most_messages, each.messages);
        made.most_bytes = detail::greater(made.most_bytes, each.bytes);
      }
      made.exchanges = made.messages == 0 ? 0 : products + (is_last ? 0 : 2);
    }
    return all;
  }

 private:
  friend detail::matrix_access;
  static constexpr std::string_view name = "distributed::smoothed_aggregation";

  void require_usable(std::string_view call) const {
    if (hierarchy_.levels().empty() && partition_.size() != 0)
      detail::fail(call, "the multigrid has been moved from");
  }

  template <class Matrix, class TakeVectors>
  void set_up(const context& ctx, const Matrix& A, const TakeVectors& take_vectors) {
    require_square_system(name, A);
    detail::rank_group& group = detail::group_of(name, partition_);
    group.together([&] {
      detail::checked_options(name, options_);
      take_vectors();
      mark_ = detail::matrix_access::rows(name, A)->parts().mark();
    });
    group.require_same(name, "the number of near-null vectors", vectors_.count);
    group.require_same(name, "smoother_degree", options_.smoother_degree);
    group.require_same(name, "coarsest_rows", options_.coarsest_rows);
    group.require_same(name, "max_levels", options_.max_levels);
    group.require_same(name, "strength_threshold, in billionths,",
                       std::llround(1e9 * options_.strength_threshold.value_or(-1e-9)));
    group.together([&] { hierarchy_ = build(ctx, name, A, nullptr); });
  }

  template <class Matrix>
  levels_type build(const context& ctx, std::string_view call, const Matrix& A,
                    const levels_type* earlier) {
    detail::require_plan_space<Space, Matrix>();
    const detail::call_scope scope(ctx);
    const auto rows = detail::joined_rows<Index, value>(ctx, call, A);
    parts maker(ctx, call, choices_, options_, vectors_);
    levels_type built(ctx, call, rows.view(), options_.coarsest_rows, maker, earlier);
    for (auto& choice : choices_) choice.detach();
    vectors_.elements.detach();
    detail::wait_for_stream(ctx, Space{});
    return built;
  }

  // On this rank's parts of the vectors. Every rank must call it.
  template <class Input, class Output>
  void apply(const context& ctx, const Input* x, Output* y) const {
    if (hierarchy_.levels().empty()) return;
    const auto turn = vectors_in_use_.turn(ctx);
    if constexpr (std::same_as<detail::compute_t<Input>, value> &&
                  std::same_as<detail::compute_t<Output>, value>) {
      hierarchy_.cycle(ctx, reinterpret_cast<const value*>(x), reinterpret_cast<value*>(y));
    } else {
      static_assert(detail::precision<T>::is_single,
                    "spla: a distributed multigrid in double takes vectors of its own type");
      const auto& first = hierarchy_.levels().front();
      detail::copy_elements(ctx, name, array_view<const Input, Space>(x, first.rows),
                            whole(first.b));
      hierarchy_.cycle(ctx, first.b.data(), first.x.data());
      detail::copy_elements(ctx, name, detail::input_of(name, whole(first.x)),
                            array_view<Output, Space>(y, first.rows));
    }
  }

  distributed::partition partition_;
  options_type options_;
  detail::near_null_vectors<value, Space> vectors_;
  detail::pattern_mark mark_;
  std::vector<typename parts::choice> choices_;
  levels_type hierarchy_;
  detail::exclusive_use<Space> vectors_in_use_;
};

template <distributed_matrix_operand Matrix, class... Settings>
smoothed_aggregation(const context&, const Matrix&, const Settings&...)
    -> smoothed_aggregation<typename Matrix::index_type, typename Matrix::value_type,
                            typename Matrix::memory_space>;

template <distributed_matrix_operand Matrix, class... Settings>
smoothed_aggregation(const Matrix&, const Settings&...)
    -> smoothed_aggregation<typename Matrix::index_type, typename Matrix::value_type,
                            typename Matrix::memory_space>;

template <distributed_matrix_operand Matrix>
smoothed_aggregation(const context&, const Matrix&, const precond::aggregation::multigrid_options&)
    -> smoothed_aggregation<typename Matrix::index_type, typename Matrix::value_type,
                            typename Matrix::memory_space>;

template <distributed_matrix_operand Matrix>
smoothed_aggregation(const Matrix&, const precond::aggregation::multigrid_options&)
    -> smoothed_aggregation<typename Matrix::index_type, typename Matrix::value_type,
                            typename Matrix::memory_space>;

}  // namespace spla::distributed
