#include <spla/array2d.h>
#include <spla/blas.h>

#include <cmath>
#include <limits>

#include "reference.h"

namespace test::blas {
namespace {

using namespace spla::blas;
using doubles = std::vector<double>;
constexpr double nan = std::numeric_limits<double>::quiet_NaN();
constexpr double infinity = std::numeric_limits<double>::infinity();

template <class T, class Element>
std::vector<T> listed(std::size_t size, const Element& element) {
  std::vector<T> result(size);
  for (std::size_t i = 0; i < size; ++i) result[i] = element(i);
  return result;
}

TEST_CASE_TEMPLATE("element-wise operations match plain loops", T, int, float,
                   std::complex<double>) {
  std::mt19937 random(1);
  for (const std::size_t n : {0, 1, 255, 256, 257, 40001}) {
    CAPTURE(n);
    const auto p = small_values<T>(random, n);
    const auto q = small_values<T>(random, n);
    const auto r = small_values<T>(random, n);
    const T a = small_value<T>(random) + T(4);
    const T b = small_value<T>(random) - T(4);
    const array<T> x = p;
    const array<T> y = q;
    const array<T> z = r;
    array<T> w(n);
    const auto holds = [&](const auto& element) { return to_std(w) == listed<T>(n, element); };

    fill(w, a);
    CHECK(holds([&](std::size_t) { return a; }));
    spla::blas::copy(y, w);
    scal(w, b);
    CHECK(holds([&](std::size_t i) { return b * q[i]; }));
    axpy(x, w, a);
    CHECK(holds([&](std::size_t i) { return a * p[i] + b * q[i]; }));
    axpby(x, z, w, b, a);
    CHECK(holds([&](std::size_t i) { return b * p[i] + a * r[i]; }));
    axpbypcz(x, y, z, w, a, b, 3);
    CHECK(holds([&](std::size_t i) { return a * p[i] + b * q[i] + T(3) * r[i]; }));
    xmy(x, y, w);
    CHECK(holds([&](std::size_t i) { return p[i] * q[i]; }));
    dtdxpy(z, x, w);
    CHECK(holds([&](std::size_t i) { return p[i] * q[i] + r[i] * r[i] * p[i]; }));
  }
}

TEST_CASE_TEMPLATE("reductions match plain loops", T, int, float, std::complex<double>) {
  std::mt19937 random(2);
  for (const std::size_t n : {1, 255, 256, 257, 40001}) {
    CAPTURE(n);
    const auto p = small_values<T>(random, n);
    const auto q = small_values<T>(random, n);
    T product{};
    T conjugated{};
    double moduli = 0;
    double squares = 0;
    std::size_t largest = 0;
    for (std::size_t i = 0; i < n; ++i) {
      product += p[i] * q[i];
      if constexpr (is_complex<T>) {
        conjugated += std::conj(p[i]) * q[i];
      } else {
        conjugated = product;
      }
      moduli += std::abs(p[i]);
      squares += std::norm(p[i]);
      if (std::norm(p[i]) > std::norm(p[largest])) largest = i;
    }
    const array<T> x = p;
    const array<T> y = q;
    CHECK(dot(x, y) == product);
    CHECK(dotc(x, y) == conjugated);
    CHECK(nrm1(x) == doctest::Approx(moduli).epsilon(1e-11));
    CHECK(asum(x) == nrm1(x));
    CHECK(nrm2(x) == doctest::Approx(std::sqrt(squares)).epsilon(1e-7));
    CHECK(nrmmax(x) == doctest::Approx(std::abs(p[largest])).epsilon(1e-15));
    CHECK(amax(x) == static_cast<std::ptrdiff_t>(largest));
  }
}

TEST_CASE("reductions of nothing") {
  const array<float> none;
  CHECK(dot(none, none) == 0);
  CHECK(nrm1(none) == 0);
  CHECK(nrm2(none) == 0);
  CHECK(nrmmax(none) == 0);
  CHECK(amax(none) == -1);
}

TEST_CASE("nrm2 neither overflows nor underflows") {
  for (int exponent = -1074; exponent <= 1020;
       exponent += exponent / 10 == 47 || exponent / 10 == -48 ? 1 : 6) {
    const double unit = std::ldexp(1, exponent);
    const double norm = nrm2(array<double>{3 * unit, 0, -4 * unit});
    CHECK(norm / unit == doctest::Approx(5).epsilon(1e-15));
  }
  CHECK(nrm2(array<double>{1e-300, 1, 1e300}) == 1e300);
  CHECK(nrm2(array<float>{0x3p120F, 0x4p120F}) == 0x5p120F);
  CHECK(nrm2(array<std::complex<double>>{{0x3p1000, 0x4p1000}}) == 0x5p1000);
}

TEST_CASE("a NaN anywhere shows in every norm") {
  for (const std::size_t at : {0, 20000, 39999}) {
    array<double> x(40000, 1);
    x[7] = infinity;
    CHECK(nrm2(x) == infinity);
    x[at] = nan;
    CHECK(std::isnan(nrm2(x)));
    CHECK(std::isnan(nrm1(x)));
    CHECK(std::isnan(nrmmax(x)));
    CHECK(amax(x) == static_cast<std::ptrdiff_t>(at));
  }
}

TEST_CASE("operands may be strided, generated and of mixed types") {
  spla::array2d<double, space> A{{1, 10}, {2, 20}, {3, 30}};
  axpy(A.column(0), A.column(1), 2);
  CHECK(to_std(A.column(1)) == doubles{12, 24, 36});
  CHECK(dot(A.column(0), spla::counting_array<int>(3, 1)) == 14);
  array<double> y(1, 1);
  axpy(array<float>(1, 1), y, 0x1p-40);
  CHECK(to_std(y) == doubles{1 + 0x1p-40});
  scal(y, A(1, 0));
  CHECK(to_std(y) == doubles{2 + 0x1p-39});
}

TEST_CASE("wrong sizes and partial overlap are refused") {
  using refusal = spla::invalid_input_exception;
  array<float> x{1, 2, 3};
  array<float> y(2);
  check_throws<refusal>([&] { axpy(x, y, 1); }, {"axpy", "x has 3", "y has 2"});
  check_throws<refusal>([&] { dot(x, y); }, {"dot", "x has 3", "y has 2"});
  check_throws<refusal>([&] { spla::blas::copy(x, y); }, {"copy", "x has 3", "y has 2"});
  check_throws<refusal>([&] { axpy(x.subarray(0, 2), x.subarray(1, 2), 1); }, {"shares memory"});
  xmy(x, x, x);
  CHECK(to_std(x) == std::vector<float>{1, 4, 9});
}

}  // namespace
}  // namespace test::blas
