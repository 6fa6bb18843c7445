// spla::triangular_plan against cuSPARSE's SpSV, both analysed beforehand, on the lower triangles
// of the generated matrices. Every result is checked.
#include <spla/cusparse.h>
#include <spla/system.h>
#include <spla/triangular_solve.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <iostream>
#include <limits>
#include <stdexcept>
#include <string>
#include <vector>

#include "device_timer.h"
#include "workloads.h"

namespace {

using device_csr = spla::csr_matrix<int, double, spla::device_memory>;
using device_array = spla::array1d<double, spla::device_memory>;
using host_array = spla::array1d<double, spla::host_memory>;

// The diagonal outweighs the rest of its row, so that the solution stays in range.
bench::host_csr lower_triangle(const bench::host_csr& A) {
  bench::host_csr L = bench::square_matrix(A.num_rows, [&](int row, bench::column_list& columns) {
    for (int k = A.row_offsets[row]; k < A.row_offsets[row + 1]; ++k) {
      if (A.column_indices[k] < row) columns.push_back(A.column_indices[k]);
    }
    columns.push_back(row);
  });
  for (std::size_t row = 0; row < L.num_rows; ++row) {
    L.values[L.row_offsets[row + 1] - 1] += 1 + 0.5 * (L.row_offsets[row + 1] - L.row_offsets[row]);
  }
  return L;
}

// Substitution leaves each row's residual within rounding of the row's terms.
void verify(const std::string& who, const bench::host_csr& L, const host_array& x,
            const host_array& b) {
  const std::size_t wrong = spla::detail::find_first(
      spla::default_context(), spla::host_memory{}, L.num_rows, [&](std::size_t row) {
        double residual = b[row];
        double size = std::abs(residual);
        for (int k = L.row_offsets[row]; k < L.row_offsets[row + 1]; ++k) {
          residual -= L.values[k] * x[L.column_indices[k]];
          size += std::abs(L.values[k] * x[L.column_indices[k]]);
        }
        return !(std::abs(residual) <= 1e-12 * size);
      });
  if (wrong == L.num_rows) return;
  throw std::runtime_error(who + " gave a wrong result in row " + std::to_string(wrong));
}

class cusparse_solve {
 public:
  cusparse_solve(device_csr& L, device_array& x, const device_array& b)
      : matrix_(spla::cusparse::make_descriptor(L)),
        x_(spla::cusparse::make_descriptor(x)),
        b_(spla::cusparse::make_descriptor(b)) {
    cusparseFillMode_t lower = CUSPARSE_FILL_MODE_LOWER;
    spla::detail::check(
        cusparseSpMatSetAttribute(matrix_.get(), CUSPARSE_SPMAT_FILL_MODE, &lower, sizeof(lower)),
        "SpSV");
    spla::detail::check(cusparseSpSV_createDescr(&analysis_), "SpSV");
    call(cusparseSpSV_bufferSize, &bytes_);
    workspace_.resize(bytes_);
  }
  cusparse_solve(const cusparse_solve&) = delete;
  cusparse_solve& operator=(const cusparse_solve&) = delete;
  ~cusparse_solve() { cusparseSpSV_destroyDescr(analysis_); }

  void analyse() { call(cusparseSpSV_analysis, workspace_.raw_data()); }
  void operator()() const { call(cusparseSpSV_solve); }

 private:
  template <class Routine, class... Last>
  void call(Routine routine, Last*... last) const {
    const double one = 1;
    spla::detail::check(
        routine(spla::cusparse::handle(), CUSPARSE_OPERATION_NON_TRANSPOSE, &one, matrix_.get(),
                b_.get(), x_.get(), CUDA_R_64F, CUSPARSE_SPSV_ALG_DEFAULT, analysis_, last...),
        "SpSV");
  }

  spla::cusparse::descriptor<cusparseSpMatDescr_t> matrix_;
  spla::cusparse::descriptor<cusparseDnVecDescr_t> x_;
  spla::cusparse::descriptor<cusparseConstDnVecDescr_t> b_;
  cusparseSpSVDescr_t analysis_ = nullptr;
  std::size_t bytes_ = 0;
  spla::array1d<char, spla::device_memory> workspace_;
};

void measure(const std::string& name, const bench::host_csr& matrix) {
  const bench::host_csr host_L = lower_triangle(matrix);
  const host_array host_b = spla::random_array<double>(host_L.num_rows);
  device_csr L = host_L;
  const device_array b = host_b;
  device_array x(b.size());
  const auto milliseconds = [&](const std::string& who, const auto& call) {
    x = spla::constant_array<double>(x.size(), std::numeric_limits<double>::quiet_NaN());
    const bool is_slow = bench::waiting_microseconds(call) > 20'000;
    verify(who + " on " + name, host_L, x, host_b);
    std::vector<double> samples(is_slow ? 3 : 9);
    for (double& sample : samples) sample = bench::device_microseconds(1, call);
    std::ranges::sort(samples);
    return samples[samples.size() / 2] / 1000;
  };

  spla::triangular_plan plan(L, spla::triangle::lower);  // the first fills the memory pool
  plan = {};
  const double planning = bench::waiting_microseconds([&] { plan = {L, spla::triangle::lower}; });
  const double update = bench::waiting_microseconds([&] { plan.update_values(L); });
  const double own = milliseconds("spla", [&] { plan.solve(x, b); });

  cusparse_solve rival_solve(L, x, b);
  const double analysis = bench::waiting_microseconds([&] { rival_solve.analyse(); });
  const double rival = milliseconds("cuSPARSE", rival_solve);
  std::printf("%-13s %9zu %9zu %8.3f %8.3f %6.2fx %8.1f %8.1f %7.1f %7.1f\n", name.c_str(),
              L.num_rows, L.num_entries, own, rival, rival / own, planning / 1000, analysis / 1000,
              update / 1000, static_cast<double>(plan.bytes()) / 1e6);
}

// Each row needs the one before it.
bench::host_csr chain(int size) {
  return bench::square_matrix(
      size, [](int row, bench::column_list& columns) { columns.push_back(std::max(row - 1, 0)); });
}

}  // namespace

int main() try {
  const auto devices = spla::devices();
  std::cout << (devices.empty() ? "No GPU" : devices.front().name) << ", CUDA "
            << spla::runtime_version() << ", cuSPARSE " << spla::cusparse::version()
            << ", double, times in ms\n";
  std::printf("%-13s %9s %9s %8s %8s %7s %8s %8s %7s %7s\n", "matrix", "rows", "entries", "spla",
              "cuSPARSE", "", "plan", "analysis", "update", "plan MB");
  // A tenth of the size, to show how time and memory grow.
  measure("stencil7/10", bench::cube(116, 1, 1));
  measure("stencil27/10", bench::cube(70, 1, 3));
  measure("fem3/10", bench::cube(35, 3, 3));
  measure("chain/10", chain(10'000));
  measure("chain", chain(100'000));
  for (const bench::workload& each : bench::workloads) measure(each.name, each.make());
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
