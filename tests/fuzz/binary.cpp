#include <spla/io/binary.h>

#include "harness.h"

namespace {

// Replaces the four bytes at `last` by the checksum of those from `first` up to there.
void seal(std::string& bytes, std::size_t first, std::size_t last) {
  std::string sum;
  spla::detail::binary::append_integer(
      sum, spla::detail::checksum_of(bytes.substr(first, last - first)), 4);
  bytes.replace(last, 4, sum);
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  std::string bytes(data, size);
  // Few mutations would get past the checksums. Those of the other lengths try them as they are.
  if (size >= 52 && size % 16 == 4) {
    seal(bytes, 0, 44);
    seal(bytes, 48, size - 4);
  }
  fuzz::check_formats<std::complex<double>, float>(
      bytes, [](auto& matrix, std::istream& in) { spla::io::read_binary_stream(matrix, in); },
      [](auto& matrix, std::ostream& out) { spla::io::write_binary_stream(matrix, out); });
  return 0;
}
