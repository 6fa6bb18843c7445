// Writes a file beside its target and renames it, so that a failure leaves the old one whole. It is
// gzipped if its name ends in .gz.
#pragma once

#include <fcntl.h>
#include <spla/io/detail/byte_sink.h>
#include <spla/io/detail/file_support.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <charconv>
#include <cstddef>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>

namespace spla::detail {

// A device, a pipe or an open descriptor such as /dev/stdout cannot be replaced: it is written to.
class replacing_file final : public byte_sink {
 public:
  replacing_file(std::string call, const std::filesystem::path& path)
      : call_(std::move(call)), target_(follow_links(path)) {
    struct stat old{};
    if (const std::optional<int> inherited = descriptor_named_by(target_)) {
      descriptor_ = ::fcntl(*inherited, F_DUPFD_CLOEXEC, 0);
    } else if (::stat(path.c_str(), &old) != 0) {
      if (errno == ENOENT) open_temporary(DEFFILEMODE);
    } else if (!S_ISREG(old.st_mode)) {
      descriptor_ = ::open(path.c_str(), O_WRONLY | O_CLOEXEC);
    } else if (::faccessat(AT_FDCWD, path.c_str(), W_OK, AT_EACCESS) == 0) {
      replaced_ = old;
      open_temporary(S_IRUSR | S_IWUSR);
    }
    if (descriptor_ < 0) fail_with_errno(call_, "open for writing");
  }

  ~replacing_file() override {
    if (descriptor_ >= 0) ::close(descriptor_);
    if (!temporary_.empty()) ::unlink(temporary_.c_str());
  }

  void write(std::string_view bytes) override {
    while (!bytes.empty()) {
      const ssize_t count = ::write(descriptor_, bytes.data(), bytes.size());
      if (count < 0 && errno != EINTR) fail_with_errno(call_, "write");
      if (count > 0) bytes.remove_prefix(static_cast<std::size_t>(count));
    }
  }

  void finish() override {
    if (replaced_) take_permissions_of(*replaced_);
    // Otherwise a crash could leave the new name on data that never reached the disk.
    if (!temporary_.empty() && ::fsync(descriptor_) != 0) fail_with_errno(call_, "write");
    if (::close(std::exchange(descriptor_, -1)) != 0) fail_with_errno(call_, "write");
    if (temporary_.empty()) return;
    if (std::rename(temporary_.c_str(), target_.c_str()) != 0) fail_with_errno(call_, "replace");
    temporary_.clear();
  }

  // Empty if the target is written to directly.
  [[nodiscard]] const std::filesystem::path& temporary() const { return temporary_; }
  [[nodiscard]] int descriptor() const { return descriptor_; }
  [[nodiscard]] const std::string& call() const { return call_; }

 private:
  static std::optional<int> descriptor_named_by(const std::filesystem::path& path) {
    std::error_code ignored;
    if (!std::filesystem::equivalent(path.parent_path(), "/dev/fd", ignored)) return {};
    const std::string name = path.filename().string();
    int number = -1;
    const char* const end = name.data() + name.size();
    return std::from_chars(name.data(), end, number).ptr == end ? number : -1;
  }

  // Unlike `canonical`, this follows a link to a file that does not exist yet.
  static std::filesystem::path follow_links(std::filesystem::path path) {
    constexpr int most_links = 40;  // the system's own limit: past it, `stat` reports the loop
    for (int links = 0; links < most_links && !descriptor_named_by(path); ++links) {
      std::error_code not_a_link;
      const std::filesystem::path next = std::filesystem::read_symlink(path, not_a_link);
      if (not_a_link) break;
      path = path.parent_path() / next;
    }
    return path;
  }

  void open_temporary(mode_t mode) {
    static std::atomic<unsigned> serial = 0;
    while (descriptor_ < 0) {
      temporary_ = target_.parent_path() / join(".spla-", ::getpid(), "-", serial++, ".tmp");
      descriptor_ = ::open(temporary_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
      if (descriptor_ < 0 && errno != EEXIST) fail_with_errno(call_, "create a file in its folder");
    }
  }

  // Only root may give a file away, and not every file system has modes, so these may fail.
  void take_permissions_of(const struct stat& old) const {
    const bool keeps_group = ::fchown(descriptor_, old.st_uid, old.st_gid) == 0 ||
                             ::fchown(descriptor_, static_cast<uid_t>(-1), old.st_gid) == 0;
    // Another group must not gain the old group's rights.
    const mode_t others_as_group = (old.st_mode & S_IRWXO) << 3U;
    const mode_t group = keeps_group ? S_IRWXG : others_as_group;
    ::fchmod(descriptor_, old.st_mode & (S_IRWXU | group | S_IRWXO));
  }

  std::string call_;
  std::filesystem::path target_;
  std::filesystem::path temporary_;
  std::optional<struct stat> replaced_;
  int descriptor_ = -1;
};

}  // namespace spla::detail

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
