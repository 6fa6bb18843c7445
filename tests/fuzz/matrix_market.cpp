#include <spla/io/matrix_market.h>

#include "harness.h"

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  fuzz::check_formats<std::complex<double>, float>(
      std::string(data, size),
      [](auto& matrix, std::istream& in) { spla::io::read_matrix_market_stream(matrix, in); },
      [](auto& matrix, std::ostream& out) { spla::io::write_matrix_market_stream(matrix, out); });
  return 0;
}
