// The CRC-32 of gzip and PNG. zlib has it too, but spla works without zlib.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

namespace spla::detail {

class checksum {
 public:
  void add(std::string_view bytes) {
    static const tables table = make_tables();
    const auto byte = [&](std::size_t k) { return static_cast<unsigned char>(bytes[k]); };
    std::uint32_t state = state_;
    std::size_t at = 0;
    for (; at + step <= bytes.size(); at += step) {
      std::uint32_t next = 0;
      for (std::size_t k = 0; k < step; ++k, state >>= 8U) {
        next ^= table[step - 1 - k][(state ^ byte(at + k)) % 256];
      }
      state = next;
    }
    for (; at < bytes.size(); ++at) state = (state >> 8U) ^ table[0][(state ^ byte(at)) % 256];
    state_ = state;
  }

  [[nodiscard]] std::uint32_t value() const { return ~state_; }

 private:
  // Table k is for a byte that has k more after it, so that one step's look-ups are independent.
  static constexpr std::size_t step = 16;
  using tables = std::array<std::array<std::uint32_t, 256>, step>;

  static tables make_tables() {
    tables made{};
    for (std::uint32_t byte = 0; byte < 256; ++byte) {
      std::uint32_t state = byte;
      for (auto& table : made) {
        for (int bit = 0; bit < 8; ++bit) state = (state >> 1U) ^ (state % 2 * 0xEDB88320U);
        table[byte] = state;
      }
    }
    return made;
  }

  std::uint32_t state_ = UINT32_MAX;
};

inline std::uint32_t checksum_of(std::string_view bytes) {
  checksum sum;
  sum.add(bytes);
  return sum.value();
}

}  // namespace spla::detail
