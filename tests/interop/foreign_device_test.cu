// Views of what only CUDA's headers offer: its mdspan, and cuSPARSE's descriptors.
#include <spla/array2d.h>
#include <spla/cusparse.h>
#include <spla/interop/mdspan.h>

#include <cuda/std/mdspan>

#include "reference.h"

namespace test::foreign_device {
namespace {

using refusal = spla::invalid_input_exception;
using doubles = std::vector<double>;

template <class Space, class Order = spla::row_major>
using dense = spla::array2d_view<spla::array_view<const double, Space>, Order>;

TEST_CASE_TEMPLATE("an mdspan is viewed in place, if its strides and memory suit", Space,
                   spla::host_memory, spla::device_memory) {
  using spla::interop::view_of_mdspan;
  using other = std::conditional_t<std::same_as<Space, space>, spla::host_memory, space>;
  using extents = cuda::std::dextents<int, 2>;
  spla::array1d<double, Space> elements = doubles{0, 1, 2, 3, 4, 5};
  const cuda::std::mdspan<double, extents> right(elements.raw_data(), 2, 3);
  const cuda::std::mdspan<double, extents, cuda::std::layout_left> left(elements.raw_data(), 2, 3);
  CHECK(to_std(view_of_mdspan<dense<Space>>(right).row(1)) == doubles{3, 4, 5});
  CHECK(to_std(view_of_mdspan<dense<Space, spla::column_major>>(left).row(1)) == doubles{1, 3, 5});
  const cuda::std::mdspan line(elements.raw_data() + 1, 2);
  CHECK(to_std(view_of_mdspan<spla::array_view<double, Space>>(line)) == doubles{1, 2});
  check_throws<refusal>([&] { view_of_mdspan<dense<Space>>(left); }, {"stride"});
  check_throws<refusal>([&] { view_of_mdspan<dense<other>>(right); }, {"the view is for"});
}

TEST_CASE("cuSPARSE's descriptors give back the views that they were made of") {
  using spla::cusparse::make_descriptor;
  using spla::cusparse::view_of_descriptor;
  auto A = sample<double>().csr();
  auto triplets = sample<double>().coo();
  array<double> x = doubles{1, 2, 3};
  spla::array2d<double, space, spla::column_major> X(3, 2, 1.0);
  const auto matrix = make_descriptor(A);
  const auto vector = make_descriptor(x);
  const auto block = make_descriptor(X);

  array<double> y(4);
  spla::multiply(view_of_descriptor<decltype(A)::const_view>(matrix.get()),
                 view_of_descriptor<array<double>::const_view>(vector.get()), y);
  CHECK(to_std(y) == sample<double>().times(doubles{1, 2, 3}));
  const auto listed =
      view_of_descriptor<decltype(triplets)::const_view>(make_descriptor(triplets).get());
  CHECK(listed.row_indices.raw_data() == triplets.row_indices.raw_data());
  const auto columns = view_of_descriptor<dense<space, spla::column_major>>(block.get());
  CHECK(columns.values.raw_data() == X.values.raw_data());
  CHECK(columns.num_cols == 2);

  const auto refused = [&]<class Wanted>(const Wanted& /*kind*/, std::string_view word) {
    check_throws<refusal>([&] { view_of_descriptor<typename Wanted::const_view>(matrix.get()); },
                          {word});
  };
  refused(triplets, "not COO");
  refused(spla::csr_matrix<int, float, space>(), "cudaDataType");
  refused(spla::csr_matrix<std::int64_t, double, space>(), "64 bits");
  check_throws<refusal>([&] { view_of_descriptor<dense<space>>(block.get()); }, {"stride"});
}

}  // namespace
}  // namespace test::foreign_device
