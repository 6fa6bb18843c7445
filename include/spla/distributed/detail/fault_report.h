// An exception as plain data, from which another process can throw the same.
#pragma once

#include <spla/core/exception.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <new>
#include <string>
#include <string_view>

namespace spla::detail {

class fault_report {
 public:
  fault_report() = default;

  explicit fault_report(const std::exception_ptr& fault) {
    try {
      std::rethrow_exception(fault);
    } catch (const cuda_exception& error) {
      take(kind::cuda, error.what());
      while (library_ + 1 < libraries.size() && libraries[library_] != error.library()) ++library_;
      status_ = error.status();
    } catch (const numerical_exception& error) {
      take(kind::numerical, error.what());
      cause_ = error.cause();
      row_ = error.row();
      column_ = error.column();
    } catch (const invalid_input_exception& error) {
      take(kind::invalid_input, error.what());
    } catch (const io_exception& error) {
      take(kind::io, error.what());
    } catch (const format_conversion_exception& error) {
      take(kind::format_conversion, error.what());
    } catch (const format_exception& error) {
      take(kind::format, error.what());
    } catch (const not_implemented_exception& error) {
      take(kind::not_implemented, error.what());
    } catch (const runtime_exception& error) {
      take(kind::runtime, error.what());
    } catch (const std::bad_alloc&) {
      take(kind::runtime, "spla: host memory ran out");
    } catch (const std::exception& error) {
      take(kind::foreign, error.what());
    } catch (...) {
      take(kind::foreign, "an exception of unknown type");
    }
  }

  // Whether it is of a type that `rebuild` cannot make.
  [[nodiscard]] bool is_foreign() const { return kind_ == kind::foreign; }

  [[nodiscard]] std::exception_ptr rebuild(std::string_view ending) const {
    const std::string message = join(text_.data(), ending);
    switch (kind_) {
      case kind::cuda:
        return std::make_exception_ptr(cuda_exception(message, libraries[library_], status_));
      case kind::numerical:
        return std::make_exception_ptr(numerical_exception(message, cause_, row_, column_));
      case kind::invalid_input:
        return std::make_exception_ptr(invalid_input_exception(message));
      case kind::io:
        return std::make_exception_ptr(io_exception(message));
      case kind::format_conversion:
        return std::make_exception_ptr(format_conversion_exception(message));
      case kind::format:
        return std::make_exception_ptr(format_exception(message));
      case kind::not_implemented:
        return std::make_exception_ptr(not_implemented_exception(message));
      case kind::runtime:
      case kind::foreign:
        break;
    }
    return std::make_exception_ptr(runtime_exception(message));
  }

 private:
  enum class kind : std::uint8_t {
    cuda,
    numerical,
    invalid_input,
    io,
    format_conversion,
    format,
    not_implemented,
    runtime,
    foreign
  };

  static constexpr std::array<const char*, 4> libraries{"cuSPARSE", "cuBLAS", "cuSOLVER", "CUDA"};

  void take(kind type, std::string_view message) {
    kind_ = type;
    message.copy(text_.data(), text_.size() - 1);
  }

  std::array<char, 8192> text_{};  // room for the longest path, twice
  std::size_t row_ = 0;
  std::size_t column_ = 0;
  std::size_t library_ = 0;
  int status_ = 0;
  numerical_cause cause_{};
  kind kind_ = kind::foreign;
};

}  // namespace spla::detail
