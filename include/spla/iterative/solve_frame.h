// What a method works with: the operators, x and b, its workspace, and a way to run passes.
#pragma once

#include <spla/iterative/goal.h>
#include <spla/iterative/system_matrix.h>

#include <cmath>
#include <cstddef>
#include <cstring>
#include <vector>

namespace spla::detail {

// Hands out arrays in order. After `rewind`, the same requests get the same memory.
template <class Space>
class solve_workspace {
 public:
  explicit solve_workspace(lifetime life = lifetime::call) : life_(life) {}

  void rewind() { taken_ = 0; }

  // The elements are uninitialised.
  template <class U>
  U* take(const context& ctx, std::size_t count) {
    const std::size_t bytes = checked_product("krylov", count, sizeof(U));
    if (taken_ == arrays_.size()) arrays_.emplace_back();
    buffer<std::byte, Space>& array = arrays_[taken_++];
    if (array.size() < bytes) {
      array = {};
      array = {ctx, bytes};
      if (life_ == lifetime::object) array.detach();
    }
    return reinterpret_cast<U*>(array.data());
  }

 private:
  std::vector<buffer<std::byte, Space>> arrays_;
  std::size_t taken_ = 0;
  lifetime life_;
};

// Scales r, and resets the state for a new cycle.
template <class T>
struct begin_cycle : pass_over<no_scalars> {
  static constexpr bool runs_when_halted = true;

  T* r;
  double factor;
  double target;
  solve_state<T>* state;

  SPLA_HOST_DEVICE no_sums operator()(no_scalars /*s*/, std::size_t i) const {
    detail::write(r[i], detail::times<wide_t<T>>(factor, r[i]));
    return {};
  }
  SPLA_HOST_DEVICE void after(no_scalars /*s*/, no_sums /*sum*/, solve_progress& progress) const {
    progress.target = target;
    progress.steps = 0;
    progress.halted = halt::none;
    memset(state->scalars, 0, sizeof(state->scalars));
  }
};

// A power of two near a positive, finite norm.
inline double unit_for(double norm) {
  constexpr int largest_exponent = 1000;  // so that the unit's reciprocal is finite too
  return std::ldexp(1.0, greater(lesser(std::ilogb(norm), largest_exponent), -largest_exponent));
}

// distributed/ specialises this for vectors that are spread over ranks.
template <class T, class Space>
struct solve_frame {
  using value_type = T;
  using memory_space = Space;

  const context& ctx;
  solver_operator<T, Space>& A;
  solver_operator<T, Space>& M;
  T* x;
  const T* b;
  solve_workspace<Space>& workspace;
  std::size_t most_steps;
  solve_state<T>* state = take<solve_state<T>>(1);

  // This cycle's residuals were divided by this, so updates of x are multiplied by it.
  double unit = 1;

  row_sizes sizes{};
  row_weights weights{};  // of this cycle

  // The length of x.
  [[nodiscard]] std::size_t size() const { return A.num_cols; }
  [[nodiscard]] std::size_t size_over_ranks() const { return size(); }

  template <class U>
  [[nodiscard]] U* take(std::size_t count) const {
    return workspace.template take<U>(ctx, count);
  }
  [[nodiscard]] T* vector() const { return take<T>(size()); }

  void clear(T* vector) const { detail::clear_bytes(ctx, array_view<T, Space>(vector, size())); }

  void copy(const T* from, T* to) const {
    detail::copy_elements(ctx, "krylov", array_view<const T, Space>(from, size()),
                          array_view<T, Space>(to, size()));
  }

  template <class Pass>
  void run(const Pass& pass, std::size_t count) const {
    detail::fold(ctx, Space{}, count, pass_work<Pass, T>{pass, state});
  }
  template <class Pass>
  void run(const Pass& pass) const {
    run(pass, size());
  }

  // Runs make(k) for each k below `passes`. They are independent, so ranks need one reduction.
  template <class Make>
  void run_independent(std::size_t passes, const Make& make) const {
    for (std::size_t k = 0; k < passes; ++k) run(make(k));
  }

  // Runs a pass whose sums are not needed, which saves distributed solves a reduction.
  template <class Pass>
  void run_ignoring_sums(const Pass& pass) const {
    run(pass);
  }

  // z = M v, unless M is the identity or a `scaled_copy` has done it.
  void precondition_unless_fused(const T* v, T* z) const {
    if (!M.is_elementwise()) M.apply(ctx, v, z);
  }

  // y = A v. The next pass's `before` gets w^H y and y^H y.
  void multiply_with_dots(const T* v, T* y, const T* w) const {
    A.apply_with_dots(ctx, v, y, w, &state->dots);
  }

  // Runs a pass that writes r, and then y = A M r, with z = M r and the dots r^H y and y^H y. The
  // product does not need the pass's sums, so ranks add those up only after it.
  template <class Pass>
  void run_and_multiply(const Pass& pass, const T* r, T* z, T* y) const {
    run(pass);
    precondition_unless_fused(r, z);
    multiply_with_dots(z, y, r);
  }

  // Waits.
  [[nodiscard]] solve_progress read_progress() const {
    return detail::element_at(ctx, array_view<const solve_progress, Space>(&state->progress, 1), 0);
  }

  // Waits.
  [[nodiscard]] measured_norms read_measured() const {
    const auto sum = read_progress().measured;
    return {{sum.at[0].root(), sum.at[1].root()},
            {sum.at[2].root(), sum.at[3].root()},
            sum.at[4].root(),
            sum.at[5].root()};
  }

  // The operator's row sizes if it knows them, or else an estimate that overwrites room() and y.
  template <class Room>
  [[nodiscard]] row_sizes sizes_of(solver_operator<T, Space>& map, const Room& room, T* y) const {
    if (const double* const known = map.largest_in_rows(ctx)) return {known};
    if (map.num_rows == 0) return {};
    return detail::estimate_row_sizes(
        ctx, array_view<T, Space>(room(), map.num_cols), array_view<T, Space>(y, map.num_rows),
        take<double>(map.num_rows),
        [&](auto from, auto to) { map.apply(ctx, from.raw_data(), to.raw_data()); });
  }

  // Starts a cycle from a residual of this norm, which is to fall to `target`.
  void begin(T* r, double norm, double target) {
    unit = unit_for(norm);
    run(begin_cycle<T>{{}, r, 1 / unit, target / unit, state});
  }
};

}  // namespace spla::detail
