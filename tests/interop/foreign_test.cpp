// Views of DLPack tensors.
#include <dlpack/dlpack.h>
#include <spla/array2d.h>
#include <spla/interop/dlpack.h>

#include <array>
#include <concepts>
#include <cstdint>

#include "support.h"

namespace test::foreign {
namespace {

using spla::interop::view_of_dlpack;
using refusal = spla::invalid_input_exception;
using doubles = std::vector<double>;
using vector = spla::array_view<double, space>;
using by_rows = spla::array2d_view<vector, spla::row_major>;
using by_columns = spla::array2d_view<vector, spla::column_major>;

constexpr bool on_host = std::same_as<space, spla::host_memory>;

// Eight elements, as a tensor that starts at the second.
struct sample_tensor {
  array<double> elements = doubles{0, 1, 2, 3, 4, 5, 6, 7};
  std::array<std::int64_t, 2> shape{3, 2};
  std::array<std::int64_t, 2> strides{2, 1};
  DLTensor tensor{elements.raw_data(),
                  {on_host ? kDLCPU : kDLCUDA, 0},
                  2,
                  {kDLFloat, 64, 1},
                  shape.data(),
                  strides.data(),
                  sizeof(double)};
};

TEST_CASE_FIXTURE(sample_tensor, "a DLPack tensor is viewed in place, with its strides") {
  CHECK(to_std(view_of_dlpack<by_rows>(tensor).column(1)) == doubles{2, 4, 6});
  strides = {1, 4};
  CHECK(to_std(view_of_dlpack<by_columns>(tensor).column(1)) == doubles{5, 6, 7});
  tensor.strides = nullptr;
  const DLManagedTensor managed{tensor, nullptr, nullptr};
  CHECK(to_std(view_of_dlpack<by_rows>(managed).row(2)) == doubles{5, 6});
  tensor.ndim = 1;
  CHECK(view_of_dlpack<vector>(tensor).raw_data() == elements.raw_data() + 1);
  tensor.strides = strides.data();
  strides[0] = 3;
  CHECK(to_std(view_of_dlpack<spla::strided_view<double, space>>(tensor)) == doubles{1, 4, 7});
}

TEST_CASE_FIXTURE(sample_tensor, "a DLPack tensor that does not suit the view is refused") {
  const auto refused = [&](std::initializer_list<std::string_view> words) {
    check_throws<refusal>([&] { view_of_dlpack<by_rows>(tensor); }, words);
  };
  SUBCASE("type") {
    tensor.dtype = {kDLInt, 64, 1};
    refused({"int64", "float64"});
  }
  SUBCASE("dimensions") {
    tensor.ndim = 1;
    refused({"1 dimensions"});
  }
  SUBCASE("strides") {
    for (const auto& given : {std::array<std::int64_t, 2>{1, 3}, {-2, 1}, {0, 1}}) {
      strides = given;
      refused({"stride"});
    }
  }
  SUBCASE("memory space") {
    tensor.device.device_type = on_host ? kDLCUDA : kDLCPU;
    refused({"the view is for"});
  }
}

TEST_CASE_FIXTURE(sample_tensor, "a read-only DLPack tensor gives only a const view") {
  // As DLPack 1.0 has it; older headers lack the type.
  struct versioned_tensor {
    struct {
      std::uint32_t major;
    } version;
    std::uint64_t flags;
    DLTensor dl_tensor;
  };
  const versioned_tensor read_only{{1}, 1, tensor};
  CHECK(view_of_dlpack<by_rows::const_view>(read_only).num_rows == 3);
  check_throws<refusal>([&] { view_of_dlpack<by_rows>(read_only); }, {"read-only"});
  check_throws<refusal>([&] { view_of_dlpack<by_rows>(versioned_tensor{{2}, 0, tensor}); },
                        {"version"});
}

}  // namespace
}  // namespace test::foreign
