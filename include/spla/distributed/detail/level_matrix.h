// A matrix of a multigrid level across ranks, which `hierarchy` uses as it does a `solver_matrix`.
#pragma once

#include <spla/distributed/detail/spread_rows.h>
#include <spla/plan/solver_matrix.h>
#include <spla/relaxation/detail/smoother.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string_view>
#include <utility>

namespace spla::detail {

// Adds the halo's terms to a `row_step` that has been done without them.
template <class T>
struct border_step : row_step<T> {
  const std::uint64_t* rows;

  SPLA_HOST_DEVICE void finish(std::size_t k, T sum) const {
    const T factor = this->scale != nullptr ? this->scale[rows[k]] : T(1);
    this->update.y[rows[k]] -= this->weight * factor * sum;
  }
};

template <class Index, class T, class Space>
class spread_level_matrix {
 public:
  spread_level_matrix() = default;
  explicit spread_level_matrix(spread_csr<Index, T, Space> rows)
      : copy_(std::move(rows)), rows_(copy_.view()) {}

  // Refers to the view until it is split.
  explicit spread_level_matrix(spread_view<Index, T, Space> rows) : rows_(std::move(rows)) {}

  // Empty once it is split.
  [[nodiscard]] const spread_view<Index, T, Space>& rows() const { return rows_; }

  // Parts the diagonal block from the rest, so that the halo can travel during its product.
  // Collective, and waits.
  void split(const context& ctx, std::string_view call) {
    const column_halo<Index, Space> columns = rows_.halo;
    if (columns == column_halo<Index, Space>()) return;  // the last level has no P or R
    group_ = partition_access::group(call, columns.rows());
    parts_ = std::make_unique<split_rows<Index, T, Space>>(ctx, call, rows_, 0,
                                                           columns.columns().local_size());
    rows_ = {};
    copy_ = {};
    own_ = block(input_of(call, parts_->own));
    for (std::uint64_t& column : parts_->halo_columns) column = columns.whole_numbers()(column);
    halo_ =
        std::make_unique<halo<Index, Space>>(ctx, call, columns.columns(), parts_->halo_columns);
    halo_->reserve(ctx, sizeof(T));
  }

  // Needs `split`, after which it refers to no memory but its own.
  bool plan(const context& ctx) {
    if (own_.plan(ctx)) parts_->own = {};
    return true;
  }
  void copy_unless_planned(const context& /*ctx*/, std::string_view /*call*/) {}

  // Every rank must call it. An exception is stored until the ranks next agree.
  void multiply_fused(const context& ctx, const T* x, const row_step<T>& step) const {
    group_->attempt([&] {
      halo_->exchange(
          ctx, x, [&] { own_.multiply_fused(ctx, x, step); },
          [&](const T* arrived) {
            detail::multiply_short_rows(ctx, Space{}, input_of("multiply", parts_->remote), arrived,
                                        border_step<T>{step, parts_->border_rows.data()});
          });
    });
  }

  // What one product brings this rank.
  [[nodiscard]] std::size_t message_count() const { return halo_ ? halo_->message_count() : 0; }
  [[nodiscard]] std::size_t halo_size() const { return halo_ ? halo_->element_count() : 0; }

  void detach() { own_.detach(); }

 private:
  using block = solver_matrix<Index, T, Space, layout_set::diagonals>;

  spread_csr<Index, T, Space> copy_;
  spread_view<Index, T, Space> rows_;
  std::shared_ptr<rank_group> group_;
  std::unique_ptr<split_rows<Index, T, Space>> parts_;
  block own_;
  std::unique_ptr<halo<Index, Space>> halo_;
};

}  // namespace spla::detail
