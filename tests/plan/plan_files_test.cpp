// Plans of real matrices against their reference products.
#include <spla/io/matrix_market.h>
#include <spla/plan.h>

#include <cmath>

#include "data.h"
#include "plan_patterns.h"

namespace test::plan_files {
namespace {

TEST_CASE("plans of the real reference matrices give their products") {
  const auto folder = data_folder("matrices");
  for (const table_row& expected : read_table(folder / "expected.tsv")) {
    if (expected.at("field") == "complex") continue;
    CAPTURE(expected.at("file"));
    spla::csr_matrix<int, double, space> A;
    spla::io::read_matrix_market_file(A, folder / expected.at("file"));
    const spla::spmv_plan plan(A);
    std::vector<double> x(A.num_cols);
    for (std::size_t j = 0; j < x.size(); ++j) x[j] = 1 + static_cast<double>(j % 7) / 8;
    double sum = 0;
    double squares = 0;
    for (const double element : product_with(plan, x)) {
      sum += element;
      squares += element * element;
    }
    const double allowed = 1e-13 * std::stod(expected.at("sum_abs"));
    CHECK(std::abs(sum - std::stod(expected.at("sum_re"))) <= allowed);
    CHECK(std::abs(std::sqrt(squares) - std::stod(expected.at("norm2"))) <= allowed);
  }
}

}  // namespace
}  // namespace test::plan_files
