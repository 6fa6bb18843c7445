// Reads the arrays that follow a binary file's header, into any element type.
#pragma once

#include <spla/io/detail/binary_format.h>
#include <spla/io/detail/host_storage.h>
#include <spla/io/detail/parse_number.h>

#include <algorithm>
#include <cmath>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <string>
#include <string_view>
#include <utility>

namespace spla::detail::binary {

template <class From, class To>
concept reads_into = std::integral<From> || complex_value<To> ||
                     (std::floating_point<From> && std::floating_point<To>);

template <class To, class From>
bool fits(const From& value) {
  if constexpr (complex_value<From>) {
    return fits<To>(value.real()) && fits<To>(value.imag());
  } else if constexpr (std::integral<To>) {
    return integer_range<To>::holds(value);
  } else if constexpr (std::floating_point<From>) {
    return std::isinf(value) || !std::isinf(static_cast<real_t<To>>(value));
  } else {
    return true;
  }
}

// Converts elements of type From to `to`. Returns the index of the first that does not fit.
template <class From, class To>
std::size_t decode(const char* bytes, std::span<To> to) {
  for (std::size_t k = 0; k < to.size(); ++k) {
    From value;
    std::memcpy(&value, bytes + k * sizeof(From), sizeof(From));
    if (!binary::fits<To>(value)) return k;
    detail::write(to[k], value);
  }
  return to.size();
}

template <class To>
struct decoder {
  std::size_t bytes = 0;  // of an element in the file
  std::size_t (*run)(const char*, std::span<To>) = nullptr;
};

// The decoder for whichever of Froms the file holds. Its `run` is null if To cannot hold that.
template <class To, class... Froms>
decoder<To> decoder_among(field kind, std::size_t bytes) {
  decoder<To> found{bytes};
  const auto consider = [&]<class From>(From /*tag*/) {
    if constexpr (reads_into<From, To>) {
      if (field_of<From>() == kind && sizeof(From) == bytes) found.run = decode<From, To>;
    }
  };
  (consider(Froms()), ...);
  return found;
}

template <class Index>
decoder<Index> index_decoder(const io::binary_header& header) {
  return decoder_among<Index, std::uint32_t, std::uint64_t>(field::unsigned_integer,
                                                            header.index_bytes);
}

template <class Element>
decoder<Element> value_decoder(std::string_view call, const io::binary_header& header) {
  const auto found =
      decoder_among<Element, std::int8_t, std::int16_t, std::int32_t, std::int64_t, std::uint8_t,
                    std::uint16_t, std::uint32_t, std::uint64_t, float, double, complex<float>,
                    complex<double>>(header.field, header.value_bytes);
  if (found.run != nullptr) return found;
  fail<io_exception>(call, "the file holds ", header.field == field::real ? "real" : "complex",
                     " values but the destination's elements are ",
                     number_type_name<real_t<Element>>());
}

// No array may be used until `finish` has returned.
class array_reader {
 public:
  array_reader(const context& ctx, byte_source& source) : ctx_(&ctx), source_(&source) {}

  // Memory grows with what the file has delivered, not with what its header claims.
  template <class T>
  buffer<T, host_memory> read(std::string_view name, std::size_t count, decoder<T> element) {
    require_memory(source_->call(), name, count, sizeof(T));
    buffer<T, host_memory> array;
    for (std::size_t done = 0; done < count;) {
      const std::size_t size = lesser(count - done, piece);
      const char* const bytes = take(name, size * element.bytes).data();
      if (done + size > array.size()) {
        std::size_t room = count;
        while (room / growth >= done + size) room /= growth;
        auto larger = large_buffer<T>(*ctx_, room);
        std::copy_n(array.data(), done, larger.data());
        array = std::move(larger);
      }
      const std::size_t good = element.run(bytes, {array.data() + done, size});
      if (good != size) {
        note_fault(join("element ", done + good, " of the ", name, " is outside the range of ",
                        number_type_name<real_t<T>>()));
        std::fill_n(array.data() + done, size, T());
      }
      done += size;
    }
    if (take(name, padding_after(count * element.bytes)).find_first_not_of('\0') !=
        std::string_view::npos) {
      note_fault(join("the padding after the ", name, " is not zero"));
    }
    return array;
  }

  void finish(bool ends_source) {
    const std::uint32_t computed = sum_.value();
    if (integer_in(take("checksum", checksum_bytes)) != computed) {
      fail<io_exception>(source_->call(),
                         "the file is damaged: its data does not match its checksum");
    }
    if (char extra = 0; ends_source && source_->read(&extra, 1) != 0) {
      note_fault("the file goes on after its checksum");
    }
    if (!fault_.empty()) fail<io_exception>(source_->call(), fault_);
  }

 private:
  static constexpr std::size_t piece = 16384;
  static constexpr std::size_t growth = 8;

  std::string_view take(std::string_view name, std::size_t size) {
    bytes_.resize(size);
    if (size != 0 && source_->read(bytes_.data(), size) != size) {
      fail<io_exception>(source_->call(), "the file ends inside its ", name);
    }
    sum_.add(bytes_);
    return bytes_;
  }

  // Deferred until the checksum has passed, so that damage is not reported as a bad value.
  void note_fault(std::string fault) {
    if (fault_.empty()) fault_ = std::move(fault);
  }

  const context* ctx_;
  byte_source* source_;
  std::string bytes_;
  checksum sum_;
  std::string fault_;
};

}  // namespace spla::detail::binary
