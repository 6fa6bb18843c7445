// The .cpp half of the mixed program. Both halves instantiate the same host code, so a body that
// depends on the compiler would show in one of the two link orders.
#include <doctest/doctest.h>
#include <spla/multiply.h>
#include <spla/system.h>

#include <string>
#include <vector>

#include "mixed_kernels.h"

namespace {

using mixed::host_array;

// [1 2]
// [0 3]
mixed::host_matrix triangle() {
  mixed::host_matrix A(2, 2, 3);
  A.row_offsets = std::vector{0, 2, 3};
  A.column_indices = std::vector{0, 1, 1};
  A.values = std::vector{1.0, 2.0, 3.0};
  return A;
}

std::vector<double> to_std(const host_array& array) { return {array.begin(), array.end()}; }

host_array device_product() {
  return mixed::multiply_on_device(triangle(), std::vector{-1.0, 10.0, 100.0},
                                   [](mixed::device_view all) { return all.subarray(1, 2); });
}

}  // namespace

TEST_SUITE("host") {
  TEST_CASE("a host view and host owners pass between the two compilers") {
    const host_array x = std::vector{10.0, 100.0};
    host_array y(2);
    spla::multiply(triangle(), x, y);
    CHECK(to_std(y) == std::vector{210.0, 300.0});
    CHECK(to_std(mixed::multiply_on_host(triangle(), x)) == to_std(y));
  }

  TEST_CASE("one compiler frees what the other allocated") {
    const auto A = mixed::regrow(triangle());
    CHECK(A.num_rows == 5);
    CHECK(A.row_offsets.size() == 6);
    CHECK(A.values.empty());
  }

  TEST_CASE("each half keeps its own view of CUDA") {
    CHECK(mixed::runtime_version() != "none");
    CHECK((spla::runtime_version() != "none") == bool{SPLA_HAS_CUDA});
  }
}

TEST_SUITE("gpu") {
  TEST_CASE("a device view passes between the two compilers") {
    CHECK(to_std(device_product()) == std::vector{210.0, 300.0});
  }
}

// Run with CUDA_VISIBLE_DEVICES set to nothing.
TEST_SUITE("no_gpu") {
  TEST_CASE("a device call says that there is no GPU, and host calls still work") {
    std::string message;
    try {
      device_product();
    } catch (const spla::cuda_exception& error) {
      message = error.what();
    }
    CHECK_MESSAGE(message.find("no usable GPU") != std::string::npos, message);
    CHECK(spla::devices().empty());
    const host_array ones(2, 1.0);
    CHECK(to_std(mixed::multiply_on_host(triangle(), ones)) == std::vector{3.0, 3.0});
  }
}
