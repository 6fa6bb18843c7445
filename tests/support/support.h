// What every test file shares. Each is compiled twice, once for each `test::space`.
#pragma once

#include <doctest/doctest.h>
#include <spla/array1d.h>
#include <spla/complex.h>

#include <complex>
#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

namespace test {

#if defined(SPLA_TEST_ON_DEVICE)
using space = spla::device_memory;
#else
using space = spla::host_memory;
#endif

template <class T>
using array = spla::array1d<T, space>;

// A new context that has a stream of the calling thread's own.
inline spla::context own_context() {
#if defined(SPLA_TEST_ON_DEVICE)
  return spla::context(cudaStreamPerThread);
#else
  return {};
#endif
}

// A vector's elements, on the host.
template <class Vector>
auto to_std(const Vector& vector) {
  std::vector<typename Vector::value_type> elements;
  spla::copy(vector, elements);
  return elements;
}

// Checks that the call throws this exception, and that its message holds each of the words.
template <class Exception, class Call>
void check_throws(const Call& call, std::initializer_list<std::string_view> words) {
  try {
    call();
    FAIL_CHECK("nothing was thrown");
  } catch (const Exception& error) {
    const std::string message = error.what();
    for (const std::string_view word : words) {
      CHECK_MESSAGE(message.find(word) != std::string::npos, message, " lacks ", std::string(word));
    }
  }
}

}  // namespace test
