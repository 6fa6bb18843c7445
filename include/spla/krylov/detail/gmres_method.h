// Restarted GMRES with the preconditioner on the right, so that it minimises the true residual.
// Each vector is orthogonalised twice by classical Gram-Schmidt, which needs fewer passes than the
// modified kind. Inner products use the frame's row weights.
#pragma once

#include <spla/iterative/concepts.h>
#include <spla/iterative/iterate.h>

#include <cmath>
#include <cstddef>

namespace spla::detail {

struct gmres_scalars {
  double inverse_norm;  // of the newest vector
};

template <class T>
struct vector_list {
  T* first;
  std::size_t stride;

  [[nodiscard]] SPLA_HOST_DEVICE T* operator[](std::size_t j) const { return first + j * stride; }

  // The sum of weights[j] times element i of vector j.
  [[nodiscard]] SPLA_HOST_DEVICE T combine(const wide_t<T>* weights, std::size_t count,
                                           std::size_t i) const {
    T sum{};
    SPLA_UNROLL(8)
    for (std::size_t j = 0; j < count; ++j) sum += cast<T>(weights[j]) * (*this)[j][i];
    return sum;
  }
};

// min |beta e_1 - H y|, with H kept triangular by Givens rotations. One thread works on it.
template <class T>
struct rotated_hessenberg {
  using number = wide_t<T>;

  number* triangle;  // packed by columns
  number* cosines;
  number* sines;
  number* right;
  number* weights;  // of the last projection, and at the end the solution

  [[nodiscard]] SPLA_HOST_DEVICE number* column(std::size_t j) const {
    return triangle + j * (j + 1) / 2;
  }

  // Rotates column j, whose subdiagonal entry is `below`, and records the residual norm.
  SPLA_HOST_DEVICE void add_column(std::size_t j, double below, solve_progress& progress) const {
    constexpr double negligible = 4 * epsilon<T>;
    number* const h = column(j);
    number last = h[0];
    double largest = 0;
    for (std::size_t k = 0; k < j; ++k) {
      const number next = h[k + 1];
      const number turned = spla::conj(cosines[k]) * last + sines[k] * next;
      last = cosines[k] * next - sines[k] * last;
      h[k] = turned;
      largest = greater(largest, spla::abs(turned));
    }
    const double length = ::hypot(spla::abs(last), below);
    progress.halt_for(fault_of_divisor(length));
    if (length <= negligible * largest) progress.halt_for(halt::breakdown);  // A M is singular
    if (progress.halted != halt::none) return;
    h[j] = length;
    cosines[j] = last / length;
    sines[j] = below / length;
    right[j + 1] = -sines[j] * right[j];
    right[j] = spla::conj(cosines[j]) * right[j];
    progress.record(spla::abs(right[j + 1]));
  }

  SPLA_HOST_DEVICE void solve(std::size_t count, double unit) const {
    for (std::size_t j = count; j-- > 0;) {
      const number y = right[j] / column(j)[j];
      for (std::size_t k = 0; k < j; ++k) right[k] -= y * column(j)[k];
      weights[j] = unit * y;
    }
  }
};

template <class T>
struct gmres_start : pass_over<gmres_scalars> {
  const T* r;
  wide_t<T>* right;
  row_weights weights;

  SPLA_HOST_DEVICE sums<double, 1> operator()(gmres_scalars /*s*/, std::size_t i) const {
    return {{weights.squared_at(i) * squared(r[i])}};
  }
  SPLA_HOST_DEVICE void after(gmres_scalars& s, sums<double, 1> sum,
                              solve_progress& /*progress*/) const {
    right[0] = ::sqrt(sum.at[0]);
    s.inverse_norm = 1 / ::sqrt(sum.at[0]);
  }
};

template <class T>
struct gmres_normalise : pass_over<gmres_scalars> {
  const T* from;
  T* v;
  scaled_copy<T> preconditioned;

  SPLA_HOST_DEVICE no_sums operator()(gmres_scalars s, std::size_t i) const {
    const T unit = cast<T>(times<wide_t<T>>(s.inverse_norm, from[i]));
    preconditioned(i, unit);
    v[i] = unit;
    return {};
  }
};

// The inner products of w with up to `width` vectors of the basis, from `first`.
template <class T>
struct gmres_project : pass_over<no_scalars> {
  static constexpr bool goes_backwards = true;
  static constexpr int width = 8;
  using totals = sums<wide_t<T>, width>;

  vector_list<T> basis;
  rotated_hessenberg<T> small;
  std::size_t first;
  std::size_t j;  // the last vector of the basis; w is the next
  bool is_second_round;
  row_weights weights;

  SPLA_HOST_DEVICE totals operator()(no_scalars /*s*/, std::size_t i) const {
    const auto w = times<wide_t<T>>(weights.squared_at(i), basis[j + 1][i]);
    totals products;
    SPLA_UNROLL()
    for (int k = 0; k < width; ++k) {
      products.at[k] = times<wide_t<T>>(spla::conj(basis[lesser(first + k, j)][i]), w);
    }
    return products;
  }
  SPLA_HOST_DEVICE void after(no_scalars /*s*/, const totals& sum,
                              solve_progress& /*progress*/) const {
    SPLA_UNROLL()
    for (int k = 0; k < width; ++k) {
      if (first + k > j) break;
      wide_t<T>& entry = small.column(j)[first + k];
      entry = is_second_round ? entry + sum.at[k] : sum.at[k];
      small.weights[first + k] = sum.at[k];
    }
  }
};

template <class T>
struct gmres_subtract : pass_over<gmres_scalars> {
  vector_list<T> basis;
  rotated_hessenberg<T> small;
  std::size_t j;
  bool is_second_round;
  row_weights weights;

  SPLA_HOST_DEVICE sums<double, 1> operator()(gmres_scalars /*s*/, std::size_t i) const {
    const T w = basis[j + 1][i] - basis.combine(small.weights, j + 1, i);
    basis[j + 1][i] = w;
    return {{weights.squared_at(i) * squared(w)}};
  }
  SPLA_HOST_DEVICE void after(gmres_scalars& s, sums<double, 1> sum,
                              solve_progress& progress) const {
    if (!is_second_round) return;
    small.add_column(j, ::sqrt(sum.at[0]), progress);
    s.inverse_norm = 1 / ::sqrt(sum.at[0]);
  }
};

template <class T>
struct gmres_solve_small {
  rotated_hessenberg<T> small;
  std::size_t count;
  double unit;

  SPLA_HOST_DEVICE void operator()(std::size_t /*i*/) const { small.solve(count, unit); }
};

// to = base + the weighted sum of the vectors, or + vectors[0] if `weights` is null.
template <class T>
struct gmres_combine {
  vector_list<T> vectors;
  const wide_t<T>* weights;
  std::size_t count;
  const T* base;
  T* to;

  SPLA_HOST_DEVICE void operator()(std::size_t i) const {
    const T sum = weights != nullptr ? vectors.combine(weights, count, i) : vectors[0][i];
    to[i] = base != nullptr ? base[i] + sum : sum;
  }
};

struct gmres_settings {
  std::size_t restart = 0;
  bool is_flexible = false;  // then M may change from step to step, and each M v is kept
};

template <class Operator>
gmres_settings checked_gmres_settings(std::string_view call, [[maybe_unused]] const Operator& A,
                                      std::size_t restart, bool is_flexible) {
  if constexpr (distributed_matrix_operand<Operator>)
    require_same_setting(call, A, "restart", restart);
  require_at_least_one(call, "restart", restart);
  return {restart, is_flexible};
}

template <class T, class Space>
class gmres_method : public method_base<T, Space> {
  using base = method_base<T, Space>;
  using number = wide_t<T>;

 public:
  using base::frame;
  using base::r;

  static constexpr bool restarts_after_breakdown = true;
  static constexpr bool may_lose_x = true;
  static constexpr bool weighs_rows = true;

  gmres_method(solve_frame<T, Space>& given, gmres_settings settings)
      : base(given),
        restart_(lesser(lesser(settings.restart, frame.size_over_ranks()), frame.most_steps)),
        keeps_directions_(settings.is_flexible && !frame.M.is_elementwise()),
        basis_(take_vectors(restart_ + 1)),
        directions_(frame.M.is_identity() ? basis_
                                          : take_vectors(keeps_directions_ ? restart_ : 1)),
        small_{take_numbers(checked_product("krylov::gmres", restart_, restart_ + 1) / 2),
               take_numbers(restart_), take_numbers(restart_), take_numbers(restart_ + 1),
               take_numbers(restart_)} {}

  [[nodiscard]] std::size_t longest_cycle() const { return restart_; }

  void start() const { frame.run(gmres_start<T>{{}, r, small_.right, frame.weights}); }

  void step(std::size_t j) const {
    T* const z = directions_[keeps_directions_ || frame.M.is_identity() ? j : 0];
    // v_j = w / |w|, where w is r at first; w = A M v_j
    frame.run(gmres_normalise<T>{{}, j == 0 ? r : basis_[j], basis_[j], {frame.M.diagonal(), z}});
    frame.precondition_unless_fused(basis_[j], z);
    frame.A.apply(frame.ctx, z, basis_[j + 1]);
    // Twice: h_ij += <v_i, w> and w -= <v_i, w> v_i for i <= j. Then h_(j+1)j = |w|.
    project(j, false);
    frame.run_ignoring_sums(gmres_subtract<T>{{}, basis_, small_, j, false, frame.weights});
    project(j, true);
    frame.run(gmres_subtract<T>{{}, basis_, small_, j, true, frame.weights});
  }

  void finish(const solve_progress& progress) const {
    const std::size_t count = progress.steps;
    if (count == 0) return;
    // y minimises |beta e_1 - H y|, where beta = |r|; x += M V y
    detail::for_each(frame.ctx, Space{}, 1, gmres_solve_small<T>{small_, count, frame.unit});
    if (keeps_directions_ || frame.M.is_identity()) {
      combine({directions_, small_.weights, count, frame.x, frame.x});
      return;
    }
    combine({basis_, small_.weights, count, nullptr, r});
    frame.M.apply(frame.ctx, r, directions_[0]);
    combine({directions_, nullptr, 1, frame.x, frame.x});
  }

 private:
  [[nodiscard]] vector_list<T> take_vectors(std::size_t count) const {
    const auto stride = round_up<std::size_t>(frame.size(), 32);
    return {frame.template take<T>(checked_product("krylov::gmres", count, stride)), stride};
  }

  [[nodiscard]] number* take_numbers(std::size_t count) const {
    return frame.template take<number>(count);
  }

  void project(std::size_t j, bool is_second_round) const {
    constexpr std::size_t width = gmres_project<T>::width;
    frame.run_independent(j / width + 1, [&](std::size_t k) {
      return gmres_project<T>{{}, basis_, small_, k * width, j, is_second_round, frame.weights};
    });
  }

  void combine(const gmres_combine<T>& work) const {
    detail::for_each(frame.ctx, Space{}, frame.size(), work);
  }

  std::size_t restart_;
  bool keeps_directions_;
  vector_list<T> basis_;
  vector_list<T> directions_;
  rotated_hessenberg<T> small_;
};

}  // namespace spla::detail
