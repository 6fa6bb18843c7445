// A plan's copy of the values, in the order of its layouts.
#pragma once

#include <spla/detail/plan/structure.h>

#include <cstddef>

namespace spla::detail {

template <class Stored, class Space>
class plan_values {
 public:
  plan_values() = default;

  plan_values(const context& ctx, const plan_structure<Space>& structure)
      : diagonals_(ctx, structure.diagonals.value_count()),
        windows_(ctx, structure.windows.value_count()),
        gathers_(ctx, structure.gathers.value_count()),
        sweeps_(ctx, structure.sweeps.value_count()) {}

  // The sweeps go first, since only they need memory, and so only they can fail.
  template <class Pattern, class Source>
  void fill(const context& ctx, const plan_structure<Space>& structure, const Pattern& pattern,
            const Source* from) {
    structure.sweeps.fill(ctx, pattern, from, sweeps_.data());
    structure.windows.fill(ctx, pattern, from, windows_.data());
    structure.gathers.fill(ctx, pattern, from, gathers_.data());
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

}  // namespace spla::detail
