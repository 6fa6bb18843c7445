// A file that is replaced safely, and gzipped if its name ends in .gz.
#pragma once

#include <spla/io/detail/byte_sink.h>
#include <spla/io/detail/file_support.h>
#include <spla/io/detail/replacing_file.h>

#include <filesystem>
#include <memory>
#include <string>
#include <string_view>

namespace spla::detail::inline SPLA_ZLIB_TAG {

#if defined(SPLA_WITH_ZLIB)
class gzip_file final : public byte_sink {
 public:
  gzip_file(const std::string& call, const std::filesystem::path& path) : file_(call, path) {
    // zlib closes the descriptor that it is given.
    const int copy = ::fcntl(file_.descriptor(), F_DUPFD_CLOEXEC, 0);
    if (copy < 0) fail_with_errno(call, "open for writing");
    packer_.reset(gzdopen(copy, "wb"));
    if (packer_) return;
    ::close(copy);
    fail<io_exception>(call, "zlib is out of memory");
  }

  void write(std::string_view bytes) override {
    while (!bytes.empty()) {
      const std::string_view part = bytes.substr(0, largest_gzip_call);
      if (gzwrite(packer_.get(), part.data(), static_cast<unsigned>(part.size())) <= 0) {
        fail_with_errno(file_.call(), "write");
      }
      bytes.remove_prefix(part.size());
    }
  }

  void finish() override {
    if (gzclose(packer_.release()) != Z_OK) fail_with_errno(file_.call(), "write");
    file_.finish();
  }

 private:
  replacing_file file_;
  std::unique_ptr<gzFile_s, close_gzip> packer_;
};
#endif

// `call` already names the path.
inline std::unique_ptr<byte_sink> open_file_sink(const std::string& call,
                                                 const std::filesystem::path& path) {
  if (!has_gzip_name(path)) return std::make_unique<replacing_file>(call, path);
#if defined(SPLA_WITH_ZLIB)
  return std::make_unique<gzip_file>(call, path);
#else
  fail_without_zlib(call);
#endif
}

}  // namespace spla::detail::inline SPLA_ZLIB_TAG
