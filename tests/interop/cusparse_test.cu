#include <spla/array2d.h>
#include <spla/cusparse.h>
#include <spla/vendor.h>

#include <cstdint>
#include <limits>

#include "reference.h"
#include "streams.h"

namespace test::vendor {
namespace {

using doubles = std::vector<double>;
using refusal = spla::invalid_input_exception;
constexpr double nan = std::numeric_limits<double>::quiet_NaN();

bool has_handle(const spla::context& ctx, spla::detail::vendor library) {
  return spla::detail::device_resources::of(ctx).handle(library) != nullptr;
}

TEST_CASE("every library's statuses read as text") {
  CHECK(spla::status_text(cudaErrorMemoryAllocation).starts_with("out of memory"));
  CHECK(spla::status_text(CUSPARSE_STATUS_INVALID_VALUE).starts_with("invalid value"));
  CHECK(spla::status_text(CUBLAS_STATUS_ALLOC_FAILED).ends_with("(CUBLAS_STATUS_ALLOC_FAILED, 3)"));
  CHECK(spla::status_text(CUSOLVER_STATUS_ZERO_PIVOT).starts_with("a pivot is zero"));
  CHECK(spla::detail::cusolver_status_text(17) == "an unknown status (cuSOLVER status 17)");
  CHECK(spla::detail::cusolver_status_text(999) == "an unknown status (cuSOLVER status 999)");
  CHECK(spla::cusparse::version().starts_with(std::to_string(CUSPARSE_VER_MAJOR) + "."));
  CHECK(spla::cublas::version().starts_with(std::to_string(CUBLAS_VER_MAJOR) + "."));
  CHECK(spla::cusolver::version().starts_with(std::to_string(CUSOLVER_VER_MAJOR) + "."));
}

TEST_CASE("handles are made on first use, once, on the context's stream") {
  const lone_stream stream;
  const spla::context ctx(stream.get());
  const auto A = sample<double>().csr();
  const array<double> x(3);
  array<double> y(4);
  spla::multiply(ctx, A, x, y);
  CHECK_FALSE(has_handle(ctx, spla::detail::vendor::cusparse));
  spla::cusparse::multiply(ctx, A, x, y);
  CHECK(has_handle(ctx, spla::detail::vendor::cusparse));
  CHECK_FALSE(has_handle(ctx, spla::detail::vendor::cusolver));
  auto* const first = spla::cusolver::handle(ctx);
  CHECK(spla::cusolver::handle(ctx) == first);

  std::vector<cudaStream_t> used(3);
  cusparseGetStream(spla::cusparse::handle(ctx), &used.at(0));
  cublasGetStream(spla::cublas::handle(ctx), &used.at(1));
  cusolverDnGetStream(first, &used.at(2));
  CHECK((used == std::vector(3, stream.get())));
}

TEST_CASE("descriptors describe their views") {
  const auto A = sample<double>().csr<std::int64_t>();
  std::int64_t rows = 0;
  std::int64_t cols = 0;
  std::int64_t other = 0;
  cusparseSpMatGetSize(spla::cusparse::make_descriptor(A).get(), &rows, &cols, &other);
  CHECK((std::vector{rows, cols, other} == std::vector<std::int64_t>{4, 3, 6}));

  spla::array2d<float, space> dense(2, 5, 0, 8);
  void* values = nullptr;
  cudaDataType type{};
  cusparseOrder_t order = CUSPARSE_ORDER_ROW;
  cusparseDnMatGet(spla::cusparse::make_descriptor(dense.T()).get(), &rows, &cols, &other, &values,
                   &type, &order);
  CHECK((std::vector{rows, cols, other} == std::vector<std::int64_t>{5, 2, 8}));
  CHECK(values == dense.values.raw_data());
  CHECK(type == CUDA_R_32F);
  CHECK(order == CUSPARSE_ORDER_COL);
}

TEST_CASE("what cuSPARSE would refuse never reaches it") {
  const auto crowded = entry_list<double>{2, 2, std::vector(5, entry<double>{1, 0, 2})}.csr();
  check_throws<refusal>([&] { return spla::cusparse::make_descriptor(crowded); },
                        {"5 entries", "2 x 2"});
  array<double> y(2, nan);
  spla::cusparse::multiply(crowded, array<double>(2, 1), y);
  CHECK(to_std(y) == doubles{0, 10});

  array<double> storage(3);
  const auto odd =
      spla::device_view(reinterpret_cast<std::complex<double>*>(storage.raw_data() + 1), 1);
  check_throws<refusal>([&] { return spla::cusparse::make_descriptor(odd); },
                        {"aligned", "16 bytes"});

  y.assign(2, 3);
  spla::cusparse::multiply(1, spla::csr_matrix<int, double, space>(2, 0, 0), array<double>(), 2, y);
  CHECK(to_std(y) == doubles{6, 6});
}

TEST_CASE_TEMPLATE("the vendor product means what spla's does", T, double, std::complex<double>) {
  std::mt19937 random(1);
  std::vector<int> lengths(3000);
  for (int& length : lengths) length = below(random, 2) * below(random, 50);
  const auto list = with_row_lengths<T>(random, lengths, 60);
  const auto x = small_values<T>(random, 60);
  const auto product = list.times(x);
  const auto check = [&](const auto& A) {
    for (std::size_t shift = 0; shift < 4; ++shift) {
      const shifted y(array<T>(3000, nan), shift);
      spla::cusparse::multiply(A, array<T>(x), y.view());
      CHECK((to_std(y.view()) == product));
      spla::cusparse::multiply(3, A, array<T>(x), -2, y.view());
      CHECK((to_std(y.view()) == product));
    }
  };
  check(list.csr());
  check(list.coo());
  check(list.shuffled(random).coo());
}

TEST_CASE("the vendor product repeats bit for bit") {
  std::mt19937 random(2);
  std::vector<int> lengths(2000);
  for (int row = 0; row < 2000; ++row) lengths[row] = 40000 / (1 + row);
  const auto list = with_row_lengths<double>(random, lengths, 50000);
  const array<double> x = spla::random_array<double>(50000);
  const auto count_changes = [&](const auto& A) {
    array<double> first(2000);
    array<double> y(2000);
    spla::cusparse::multiply(A, x, first);
    int changes = 0;
    for (int run = 0; run < 100; ++run) {
      spla::cusparse::multiply(A, x, y);
      if (y != first) ++changes;
    }
    return changes;
  };
  CHECK(count_changes(list.csr()) == 0);
  CHECK(count_changes(list.coo()) == 0);
}

}  // namespace
}  // namespace test::vendor
