// spla::multiply on views against cuSPARSE without preprocessing. cuSPARSE gets the faster of its
// two algorithms, with descriptors and workspace made beforehand. The format csc is a transposed
// view of CSR, and `csr_products` is a time over that of spla's product with CSR.
#include <spla/coo_matrix.h>
#include <spla/cusparse.h>

#include <iostream>
#include <span>

#include "cusparse_product.h"
#include "device_timer.h"
#include "harness.h"

namespace {

template <class T>
using device_array = spla::array1d<T, spla::device_memory>;

template <class View>
auto descriptor_of(const View& A) {
  if constexpr (requires { A.base; }) {
    cusparseConstSpMatDescr_t raw = nullptr;
    const auto wide = [](std::size_t size) { return static_cast<std::int64_t>(size); };
    spla::detail::check(
        cusparseCreateConstCsc(&raw, wide(A.num_rows), wide(A.num_cols), wide(A.num_entries),
                               A.base.row_offsets.raw_data(), A.base.column_indices.raw_data(),
                               A.base.values.raw_data(), CUSPARSE_INDEX_32I, CUSPARSE_INDEX_32I,
                               CUSPARSE_INDEX_BASE_ZERO,
                               spla::detail::vendor_type<typename View::value_type>()),
        "CSC descriptor");
    return spla::cusparse::descriptor<cusparseConstSpMatDescr_t>(raw);
  } else {
    return spla::cusparse::make_descriptor(A);
  }
}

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
    const bench::cusparse_product<T> product(descriptor_of(A), x, y, algorithm);
    rival = std::min(rival, time("cuSPARSE", product));
  }
  return {name, A.num_entries, format, 8 * sizeof(typename spla::norm_type<T>::type), own, rival};
}

template <class T>
void measure(const bench::matrix_name& name, const bench::problem<T>& problem,
             bench::results& results) {
  if (name.is_symmetric) return;  // values make no difference to a view
  const spla::csr_matrix<int, T, spla::device_memory> csr = problem.matrix;
  results.push_back(compare(name, problem, "csr", spla::make_csr_matrix_view(csr),
                            {CUSPARSE_SPMV_CSR_ALG1, CUSPARSE_SPMV_CSR_ALG2}));
  const spla::coo_matrix<int, T, spla::device_memory> coo = csr;
  results.push_back(compare(name, problem, "coo", spla::make_coo_matrix_view(coo),
                            {CUSPARSE_SPMV_COO_ALG1, CUSPARSE_SPMV_COO_ALG2}));
  spla::csr_matrix<int, T, spla::device_memory> columns;
  spla::transpose(csr, columns);
  results.push_back(
      compare(name, problem, "csc", spla::transposed(columns), {CUSPARSE_SPMV_CSR_ALG1}));
  const std::span added = std::span(results).last(3);
  for (bench::measurement& each : added)
    each.details = {{"csr_products", each.own_microseconds / added.front().own_microseconds}};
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
