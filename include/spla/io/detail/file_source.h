// The bytes of a file, unpacked if it is gzipped.
#pragma once

#include <spla/core/checked_size.h>
#include <spla/io/detail/byte_source.h>
#include <spla/io/detail/file_support.h>

#include <cstddef>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <string_view>

namespace spla::detail::inline SPLA_ZLIB_TAG {

#if defined(SPLA_WITH_ZLIB)

// zlib passes a file that is not gzipped straight through.
class file_source final : public byte_source {
 public:
  file_source(std::string_view name, const std::filesystem::path& path)
      : byte_source(call_on_file(name, path)), file_(gzopen(path.c_str(), "rbe")) {
    if (!file_) fail_with_errno(call(), "open");
    gzbuffer(file_.get(), 1U << 15U);
  }

  std::size_t read(char* bytes, std::size_t size) override {
    std::size_t done = 0;
    while (done < size) {
      const auto wanted = static_cast<unsigned>(lesser(size - done, largest_gzip_call));
      const int count = gzread(file_.get(), bytes + done, wanted);
      require_no_error();
      if (count <= 0) break;
      done += static_cast<std::size_t>(count);
    }
    return done;
  }

 private:
  void require_no_error() const {
    int status = Z_OK;
    gzerror(file_.get(), &status);
    if (status == Z_ERRNO) fail_with_errno(call(), "read");
    if (status == Z_BUF_ERROR) fail<io_exception>(call(), "the gzip data is cut short");
    if (status == Z_DATA_ERROR) fail<io_exception>(call(), "the gzip data is corrupt");
    if (status != Z_OK) fail<io_exception>(call(), "cannot unpack: ", zError(status));
  }

  std::unique_ptr<gzFile_s, close_gzip> file_;
};

#else

class file_source final : public byte_source {
 public:
  file_source(std::string_view name, const std::filesystem::path& path)
      : byte_source(call_on_file(name, path)), file_(std::fopen(path.c_str(), "rbe")) {
    if (!file_) fail_with_errno(call(), "open");
    if (has_gzip_name(path)) fail_without_zlib(call());
  }

  std::size_t read(char* bytes, std::size_t size) override {
    const std::size_t count = std::fread(bytes, 1, size, file_.get());
    if (std::ferror(file_.get()) != 0) fail_with_errno(call(), "read");
    return count;
  }

 private:
  struct close_file {
    void operator()(std::FILE* file) const noexcept { static_cast<void>(std::fclose(file)); }
  };

  std::unique_ptr<std::FILE, close_file> file_;
};

#endif

}  // namespace spla::detail::inline SPLA_ZLIB_TAG
