// Reads or writes some of a file's bytes, so that several processes can each take a part.
#pragma once

#include <fcntl.h>
#include <spla/io/detail/byte_sink.h>
#include <spla/io/detail/byte_source.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <utility>

namespace spla::detail {

// A regular file, as it is on the disk.
class range_source final : public byte_source {
 public:
  range_source(std::string_view name, const std::filesystem::path& path)
      : byte_source(call_on_file(name, path)),
        descriptor_(::open(path.c_str(), O_RDONLY | O_CLOEXEC)) {
    if (descriptor_ < 0) fail_with_errno(call(), "open");
    ::fstat(descriptor_, &status_);
  }
  ~range_source() override { ::close(descriptor_); }

  [[nodiscard]] const struct stat& status() const { return status_; }
  [[nodiscard]] std::size_t size() const { return static_cast<std::size_t>(status_.st_size); }
  [[nodiscard]] std::size_t position() const { return at_; }

  // Reads from `first` on, and ends at `end`.
  range_source& between(std::size_t first, std::size_t end = SIZE_MAX) {
    at_ = first;
    end_ = greater(first, end);
    return *this;
  }

  std::size_t read(char* bytes, std::size_t size) override {
    size = lesser(size, end_ - at_);
    std::size_t done = 0;
    while (done < size) {
      const ssize_t count =
          ::pread(descriptor_, bytes + done, size - done, static_cast<off_t>(at_));
      if (count == 0) break;
      if (count < 0 && errno == EINTR) continue;
      if (count < 0) fail_with_errno(call(), "read");
      done += static_cast<std::size_t>(count);
      at_ += static_cast<std::size_t>(count);
    }
    return done;
  }

 private:
  int descriptor_;
  struct stat status_{};
  std::size_t at_ = 0;
  std::size_t end_ = SIZE_MAX;
};

// A file that exists.
class range_sink final : public byte_sink {
 public:
  range_sink(std::string call, const char* path)
      : call_(std::move(call)), descriptor_(::open(path, O_WRONLY | O_CLOEXEC)) {}
  ~range_sink() override {
    if (is_open()) ::close(descriptor_);
  }

  [[nodiscard]] bool is_open() const { return descriptor_ >= 0; }

  range_sink& from(std::size_t first) {
    at_ = first;
    return *this;
  }

  void write(std::string_view bytes) override {
    while (!bytes.empty()) {
      const ssize_t count =
          ::pwrite(descriptor_, bytes.data(), bytes.size(), static_cast<off_t>(at_));
      if (count < 0 && errno == EINTR) continue;
      if (count < 0) fail_with_errno(call_, "write");
      bytes.remove_prefix(static_cast<std::size_t>(count));
      at_ += static_cast<std::size_t>(count);
    }
  }

  void finish() override {
    if (::fsync(descriptor_) != 0 || ::close(std::exchange(descriptor_, -1)) != 0)
      fail_with_errno(call_, "write");
  }

 private:
  std::string call_;
  int descriptor_;
  std::size_t at_ = 0;
};

}  // namespace spla::detail
