// Krylov methods as a user would write them with cuSPARSE and cuBLAS. Each solves a `linear_system`
// from x = 0 and returns its steps. Vectors, descriptors and preprocessing are made beforehand, and
// are not timed.
#pragma once

#include <spla/vendor.h>

#include <cmath>
#include <cstddef>
#include <utility>
#include <vector>

#include "cusparse_product.h"
#include "linear_system.h"

namespace bench {

class vendor_method {
 protected:
  using vector = linear_system::vector;

  explicit vendor_method(linear_system& given)
      : x(given.x.raw_data()),
        b(given.b.raw_data()),
        n(static_cast<int>(given.x.size())),
        goal(linear_system::tolerance * std::sqrt(n)),
        A_(&given.A) {}

  // to = A from, at each call.
  [[nodiscard]] cusparse_product<double> product(const vector& from, vector& to) const {
    cusparse_product<double> made(spla::cusparse::make_descriptor(*A_), from, to,
                                  CUSPARSE_SPMV_CSR_ALG1);
    made.preprocess();
    return made;
  }

  void copy(const double* from, double* to) const { check(cublasDcopy(blas_, n, from, 1, to, 1)); }
  void scale(double by, double* v) const { check(cublasDscal(blas_, n, &by, v, 1)); }
  void add(double times, const double* from, double* to) const {
    check(cublasDaxpy(blas_, n, &times, from, 1, to, 1));
  }
  [[nodiscard]] double dot(const double* u, const double* v) const {
    double sum = 0;
    check(cublasDdot(blas_, n, u, 1, v, 1, &sum));
    return sum;
  }
  void gemv(cublasOperation_t op, int columns, double alpha, const double* V, const double* from,
            double beta, double* to) const {
    check(cublasDgemv(blas_, op, n, columns, &alpha, V, n, from, 1, &beta, to, 1));
  }

  double* x;
  const double* b;
  int n;
  double goal;  // for the residual's norm

 private:
  static void check(cublasStatus_t status) { spla::detail::check(status, "cuBLAS"); }

  const linear_system::matrix* A_;
  cublasHandle_t blas_ = spla::cublas::handle();
};

class vendor_cg : vendor_method {
 public:
  explicit vendor_cg(linear_system& given) : vendor_method(given) {}

  std::size_t operator()() {
    double* const r = r_.raw_data();
    double* const p = p_.raw_data();
    copy(b, r);
    copy(b, p);
    std::size_t steps = 0;
    for (double rr = n; rr > goal * goal && steps < linear_system::most_steps; ++steps) {
      p_to_q_();
      const double alpha = rr / dot(p, q_.raw_data());
      add(alpha, p, x);
      add(-alpha, q_.raw_data(), r);
      const double before = std::exchange(rr, dot(r, r));
      scale(rr / before, p);
      add(1, r, p);
    }
    return steps;
  }

 private:
  vector r_ = vector(n);
  vector p_ = r_;
  vector q_ = r_;
  cusparse_product<double> p_to_q_ = product(p_, q_);
};

class vendor_bicgstab : vendor_method {
 public:
  explicit vendor_bicgstab(linear_system& given) : vendor_method(given) {}

  // b serves as the shadow residual.
  std::size_t operator()() {
    double* const r = r_.raw_data();
    double* const p = p_.raw_data();
    const double* const v = v_.raw_data();
    const double* const t = t_.raw_data();
    copy(b, r);
    copy(b, p);
    double rho = n;
    for (std::size_t steps = 1;; ++steps) {
      p_to_v_();
      const double alpha = rho / dot(b, v);
      add(-alpha, v, r);
      add(alpha, p, x);
      r_to_t_();
      const double omega = dot(t, r) / dot(t, t);
      add(omega, r, x);
      add(-omega, t, r);
      if (dot(r, r) <= goal * goal || steps == linear_system::most_steps) return steps;
      const double before = std::exchange(rho, dot(b, r));
      add(-omega, v, p);
      scale(rho / before * alpha / omega, p);
      add(1, r, p);
    }
  }

 private:
  vector r_ = vector(n);
  vector p_ = r_;
  vector v_ = r_;
  vector t_ = r_;
  cusparse_product<double> p_to_v_ = product(p_, v_);
  cusparse_product<double> r_to_t_ = product(r_, t_);
};

// With classical Gram-Schmidt, as matrix-vector products. One round is faster, and two are safer.
class vendor_gmres : vendor_method {
 public:
  vendor_gmres(linear_system& given, int restart, int rounds)
      : vendor_method(given), restart_(restart), rounds_(rounds) {}

  std::size_t operator()() {
    for (std::size_t steps = 0;; steps += cycle()) {
      copy(x, v_.raw_data());
      v_to_w_();
      scale(-1, w_.raw_data());
      add(1, b, w_.raw_data());
      norm_ = std::sqrt(dot(w_.raw_data(), w_.raw_data()));
      if (norm_ <= goal || steps >= linear_system::most_steps) return steps;
    }
  }

 private:
  // Extends the basis by w, and returns the next column of the Hessenberg matrix.
  std::vector<double> arnoldi_step(int j) {
    double* const w = w_.raw_data();
    double* const V = basis_.raw_data();
    scale(1 / norm_, w);
    copy(w, v_.raw_data());
    copy(w, V + static_cast<std::size_t>(j) * n);
    v_to_w_();
    for (int round = 0; round < rounds_; ++round) {
      double* const h = weights_.raw_data() + static_cast<std::size_t>(round) * restart_;
      gemv(CUBLAS_OP_T, j + 1, 1, V, w, 0, h);
      gemv(CUBLAS_OP_N, j + 1, -1, V, h, 1, w);
    }
    norm_ = std::sqrt(dot(w, w));
    std::vector<double> found;
    spla::copy(weights_, found);
    std::vector<double> column(j + 1);
    for (int k = 0; k < rounds_ * (j + 1); ++k)
      column[k % (j + 1)] += found[k / (j + 1) * restart_ + k % (j + 1)];
    return column;
  }

  std::size_t cycle() {
    std::vector<std::vector<double>> triangle;
    std::vector<std::pair<double, double>> rotations;
    std::vector<double> right{norm_};
    for (int j = 0; j < restart_ && std::abs(right[j]) > goal; ++j) {
      std::vector<double>& h = triangle.emplace_back(arnoldi_step(j));
      for (int k = 0; k < j; ++k) {
        const auto [c, s] = rotations[k];
        const double below = h[k + 1];
        h[k + 1] = c * below - s * h[k];
        h[k] = c * h[k] + s * below;
      }
      const double length = std::hypot(h[j], norm_);
      const auto [c, s] = rotations.emplace_back(h[j] / length, norm_ / length);
      h[j] = length;
      right.push_back(-s * right[j]);
      right[j] *= c;
    }
    right.pop_back();
    for (std::size_t j = right.size(); j-- > 0;) {
      right[j] /= triangle[j][j];
      for (std::size_t k = 0; k < j; ++k) right[k] -= triangle[j][k] * right[j];
    }
    spla::copy(right, weights_.subarray(0, right.size()));
    gemv(CUBLAS_OP_N, static_cast<int>(right.size()), 1, basis_.raw_data(), weights_.raw_data(), 1,
         x);
    return right.size();
  }

  int restart_;
  int rounds_;
  double norm_ = 0;  // of w
  vector v_ = vector(n);
  vector w_ = v_;
  vector basis_ = vector(v_.size() * restart_);
  vector weights_ = vector(static_cast<std::size_t>(rounds_) * restart_);
  cusparse_product<double> v_to_w_ = product(v_, w_);
};

}  // namespace bench
