#include <spla/io/dimacs.h>

#include "harness.h"

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  const auto read = [](auto& matrix, std::istream& in) {
    const auto [source, sink] = spla::io::read_dimacs_stream(matrix, in);
    fuzz::require(std::max(source, sink) < matrix.num_rows, "a terminal is not a node");
  };
  fuzz::check_formats<double, float>(
      std::string(data, size), read,
      [](auto& matrix, std::ostream& out) { spla::io::write_dimacs_stream(matrix, {0, 0}, out); });
  return 0;
}
