// A planned spla::multiply against the faster of cuSPARSE's two CSR algorithms with preprocessing.
// The details of each row are:
//   sliced_ell_us   cuSPARSE on sliced ELL; 0 where padding would more than quadruple the matrix
//   unplanned_us    spla::multiply on the CSR matrix
//   float_copy_us   the plan with its values in float; 0 if they are out of its range
//   floor_share     the time to read the values and x and write y once, over the plan's time
//   build, update   in cuSPARSE products; first_build starts with an empty memory pool
//   pays_after      the products after which the plan has beaten both rivals on the CSR matrix
//   bytes           over those of the CSR matrix
#include <spla/cusparse.h>
#include <spla/plan.h>

#include <iostream>

#include "cusparse_product.h"
#include "device_timer.h"
#include "harness.h"

namespace {

template <class T>
using device_array = spla::array1d<T, spla::device_memory>;

template <class Call>
double median_microseconds(int repeats, const Call& call) {
  std::vector<double> samples(7);
  for (double& sample : samples) sample = bench::device_microseconds(repeats, call);
  return bench::median(samples);
}

__global__ void read_all(const double2* data, std::size_t count, double* never_written) {
  double sum = 0;
  SPLA_UNROLL(4)
  for (auto i = spla::detail::grid_thread(); i < count; i += spla::detail::grid_threads()) {
    const double2 pair = spla::detail::load<spla::detail::reuse::once>(data + i);
    sum += pair.x + pair.y;
  }
  if (sum < 0) *never_written = sum;
}

double measure_bytes_per_microsecond() {
  device_array<double> data = spla::random_array<double>(std::size_t{1} << 28U);
  const auto read = [&] {
    read_all<<<4096, 512>>>(reinterpret_cast<const double2*>(data.raw_data()), data.size() / 2,
                            data.raw_data());
  };
  return static_cast<double>(data.size() * sizeof(double)) / median_microseconds(2, read);
}

// Slices of 32 rows, each padded to its longest.
template <class T>
class sliced_ell {
 public:
  explicit sliced_ell(const spla::csr_matrix<int, T, spla::host_memory>& A) {
    const auto length = [&](std::size_t row) {
      return A.row_offsets[row + 1] - A.row_offsets[row];
    };
    std::vector<std::int64_t> starts(spla::detail::ceil_div(A.num_rows, height) + 1);
    for (std::size_t row = 0; row < A.num_rows; ++row) {
      starts[row / height] =
          std::max<std::int64_t>(starts[row / height], std::int64_t{height} * length(row));
    }
    std::exclusive_scan(starts.begin(), starts.end(), starts.begin(), std::int64_t{});
    const auto slots = static_cast<std::size_t>(starts.back());
    if (slots > std::min<std::size_t>(4 * A.num_entries, INT32_MAX)) return;
    spla::array1d<int, spla::host_memory> columns(slots, -1);
    spla::array1d<T, spla::host_memory> values(slots, T());
#pragma omp parallel for schedule(dynamic, 4096)
    for (std::size_t row = 0; row < A.num_rows; ++row) {
      for (int k = 0; k < length(row); ++k) {
        const std::size_t slot = starts[row / height] + k * height + row % height;
        columns[slot] = A.column_indices[A.row_offsets[row] + k];
        values[slot] = A.values[A.row_offsets[row] + k];
      }
    }
    starts_ = starts;
    columns_ = columns;
    values_ = values;
    cusparseConstSpMatDescr_t raw = nullptr;
    const auto wide = [](std::size_t size) { return static_cast<std::int64_t>(size); };
    spla::detail::check(cusparseCreateConstSlicedEll(
                            &raw, wide(A.num_rows), wide(A.num_cols), wide(A.num_entries),
                            wide(slots), wide(height), starts_.raw_data(), columns_.raw_data(),
                            values_.raw_data(), CUSPARSE_INDEX_32I, CUSPARSE_INDEX_32I,
                            CUSPARSE_INDEX_BASE_ZERO, spla::detail::vendor_type<T>()),
                        "sliced ELL descriptor");
    descriptor.reset(raw);
  }

  spla::cusparse::descriptor<cusparseConstSpMatDescr_t>
      descriptor;  // null if it would be too large

 private:
  static constexpr std::size_t height = 32;

  device_array<int> starts_;
  device_array<int> columns_;
  device_array<T> values_;
};

template <class T>
class comparison {
  using plan_type = spla::spmv_plan<int, T, spla::device_memory>;
  using real = typename spla::norm_type<T>::type;

 public:
  comparison(bench::matrix_name name, const bench::problem<T>& problem)
      : name_(std::move(name)),
        problem_(&problem),
        A_(problem.matrix),
        x_(problem.x),
        y_(A_.num_rows) {}

  bench::measurement measure(double bytes_per_microsecond) {
    const double csr = std::min(time_csr(CUSPARSE_SPMV_CSR_ALG1), time_csr(CUSPARSE_SPMV_CSR_ALG2));
    const double unplanned = time("spla", [&] { spla::multiply(A_, x_, y_); });

    const spla::context ctx{spla::context_options{}};
    plan_type plan = build(spla::default_context());  // loads the kernels
    std::vector<double> builds(4);
    for (double& microseconds : builds) {
      plan = {};
      microseconds = bench::waiting_microseconds([&] { plan = build(ctx); });
    }
    const double warm_build = bench::median({builds.begin() + 1, builds.end()});
    const double own = time("the plan", [&] { spla::multiply(ctx, plan, x_, y_); });
    const double update = time_update(ctx, plan);
    std::cout << name_.name << ": " << plan.describe();

    const auto floor_bytes =
        static_cast<double>((A_.num_entries + A_.num_rows + A_.num_cols) * sizeof(T));
    const auto csr_bytes =
        static_cast<double>(A_.num_entries * (sizeof(T) + sizeof(int)) + A_.num_rows * sizeof(int));
    const double gain = std::max(std::min(csr, unplanned) - own, 0.0);
    return {name_,
            A_.num_entries,
            "plan",
            8 * sizeof(real),
            own,
            csr,
            {{"sliced_ell_us", time_sliced_ell()},
             {"unplanned_us", unplanned},
             {"float_copy_us", time_float_copy()},
             {"floor_share", floor_bytes / bytes_per_microsecond / own},
             {"build", warm_build / csr},
             {"first_build", builds.front() / csr},
             {"update", update / csr},
             {"pays_after", std::ceil(warm_build / gain)},
             {"bytes", static_cast<double>(plan.describe().bytes) / csr_bytes}}};
  }

 private:
  [[nodiscard]] plan_type build(const spla::context& ctx) const { return plan_type(ctx, A_); }

  template <class Call>
  double time(const std::string& who, const Call& call, double more_error = 0) {
    y_ = problem_->poison();
    call();
    problem_->verify(who + " on " + name_.name, y_, more_error);
    return median_microseconds(A_.num_entries < 1'000'000 ? 200 : 4, call);
  }

  double time_csr(cusparseSpMVAlg_t algorithm) {
    const bench::cusparse_product<T> product(spla::cusparse::make_descriptor(std::as_const(A_)), x_,
                                             y_, algorithm);
    product.preprocess();
    return time("cuSPARSE", product);
  }

  double time_sliced_ell() {
    sliced_ell<T> matrix(problem_->matrix);
    if (!matrix.descriptor) return 0;
    return time("sliced ELL", bench::cusparse_product<T>(std::move(matrix.descriptor), x_, y_,
                                                         CUSPARSE_SPMV_SELL_ALG1));
  }

  double time_float_copy() try {
    const plan_type plan(A_, {.storage = spla::plan_storage::float_copy});
    return time("the float copy", [&] { spla::multiply(plan, x_, y_); }, FLT_EPSILON);
  } catch (const spla::format_conversion_exception&) {
    return 0;
  }

  // The plan gets zeros first, so that an update that did nothing would fail the check.
  double time_update(const spla::context& ctx, plan_type& plan) {
    const device_array<T> zeros(A_.num_entries);
    plan.update_values(ctx, spla::make_csr_matrix_view(A_.num_rows, A_.num_cols, A_.num_entries,
                                                       std::as_const(A_.row_offsets),
                                                       std::as_const(A_.column_indices), zeros));
    const double microseconds = median_microseconds(1, [&] { plan.update_values(ctx, A_); });
    time("the updated plan", [&] { spla::multiply(ctx, plan, x_, y_); });
    return microseconds;
  }

  bench::matrix_name name_;
  const bench::problem<T>* problem_;
  spla::csr_matrix<int, T, spla::device_memory> A_;
  device_array<T> x_;
  device_array<T> y_;
};

}  // namespace

int main(int argc, char** argv) try {
  const double rate = measure_bytes_per_microsecond();
  const std::string machine = bench::device_and_runtime() + ", cuSPARSE " +
                              spla::cusparse::version() + ", reading " +
                              std::to_string(std::lround(rate / 1000)) + " GB/s";
  return bench::run(
      argc, argv, "cuSPARSE", machine,
      [&](const bench::matrix_name& name, const auto& problem, bench::results& results) {
        results.push_back(comparison(name, problem).measure(rate));
      });
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
