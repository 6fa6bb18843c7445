// spla::multiply of CSR and a dense block against cuSPARSE's SpMM. cuSPARSE gets the fastest of its
// algorithms for each case, with descriptors, workspace and preprocessing done beforehand.
#include <spla/array2d.h>
#include <spla/cusparse.h>

#include <iostream>

#include "device_timer.h"
#include "harness.h"

namespace {

using spla::detail::check;
using spla::detail::dense_block;

template <class T>
using device_array = spla::array1d<T, spla::device_memory>;

// Column j of X is x times a power of two of its own. That scales a product exactly, so one
// reference checks every element of Y.
template <class T>
__device__ T weight_of(std::size_t j) {
  return static_cast<T>(std::ldexp(1.0, static_cast<int>(j) - 16));
}

template <class T>
struct spread_vector {
  const T* x;
  dense_block<T> block;

  __device__ void operator()(std::size_t i) const {
    for (std::size_t j = 0; j < block.cols; ++j) block(i, j) = x[i] * weight_of<T>(j);
  }
};

// Widens each row's bounds to hold what every column says that A x is. NaN stays.
template <class T>
struct widen_bounds {
  dense_block<T> block;
  T* lowest;
  T* highest;

  __device__ void operator()(std::size_t i) const {
    T low = lowest[i];
    T high = highest[i];
    for (std::size_t j = 0; j < block.cols; ++j) {
      const T value = block(i, j) / weight_of<T>(j);
      if (value < low || std::isnan(value)) low = value;
      if (value > high) high = value;
    }
    lowest[i] = low;
    highest[i] = high;
  }
};

// Times one library's products, and gathers their results on the device for one check at the end.
template <class T>
class contender {
 public:
  explicit contender(std::size_t rows) : lowest_(rows, INFINITY), highest_(rows, -INFINITY) {}

  template <class Block, class Call>
  double time(const Block& Y, const Call& call) {
    check(cudaMemsetAsync(Y.values.raw_data(), 0xff, Y.num_entries * sizeof(T)), "writing NaN");
    call();
    spla::detail::for_each(
        spla::default_context(), spla::device_memory{}, Y.num_rows,
        widen_bounds<T>{spla::detail::block_of(Y), lowest_.raw_data(), highest_.raw_data()});
    std::vector<double> samples(3);
    const int repeats = Y.num_rows < 100'000 ? 20 : 1;
    for (double& sample : samples) sample = bench::device_microseconds(repeats, call);
    return bench::median(samples);
  }

  void verify(const bench::problem<T>& problem, const std::string& who) const {
    problem.verify(who, lowest_);
    problem.verify(who, highest_);
  }

 private:
  device_array<T> lowest_;
  device_array<T> highest_;
};

template <class T, class Matrix, class Block>
double time_cusparse(contender<T>& rival, const Matrix& A, const Block& X, const Block& Y) {
  constexpr auto as_is = CUSPARSE_OPERATION_NON_TRANSPOSE;
  const T one = 1;
  const T zero = 0;
  double best = std::numeric_limits<double>::infinity();
  for (const auto algorithm : {CUSPARSE_SPMM_ALG_DEFAULT, CUSPARSE_SPMM_CSR_ALG1,
                               CUSPARSE_SPMM_CSR_ALG2, CUSPARSE_SPMM_CSR_ALG3}) {
    const auto matrix = spla::cusparse::make_descriptor(A);
    const auto input = spla::cusparse::make_descriptor(X);
    const auto output = spla::cusparse::make_descriptor(Y);
    const auto call = [&](auto routine, auto* last) {
      check(routine(spla::cusparse::handle(), as_is, as_is, &one, matrix.get(), input.get(), &zero,
                    output.get(), spla::detail::vendor_type<T>(), algorithm, last),
            "SpMM");
    };
    std::size_t bytes = 0;
    call(cusparseSpMM_bufferSize, &bytes);
    device_array<char> workspace(bytes);
    call(cusparseSpMM_preprocess, workspace.raw_data());
    best = std::min(best, rival.time(Y, [&] { call(cusparseSpMM, workspace.raw_data()); }));
  }
  return best;
}

template <class T>
void measure(const bench::matrix_name& name, const bench::problem<T>& problem,
             bench::results& results) {
  constexpr std::size_t most_columns = 64;
  const spla::csr_matrix<int, T, spla::device_memory> A = problem.matrix;
  const device_array<T> x = problem.x;
  device_array<T> inputs(A.num_cols * most_columns);
  device_array<T> outputs(A.num_rows * most_columns);
  contender<T> own(A.num_rows);
  contender<T> rival(A.num_rows);
  const auto compare = [&](std::size_t columns, auto order, const std::string& layout) {
    const auto block = [&](std::size_t rows, device_array<T>& storage) {
      const std::size_t pitch = spla::detail::by_rows<decltype(order)> ? columns : rows;
      return spla::make_array2d_view(rows, columns, pitch, storage, order);
    };
    const auto X = block(A.num_cols, inputs);
    const auto Y = block(A.num_rows, outputs);
    spla::detail::for_each(spla::default_context(), spla::device_memory{}, X.num_rows,
                           spread_vector<T>{x.raw_data(), spla::detail::block_of(X)});
    results.push_back({name, A.num_entries, std::to_string(columns) + layout, 8 * sizeof(T),
                       own.time(Y, [&] { spla::multiply(A, X, Y); }),
                       time_cusparse(rival, A, X, Y)});
  };
  for (const std::size_t columns : {std::size_t{4}, std::size_t{16}, most_columns}) {
    compare(columns, spla::row_major{}, " by rows");
    compare(columns, spla::column_major{}, " by columns");
  }
  own.verify(problem, "spla on " + name.name);
  rival.verify(problem, "cuSPARSE on " + name.name);
}

template <class T>
void measure(const bench::matrix_name& name, const bench::problem<std::complex<T>>& /*problem*/,
             bench::results& /*results*/) {
  throw std::runtime_error(name.name + " is complex, and this benchmark takes real matrices");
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
