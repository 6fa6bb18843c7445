// Restarted GMRES with the preconditioner on the right, so that it minimises the true residual.
// Inner products use the frame's row weights.
//
// Classical Gram-Schmidt needs two rounds, and each reads the basis V twice. But unless w nearly
// cancels, the second round removes only what the first left because V^H V is not quite I. So the
// first also measures V^H V, and the two are done as one: w -= V (2 I - V^H V) V^H w.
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

// What the first round of Gram-Schmidt measures.
template <class T>
struct basis_products {
  using number = wide_t<T>;

  number* with_w;  // V^H w, and then w^H w
  number* gram;    // V^H V above its diagonal, packed by columns
  bool* cancels;   // so far that a second round is needed

  [[nodiscard]] SPLA_HOST_DEVICE number& above(std::size_t i, std::size_t j) const {
    return gram[j * (j - 1) / 2 + i];
  }
};

// The inner products of w, and of the last vector of the basis, with up to `width` vectors of the
// basis, from `first`.
template <class T>
struct gmres_project : pass_over<no_scalars> {
  static constexpr bool goes_backwards = true;
  static constexpr int width = complex_value<T> ? 4 : 8;
  using totals = sums<wide_t<T>, 2 * width>;

  vector_list<T> basis;
  rotated_hessenberg<T> small;
  basis_products<T> products;
  std::size_t first;
  std::size_t j;  // the last vector of the basis; w is the next
  bool is_second_round;
  row_weights weights;

  [[nodiscard]] SPLA_HOST_DEVICE bool is_skipped() const {
    return is_second_round && !*products.cancels;
  }
  // In place of the last vector's product with itself, it takes that of w.
  SPLA_HOST_DEVICE totals operator()(no_scalars /*s*/, std::size_t i) const {
    using number = wide_t<T>;
    const T plain_w = basis[j + 1][i];
    const auto w = times<number>(weights.squared_at(i), plain_w);
    const auto last = times<number>(weights.squared_at(i), basis[j][i]);
    totals found;
    SPLA_UNROLL()
    for (int k = 0; k < width; ++k) {
      const T v = basis[lesser(first + k, j)][i];
      found.at[k] = times<number>(spla::conj(v), w);
      found.at[width + k] = first + k < j ? times<number>(spla::conj(v), last)
                                          : times<number>(spla::conj(plain_w), w);
    }
    return found;
  }
  SPLA_HOST_DEVICE void after(no_scalars /*s*/, const totals& sum,
                              solve_progress& /*progress*/) const {
    SPLA_UNROLL()
    for (int k = 0; k < width; ++k) {
      const std::size_t i = first + k;
      if (i > j) break;
      if (is_second_round) {
        small.column(j)[i] += small.weights[i] = sum.at[k];
      } else {
        products.with_w[i] = sum.at[k];
        (i < j ? products.above(i, j) : products.with_w[j + 1]) = sum.at[width + k];
      }
    }
  }
};

// Element i of h = (2 I - V^H V) V^H w.
template <class T>
struct gmres_correct {
  rotated_hessenberg<T> small;
  basis_products<T> products;
  std::size_t j;

  SPLA_HOST_DEVICE void operator()(std::size_t i) const {
    // If w keeps this share of its squared norm, it ends within 128 roundings of orthogonal.
    constexpr double safe_share = 0x1p-14;
    wide_t<T> excess{};
    double removed = 0;
    SPLA_UNROLL(4)
    for (std::size_t k = 0; k <= j; ++k) {
      const wide_t<T> part = products.with_w[k];
      removed += squared(part);
      if (k != i)
        excess += (k > i ? products.above(i, k) : spla::conj(products.above(k, i))) * part;
    }
    small.column(j)[i] = small.weights[i] = products.with_w[i] - excess;
    if (i == 0)
      *products.cancels = !(removed < (1 - safe_share) * spla::real(products.with_w[j + 1]));
  }
};

template <class T>
struct gmres_subtract : pass_over<gmres_scalars> {
  vector_list<T> basis;
  rotated_hessenberg<T> small;
  std::size_t j;
  const bool* only_if;  // null for the last subtraction of a step
  row_weights weights;

  [[nodiscard]] SPLA_HOST_DEVICE bool is_skipped() const { return only_if != nullptr && !*only_if; }
  SPLA_HOST_DEVICE sums<double, 1> operator()(gmres_scalars /*s*/, std::size_t i) const {
    const T w = basis[j + 1][i] - basis.combine(small.weights, j + 1, i);
    basis[j + 1][i] = w;
    return {{weights.squared_at(i) * squared(w)}};
  }
  SPLA_HOST_DEVICE void after(gmres_scalars& s, sums<double, 1> sum,
                              solve_progress& progress) const {
    if (only_if != nullptr) return;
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
        small_{take_triangle(), take_numbers(restart_), take_numbers(restart_),
               take_numbers(restart_ + 1), take_numbers(restart_)},
        products_{take_numbers(restart_ + 1), take_triangle(), frame.template take<bool>(1)} {}

  [[nodiscard]] std::size_t longest_cycle() const { return restart_; }

  void start() const { frame.run(gmres_start<T>{{}, r, small_.right, frame.weights}); }

  void step(std::size_t j) const {
    T* const z = directions_[keeps_directions_ || frame.M.is_identity() ? j : 0];
    // v_j = w / |w|, where w is r at first; w = A M v_j
    frame.run(gmres_normalise<T>{{}, j == 0 ? r : basis_[j], basis_[j], {frame.M.diagonal(), z}});
    frame.precondition_unless_fused(basis_[j], z);
    frame.A.apply(frame.ctx, z, basis_[j + 1]);
    // h = (2 I - V^H V) V^H w is column j of H
    project(j, false);
    detail::for_each(frame.ctx, Space{}, j + 1, gmres_correct<T>{small_, products_, j});
    // If w would cancel: w -= V h; h = V^H w, which is added to that column
    frame.run_ignoring_sums(
        gmres_subtract<T>{{}, basis_, small_, j, products_.cancels, frame.weights});
    project(j, true);
    // w -= V h; h_(j+1)j = |w|
    frame.run(gmres_subtract<T>{{}, basis_, small_, j, nullptr, frame.weights});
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

  [[nodiscard]] number* take_triangle() const {
    return take_numbers(checked_product("krylov::gmres", restart_, restart_ + 1) / 2);
  }

  void project(std::size_t j, bool is_second_round) const {
    constexpr std::size_t width = gmres_project<T>::width;
    frame.run_independent(j / width + 1, [&](std::size_t k) {
      return gmres_project<T>{{},        basis_, small_,          products_,
                              k * width, j,      is_second_round, frame.weights};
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
  basis_products<T> products_;
};

}  // namespace spla::detail
