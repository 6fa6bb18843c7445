// A CSR matrix copied into a plan's layouts. It serves `spmv_plan`, the solvers and multigrid.
#pragma once

#include <spla/backend/cuda/plan_multiply.h>
#include <spla/backend/cuda/solver_products.h>
#include <spla/backend/host/plan_multiply.h>
#include <spla/backend/host/solver_products.h>
#include <spla/multiply/over_ring.h>
#include <spla/plan/options.h>
#include <spla/plan/structure.h>

#include <cfloat>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <type_traits>
#include <vector>

namespace spla::detail {

template <class Stored, class Space, layout_set Layouts>
class plan_values {
 public:
  plan_values() = default;

  plan_values(const context& ctx, const plan_structure<Space>& structure)
      : diagonals_(ctx, structure.diagonals.value_count()),
        windows_(ctx, structure.windows.value_count()),
        gathers_(ctx, structure.gathers.value_count()),
        sweeps_(ctx, structure.sweeps.value_count()) {}

  // The sweep layout goes first: only its fill allocates, so a failure leaves all values unchanged.
  template <class Pattern, class Source>
  void fill(const context& ctx, const plan_structure<Space>& structure, const Pattern& pattern,
            const Source* from) {
    if constexpr (Layouts == layout_set::all) {
      structure.sweeps.fill(ctx, pattern, from, sweeps_.data());
      structure.windows.fill(ctx, pattern, from, windows_.data());
      structure.gathers.fill(ctx, pattern, from, gathers_.data());
    }
    structure.diagonals.fill(ctx, pattern, from, diagonals_.data());
  }

  [[nodiscard]] plan_arrays<Stored> arrays(const plan_structure<Space>& structure,
                                           const plan_hardware& hardware) const {
    return {structure.diagonals.layout(),
            structure.windows.layout(),
            structure.gathers.layout(),
            structure.sweeps.layout(),
            diagonals_.data(),
            windows_.data(),
            gathers_.data(),
            sweeps_.data(),
            hardware};
  }

  void detach() {
    for (auto* values : {&diagonals_, &windows_, &gathers_, &sweeps_}) values->detach();
  }

 private:
  buffer<Stored, Space> diagonals_;
  buffer<Stored, Space> windows_;
  buffer<Stored, Space> gathers_;
  buffer<Stored, Space> sweeps_;
};

template <class Value>
struct is_beyond_float {
  const Value* values;

  SPLA_HOST_DEVICE bool operator()(std::size_t k) const {
    const auto value = detail::cast<complex<double>>(values[k]);
    const double size = greater(::fabs(value.real()), ::fabs(value.imag()));
    return (size > 0 && size < FLT_MIN) || (size > FLT_MAX && size <= DBL_MAX);
  }
};

// `Value` is what the plan is sized for. Every `Matrix` is a valid const CSR view.
template <class Value, class Space, layout_set Layouts = layout_set::all, bool OffersFloat = true>
class planned_matrix {
  static constexpr bool can_narrow = OffersFloat && std::same_as<real_t<Value>, double>;
  using narrow_value = std::conditional_t<complex_value<Value>, complex<float>, float>;

 public:
  planned_matrix() = default;

  // Lays A out, but holds no values yet. Waits.
  template <class Matrix>
  planned_matrix(const context& ctx, const Matrix& A, bool in_float, const plan_hardware& hardware)
      : hardware_(hardware),
        rows_(A.num_rows),
        entries_(A.num_entries),
        in_float_(can_narrow && in_float) {
    if (entries_ == 0) return;
    structure_.template choose<Layouts>(ctx, detail::pattern_of(A),
                                        plan_sizes(hardware_, sizeof(Value)));
  }

  // Includes the values, even before they are allocated.
  [[nodiscard]] std::size_t bytes() const {
    std::size_t sum = structure_.value_count() * (in_float_ ? sizeof(narrow_value) : sizeof(Value));
    plan_structure<Space>::for_each_buffer(
        structure_, [&](const auto&... buffers) { sum += bytes_of(buffers...); });
    return sum;
  }

  // Enough for a product over any ring of numbers, unless it spills out of shared memory.
  [[nodiscard]] std::size_t scratch_bytes() const {
    return structure_.sweeps.layout().block_count * 4 * sizeof(complex<double>);
  }

  void allocate_values(const context& ctx) {
    with_values(*this, [&](auto& values) { values = {ctx, structure_}; });
  }

  void detach() {
    plan_structure<Space>::for_each_buffer(structure_,
                                           [](auto&... buffers) { (buffers.detach(), ...); });
    with_values(*this, [](auto& values) { values.detach(); });
  }

  // If it throws, no value has changed.
  template <class Matrix>
  void take_values(const context& ctx, std::string_view call, const Matrix& A) {
    if (in_float_) require_float_range(ctx, call, A.values);
    with_values(*this, [&](auto& values) {
      values.fill(ctx, structure_, detail::pattern_of(A), A.values.raw_data());
    });
  }

  template <class Input, class Ring>
  void multiply(const context& ctx, const Input* x, const Ring& ring) const {
    if (entries_ == 0) {
      detail::for_each(ctx, Space{}, rows_, finish_empty_row<Ring>{ring});
      return;
    }
    with_values(*this, [&](const auto& values) {
      detail::multiply_plan(ctx, Space{}, values.arrays(structure_, hardware_), x, ring,
                            std::type_identity<Value>());
    });
  }

  [[nodiscard]] bool is_in_float() const { return in_float_; }

  // 0 unless every row is in the diagonal layout.
  [[nodiscard]] std::size_t strip_count() const {
    return structure_.diagonals.share().rows == rows_ ? structure_.diagonals.layout().strip_count
                                                      : 0;
  }

  // Needs `strip_count() > 0`. One kernel; a `dotted_product` needs room for each strip's dots.
  template <class Input, class Ring, class... Dots>
  void multiply_strips(const context& ctx, const Input* x, const Ring& ring,
                       Dots*... of_strips) const {
    with_values(*this, [&](const auto& values) {
      const auto arrays = values.arrays(structure_, hardware_);
      detail::multiply_strips(ctx, Space{}, arrays.diagonals, arrays.diagonal_values, x, ring,
                              of_strips...);
    });
  }

  [[nodiscard]] std::vector<plan_layout> layouts() const {
    std::vector<plan_layout> used;
    const auto add = [&](std::string_view name, layout_share share) {
      if (share.rows != 0) used.push_back({name, share.rows, share.entries});
    };
    add("diagonals", entries_ == 0 ? layout_share{rows_, 0} : structure_.diagonals.share());
    add("windows", structure_.windows.share());
    add("gathers", structure_.gathers.share());
    add("sweeps", structure_.sweeps.share());
    return used;
  }

 private:
  template <class Self, class Work>
  static void with_values(Self& self, const Work& work) {
    if constexpr (can_narrow) {
      if (self.in_float_) return work(self.narrow_values_);
    }
    work(self.values_);
  }

  template <class Values>
  static void require_float_range(const context& ctx, std::string_view call, const Values& values) {
    if constexpr (can_narrow) {
      const std::size_t bad =
          detail::find_first(ctx, Space{}, values.size(),
                             is_beyond_float<typename Values::value_type>{values.raw_data()});
      if (bad == values.size()) return;
      fail<format_conversion_exception>(call, "entry ", bad, " of ", values.size(),
                                        ", in row order, is too large or too near 0 for a float "
                                        "copy; scale A, or use plan_storage::copy");
    }
  }

  plan_hardware hardware_{};
  plan_structure<Space> structure_;
  plan_values<Value, Space, Layouts> values_;
  plan_values<narrow_value, Space, Layouts> narrow_values_;
  std::size_t rows_ = 0;
  std::size_t entries_ = 0;
  bool in_float_ = false;
};

}  // namespace spla::detail
