// spla::multiply on views against cuSPARSE without preprocessing. cuSPARSE gets the faster of its
// two algorithms, with descriptors and workspace made beforehand.
#include <spla/coo_matrix.h>
#include <spla/cusparse.h>

#include <iostream>

#include "cusparse_product.h"
#include "device_timer.h"
#include "harness.h"

namespace {

template <class T>
using device_array = spla::array1d<T, spla::device_memory>;

template <class T, class View>
bench::measurement compare(const bench::matrix_name& name, const bench::problem<T>& problem,
                           const std::string& format, const View& A,
                           std::initializer_list<cusparseSpMVAlg_t> algorithms) {
  const device_array<T> x = problem.x;
  device_array<T> y(A.num_rows);
  const auto time = [&](const std::string& who, const auto& call) {
    y = problem.poison();
    call();
    problem.verify(who + " on " + name.name + " in " + format, y);
    std::vector<double> samples(11);
    const int repeats = A.num_entries < 1'000'000 ? 200 : 4;
    for (double& sample : samples) sample = bench::device_microseconds(repeats, call);
    return bench::median(samples);
  };

  const double own = time("spla", [&] { spla::multiply(A, x, y); });
  double rival = std::numeric_limits<double>::infinity();
  for (const cusparseSpMVAlg_t algorithm : algorithms) {
    const bench::cusparse_product<T> product(spla::cusparse::make_descriptor(A), x, y, algorithm);
    rival = std::min(rival, time("cuSPARSE", product));
  }
  return {name, A.num_entries, format, 8 * sizeof(typename spla::norm_type<T>::type), own, rival};
}

template <class T>
void measure(const bench::matrix_name& name, const bench::problem<T>& problem,
             bench::results& results) {
  const spla::csr_matrix<int, T, spla::device_memory> csr = problem.matrix;
  results.push_back(compare(name, problem, "csr", spla::make_csr_matrix_view(csr),
                            {CUSPARSE_SPMV_CSR_ALG1, CUSPARSE_SPMV_CSR_ALG2}));
  const spla::coo_matrix<int, T, spla::device_memory> coo = csr;
  results.push_back(compare(name, problem, "coo", spla::make_coo_matrix_view(coo),
                            {CUSPARSE_SPMV_COO_ALG1, CUSPARSE_SPMV_COO_ALG2}));
}

}  // namespace

int main(int argc, char** argv) try {
  const std::string machine =
      bench::device_and_runtime() + ", cuSPARSE " + spla::cusparse::version();
  return bench::run(argc, argv, "cuSPARSE", machine, [](auto&&... args) { measure(args...); });
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
