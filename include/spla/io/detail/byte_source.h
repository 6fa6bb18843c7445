// Where a reader's bytes come from, and how its errors name that place.
#pragma once

#include <spla/core/exception.h>

#include <cstddef>
#include <istream>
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
