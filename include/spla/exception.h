// The exceptions that spla throws.
//   try { spla::multiply(A, x, y); } catch (const spla::exception& e) { std::cerr << e.what(); }
#pragma once

#include <spla/core/exception.h>
