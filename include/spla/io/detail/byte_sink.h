// Where a writer's bytes go.
#pragma once

#include <spla/core/exception.h>

#include <functional>
#include <memory>
#include <ostream>
#include <string_view>

namespace spla::detail {

class byte_sink {
 public:
  byte_sink() = default;
  byte_sink(const byte_sink&) = delete;
  byte_sink& operator=(const byte_sink&) = delete;
  virtual ~byte_sink() = default;

  virtual void write(std::string_view bytes) = 0;

  // Called once, after the last write and only if all went well.
  virtual void finish() = 0;
};

// Called only once the matrix has passed every check.
using sink_opener = std::function<std::unique_ptr<byte_sink>()>;

class stream_sink final : public byte_sink {
 public:
  stream_sink(std::string_view call, std::ostream& stream) : call_(call), stream_(&stream) {}

  void write(std::string_view bytes) override {
    checked([&] { stream_->write(bytes.data(), static_cast<std::streamsize>(bytes.size())); });
  }

  void finish() override {
    checked([&] { stream_->flush(); });
  }

 private:
  template <class Action>
  void checked(const Action& action) {
    try {
      action();
    } catch (const std::ios_base::failure& error) {
      fail<io_exception>(call_, "cannot write to the stream: ", error.what());
    }
    if (!*stream_) fail<io_exception>(call_, "cannot write to the stream");
  }

  std::string_view call_;
  std::ostream* stream_;
};

}  // namespace spla::detail
