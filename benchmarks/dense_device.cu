// spla::dense against bare cuSOLVER calls, in double. cuSOLVER works in place on a copy, in a
// workspace, that are both made before the clock starts. spla's time includes its own.
#include <spla/blas.h>
#include <spla/dense.h>
#include <spla/system.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <fstream>
#include <iostream>
#include <optional>
#include <string>
#include <vector>

namespace {

using spla::detail::check;
using matrix = spla::array2d<double, spla::device_memory, spla::column_major>;
using vector = spla::array1d<double, spla::device_memory>;
constexpr auto real = CUDA_R_64F;

struct result {
  std::string name;
  std::size_t size = 0;
  double condition = 0;
  double own_ms = 0;
  double bare_ms = 0;
  double own_error = 0;
  double bare_error = 0;
  spla::refinement_report refinement;
};

// The median over the runs after the first.
template <class Prepare, class Call>
double milliseconds(int runs, const Prepare& prepare, const Call& call) {
  std::vector<double> samples;
  for (int run = 0; run <= runs; ++run) {
    prepare();
    check(cudaDeviceSynchronize(), "timing");
    const auto start = std::chrono::steady_clock::now();
    call();
    check(cudaDeviceSynchronize(), "timing");
    const std::chrono::duration<double, std::milli> spent =
        std::chrono::steady_clock::now() - start;
    if (run > 0) samples.push_back(spent.count());
  }
  std::ranges::sort(samples);
  return samples[samples.size() / 2];
}

vector centred_random(std::size_t size, std::uint64_t seed) {
  vector values = spla::random_array<double>(size, seed);
  spla::blas::axpy(spla::constant_array<double>(size, 0.5), values, -1);
  return values;
}

matrix random_orthogonal(std::size_t n) {
  matrix random(n, n);
  random.values = centred_random(n * n, 1);
  return spla::dense::qr(std::move(random)).q();
}

// Dense, with eigenvalues evenly spaced on a logarithmic scale from 1 down to 1 / condition.
matrix positive_definite(const matrix& q, double condition) {
  const std::size_t n = q.num_rows;
  matrix half = q;
  for (std::size_t j = 0; j < n; ++j) {
    spla::blas::scal(half.column(j), std::pow(condition, -0.5 * static_cast<double>(j) /
                                                             static_cast<double>(n - 1)));
  }
  matrix product;
  spla::multiply(half, half.T(), product);
  return product;
}

// In the 2-norm, in which these matrices have norm 1.
double backward_error(const matrix& A, const vector& x, const vector& b) {
  vector residual = b;
  spla::multiply(-1, A, x, 1, residual);
  const double error = spla::blas::nrm2(residual) / (spla::blas::nrm2(x) + spla::blas::nrm2(b));
  if (!(error < 1e-13)) throw std::runtime_error("a solution is wrong");
  return error;
}

class bare_cusolver {
 public:
  explicit bare_cusolver(const matrix& A)
      : source_(&A), work_(A), n_(static_cast<std::int64_t>(A.num_rows)) {
    check(cusolverDnCreate(&handle_), "start");
    check(cusolverDnCreateParams(&params_), "start");
  }
  bare_cusolver(const bare_cusolver&) = delete;
  bare_cusolver& operator=(const bare_cusolver&) = delete;
  ~bare_cusolver() {
    cusolverDnDestroyParams(params_);
    cusolverDnDestroy(handle_);
  }

  // With `and_solve`, the time includes turning x from b into the solution.
  double potrf(int runs, bool and_solve, vector& x, const vector& b) {
    constexpr auto lower = CUBLAS_FILL_MODE_LOWER;
    const auto solve = [&] {
      check(cusolverDnXpotrs(handle_, params_, lower, n_, 1, real, a(), n_, real, x.raw_data(), n_,
                             info()),
            "potrs");
    };
    check(cusolverDnXpotrf_bufferSize(handle_, params_, lower, n_, real, a(), n_, real,
                                      &device_bytes_, &host_bytes_),
          "query");
    const double spent = time(runs, x, b, [&](auto... workspace) {
      check(cusolverDnXpotrf(handle_, params_, lower, n_, real, a(), n_, real, workspace...),
            "potrf");
      if (and_solve) solve();
    });
    if (!and_solve) solve();
    return spent;
  }

  double getrf(int runs, bool and_solve, vector& x, const vector& b) {
    spla::array1d<std::int64_t, spla::device_memory> pivots(x.size());
    const auto solve = [&] {
      check(cusolverDnXgetrs(handle_, params_, CUBLAS_OP_N, n_, 1, real, a(), n_, pivots.raw_data(),
                             real, x.raw_data(), n_, info()),
            "getrs");
    };
    check(cusolverDnXgetrf_bufferSize(handle_, params_, n_, n_, real, a(), n_, real, &device_bytes_,
                                      &host_bytes_),
          "query");
    const double spent = time(runs, x, b, [&](auto... workspace) {
      check(cusolverDnXgetrf(handle_, params_, n_, n_, real, a(), n_, pivots.raw_data(), real,
                             workspace...),
            "getrf");
      if (and_solve) solve();
    });
    if (!and_solve) solve();
    return spent;
  }

  // Solves by A^T A = R^T R, which checks R without forming Q.
  double geqrf(int runs, vector& x, const vector& b) {
    vector scales(x.size());
    check(cusolverDnXgeqrf_bufferSize(handle_, params_, n_, n_, real, a(), n_, real,
                                      scales.raw_data(), real, &device_bytes_, &host_bytes_),
          "query");
    const double spent = time(runs, x, b, [&](auto... workspace) {
      check(cusolverDnXgeqrf(handle_, params_, n_, n_, real, a(), n_, real, scales.raw_data(), real,
                             workspace...),
            "geqrf");
    });
    spla::multiply(source_->T(), b, x);
    spla::blas::trsv(work_.T(), x, spla::triangle::lower);
    spla::blas::trsv(work_, x, spla::triangle::upper);
    return spent;
  }

  double gesvd(int runs, matrix& U, vector& s, matrix& Vh) {
    const auto with_operands = [&](auto function, auto... rest) {
      check(function(handle_, params_, 'S', 'S', n_, n_, real, a(), n_, real, s.raw_data(), real,
                     U.values.raw_data(), n_, real, Vh.values.raw_data(), n_, real, rest...),
            "gesvd");
    };
    with_operands(cusolverDnXgesvd_bufferSize, &device_bytes_, &host_bytes_);
    return time(runs, s, vector(s.size()),
                [&](auto... workspace) { with_operands(cusolverDnXgesvd, workspace...); });
  }

 private:
  double* a() { return work_.values.raw_data(); }
  int* info() { return info_.raw_data(); }

  template <class Call>
  double time(int runs, vector& x, const vector& b, const Call& call) {
    spla::array1d<char, spla::device_memory> on_device(device_bytes_);
    std::vector<char> on_host(host_bytes_);
    const auto prepare = [&] {
      work_ = *source_;
      x = b;
    };
    return milliseconds(runs, prepare, [&] {
      call(on_device.raw_data(), device_bytes_, on_host.data(), host_bytes_, info());
    });
  }

  const matrix* source_;
  matrix work_;
  std::int64_t n_;
  spla::array1d<int, spla::device_memory> info_{0};
  cusolverDnHandle_t handle_ = nullptr;
  cusolverDnParams_t params_ = nullptr;
  std::size_t device_bytes_ = 0;
  std::size_t host_bytes_ = 0;
};

// The error of x = V inverse(s) U^T b.
double svd_error(const matrix& A, const matrix& U, const vector& s, const matrix& Vh,
                 const vector& b) {
  spla::array1d<double, spla::host_memory> reciprocals = s;
  for (double& value : reciprocals) value = 1 / value;
  vector between(s.size());
  vector x(s.size());
  spla::multiply(U.T(), b, between);
  spla::blas::xmy(between, vector(reciprocals), between);
  spla::multiply(Vh.T(), between, x);
  return backward_error(A, x, b);
}

void compare_factorizations(std::size_t n, double condition, bool with_svd,
                            std::vector<result>& results) {
  constexpr int runs = 15;
  const matrix A = positive_definite(random_orthogonal(n), condition);
  const vector b = centred_random(n, 2);
  vector x(n);
  bare_cusolver bare(A);
  const auto compare = [&]<class Factor>(const char* name, std::optional<Factor> factor,
                                         bool and_solve, double bare_ms) {
    const double bare_error = backward_error(A, x, b);
    const double own_ms = milliseconds(
        runs, [&] { factor.reset(); },
        [&] {
          factor.emplace(A);
          if (and_solve) factor->solve(x, b);
        });
    factor.value().solve(x, b);
    results.push_back(
        {name, n, condition, own_ms, bare_ms, backward_error(A, x, b), bare_error, {}});
  };
  using space = spla::device_memory;
  for (const bool and_solve : {false, true}) {
    compare(and_solve ? "cholesky, solve" : "cholesky",
            std::optional<spla::dense::cholesky<double, space>>(), and_solve,
            bare.potrf(runs, and_solve, x, b));
    compare(and_solve ? "lu, solve" : "lu", std::optional<spla::dense::lu<double, space>>(),
            and_solve, bare.getrf(runs, and_solve, x, b));
  }
  compare("qr", std::optional<spla::dense::qr<double, space>>(), false, bare.geqrf(runs, x, b));
  if (!with_svd) return;

  matrix U(n, n);
  matrix Vh(n, n);
  vector s(n);
  const double bare_ms = bare.gesvd(1, U, s, Vh);
  const double bare_error = svd_error(A, U, s, Vh, b);
  const double own_ms =
      milliseconds(1, [&] { spla::blas::fill(s, 0); }, [&] { spla::dense::svd(A, U, s, Vh); });
  results.push_back(
      {"svd", n, condition, own_ms, bare_ms, svd_error(A, U, s, Vh, b), bare_error, {}});
}

void compare_mixed(std::size_t n, const std::vector<double>& conditions,
                   std::vector<result>& results) {
  constexpr int runs = 3;
  const matrix q = random_orthogonal(n);
  const vector b = centred_random(n, 2);
  for (const double condition : conditions) {
    const matrix A = positive_definite(q, condition);
    vector x(n);
    result row{"mixed_cholesky", n, condition, 0, 0, 0, 0, {}};
    row.bare_ms = bare_cusolver(A).potrf(runs, true, x, b);
    row.bare_error = backward_error(A, x, b);
    std::optional<spla::dense::mixed_cholesky<double, spla::device_memory>> factor;
    const auto prepare = [&] {
      factor.reset();
      spla::blas::fill(x, 0);
    };
    row.own_ms =
        milliseconds(runs, prepare, [&] { row.refinement = factor.emplace(A).solve(x, b); });
    row.own_error = backward_error(A, x, b);
    results.push_back(row);
  }
}

void report(const std::vector<result>& results, const std::string& csv) {
  std::ofstream file(csv);
  file
      << "call,n,condition,spla_ms,cusolver_ms,speedup,spla_error,cusolver_error,steps,fell_back\n";
  std::printf("%-15s %6s %9s %9s %9s %8s %10s %10s %5s\n", "", "n", "condition", "spla ms",
              "bare ms", "speedup", "spla error", "bare error", "steps");
  for (const result& r : results) {
    std::printf("%-15s %6zu %9.0e %9.2f %9.2f %7.2fx %10.1e %10.1e %5zu%s\n", r.name.c_str(),
                r.size, r.condition, r.own_ms, r.bare_ms, r.bare_ms / r.own_ms, r.own_error,
                r.bare_error, r.refinement.steps, r.refinement.fell_back ? ", fell back" : "");
    file << r.name << ',' << r.size << ',' << r.condition << ',' << r.own_ms << ',' << r.bare_ms
         << ',' << r.bare_ms / r.own_ms << ',' << r.own_error << ',' << r.bare_error << ','
         << r.refinement.steps << ',' << r.refinement.fell_back << '\n';
  }
  if (!csv.empty() && !file.flush()) throw std::runtime_error("cannot write " + csv);
}

}  // namespace

int main(int argc, char** argv) try {
  CLI::App app("Times spla::dense against bare cuSOLVER, and checks both results.");
  std::size_t size = 4096;
  double condition = 10;
  std::vector<std::size_t> mixed_sizes{16384, 32768};
  std::vector<double> conditions{1e3, 1e6, 1e10};
  bool skip_svd = false;
  std::string csv;
  const CLI::Range sizes(2, 1 << 20);
  app.add_option("--size", size, "n for Cholesky, LU, QR and SVD")->check(sizes);
  app.add_option("--condition", condition, "Their matrix's; a high one is examined more closely");
  app.add_option("--mixed-sizes", mixed_sizes, "n for mixed_cholesky; 32768 needs 50 GB")
      ->check(sizes);
  app.add_option("--conditions", conditions, "Condition numbers for mixed_cholesky");
  app.add_flag("--skip-svd", skip_svd, "Leave out the SVD, which takes longest");
  app.add_option("--csv", csv, "Where to write the results");
  CLI11_PARSE(app, argc, argv);

  std::vector<result> results;
  compare_factorizations(size, condition, !skip_svd, results);
  for (const std::size_t n : mixed_sizes) compare_mixed(n, conditions, results);
  std::cout << spla::devices().front().name << ", cuSOLVER " << spla::cusolver::version() << '\n';
  report(results, csv);
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
