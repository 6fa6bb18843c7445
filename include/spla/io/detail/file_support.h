// What reading and writing files share: zlib if the build has it, and the text of their errors.
#pragma once

#include <spla/core/exception.h>

#include <cerrno>
#include <filesystem>
#include <string>
#include <string_view>
#include <system_error>

// The linker keeps one body per symbol, so whatever depends on zlib, and each of its callers, lives
// in this inline namespace.
#if defined(SPLA_WITH_ZLIB)
#include <zlib.h>
#define SPLA_ZLIB_TAG with_zlib
#else
#define SPLA_ZLIB_TAG without_zlib
#endif

namespace spla::detail {

inline std::string call_on_file(std::string_view call, const std::filesystem::path& path) {
  return join(call, ": ", path.string());
}

[[noreturn]] inline void fail_with_errno(std::string_view call, std::string_view action) {
  const int code = errno;
  fail<io_exception>(call, "cannot ", action, ": ", std::generic_category().message(code));
}

inline bool has_gzip_name(const std::filesystem::path& path) {
  return path.extension() == ".gz" || path.extension() == ".GZ";
}

[[noreturn]] inline void fail_without_zlib(std::string_view call) {
  fail<io_exception>(call, "a .gz file needs zlib: define SPLA_WITH_ZLIB and link with -lz");
}

#if defined(SPLA_WITH_ZLIB)
struct close_gzip {
  void operator()(gzFile file) const noexcept { gzclose(file); }
};

// zlib counts bytes in an int.
inline constexpr std::size_t largest_gzip_call = std::size_t{1} << 30U;
#endif

}  // namespace spla::detail
