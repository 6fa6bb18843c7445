// Where a reader's bytes come from, a stream or a file that may be gzipped, and how errors name it.
#pragma once

#include <spla/core/checked_size.h>
#include <spla/core/exception.h>
#include <spla/io/detail/file_support.h>

#include <cstddef>
#include <cstdio>
#include <filesystem>
#include <istream>
#include <memory>
#include <string>
#include <string_view>
#include <utility>

namespace spla::detail {

class byte_source {
 public:
  explicit byte_source(std::string call) : call_(std::move(call)) {}
  byte_source(const byte_source&) = delete;
  byte_source& operator=(const byte_source&) = delete;
  virtual ~byte_source() = default;

  // Returns fewer than `size` bytes only at the end.
  virtual std::size_t read(char* bytes, std::size_t size) = 0;

  // The call and the path if there is one, as the first argument of `fail`.
  [[nodiscard]] const std::string& call() const { return call_; }
  [[nodiscard]] std::string call_at(std::size_t line) const { return join(call_, ": line ", line); }

 private:
  std::string call_;
};

// Goes to the stream's buffer, so that reaching the end cannot trip the stream's exception mask.
class stream_source final : public byte_source {
 public:
  stream_source(std::string_view name, std::istream& stream)
      : byte_source(std::string(name)), bytes_(stream.rdbuf()) {
    if (!stream) fail<io_exception>(call(), "the stream is not open or has already failed");
  }

  std::size_t read(char* bytes, std::size_t size) override {
    try {
      return static_cast<std::size_t>(bytes_->sgetn(bytes, static_cast<std::streamsize>(size)));
    } catch (const std::ios_base::failure& error) {
      fail<io_exception>(call(), "cannot read: ", error.what());
    }
  }

 private:
  std::streambuf* bytes_;
};

}  // namespace spla::detail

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
