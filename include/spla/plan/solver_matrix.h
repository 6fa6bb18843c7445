// A matrix as solvers and multigrid hold it: CSR at first, and planned if that pays.
#pragma once

#include <spla/formats/csr_adapter.h>
#include <spla/plan/planned_matrix.h>

#include <cstddef>
#include <optional>
#include <string_view>
#include <utility>

namespace spla::detail {

// Below this many entries, planning costs more time than it saves.
inline constexpr std::size_t least_planned_entries = std::size_t{1} << 20U;

template <class Index, class Value, class Space, layout_set Layouts>
class solver_matrix {
  using csr = owned_csr<Index, Value, Space>;
  using planned = planned_matrix<compute_t<Value>, Space, Layouts, false>;

 public:
  solver_matrix() = default;
  explicit solver_matrix(csr rows) : copy_(std::move(rows)), rows_(copy_.view()) {}

  // Refers to a valid view that has offsets, until it is planned or copied.
  explicit solver_matrix(const typename csr::view_type& rows) : rows_(rows) {}

  // Empty once it is planned.
  [[nodiscard]] const typename csr::view_type& rows() const { return rows_; }

  // Returns whether it is planned afterwards. Waits.
  bool plan(const context& ctx, std::size_t least_entries = least_planned_entries) {
    if (rows_.num_entries < least_entries ||
        greater(rows_.num_rows, rows_.num_cols) > largest_planned_dimension) {
      return planned_.has_value();
    }
    planned layouts(ctx, rows_, false, detail::hardware_of(ctx, Space{}));
    if (Layouts == layout_set::diagonals && layouts.strip_count() == 0) return false;
    layouts.allocate_values(ctx);
    layouts.take_values(ctx, plan_call, rows_);
    planned_ = std::move(layouts);
    rows_ = {};
    copy_ = {};
    return true;
  }

  // Afterwards it refers to no memory but its own.
  void copy_unless_planned(const context& ctx, std::string_view call) {
    if (!planned_) *this = solver_matrix(csr::copy_of(ctx, call, rows_));
  }

  // Needs the same pattern, and memory of its own.
  void take_values(const context& ctx, std::string_view call, const typename csr::view_type& A) {
    if (planned_) {
      planned_->take_values(ctx, call, A);
    } else {
      detail::copy_elements(ctx, call, A.values, whole(copy_.values));
    }
  }

  [[nodiscard]] std::size_t strip_count() const { return planned_ ? planned_->strip_count() : 0; }

  // The plan if its product takes several kernels. Otherwise null: use `multiply_fused`.
  [[nodiscard]] const planned* in_several_kernels() const {
    return planned_ && planned_->strip_count() == 0 ? &*planned_ : nullptr;
  }

  template <class T, class Ring, class... Dots>
  void multiply_fused(const context& ctx, const T* x, const Ring& ring, Dots*... of_strips) const {
    if (planned_) {
      planned_->multiply_strips(ctx, x, ring, of_strips...);
    } else if (rows_.num_rows != 0) {
      detail::multiply_short_rows(ctx, Space{}, rows_, x, ring);
    }
  }

  [[nodiscard]] std::size_t bytes() const { return planned_ ? planned_->bytes() : copy_.bytes(); }

  void detach() {
    copy_.detach();
    if (planned_) planned_->detach();
  }

 private:
  csr copy_;
  typename csr::view_type rows_;
  std::optional<planned> planned_;
};

}  // namespace spla::detail
