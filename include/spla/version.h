// The library's version, which the build system reads from here.
//   static_assert(SPLA_VERSION >= 100);
#pragma once

#define SPLA_MAJOR_VERSION 0
#define SPLA_MINOR_VERSION 1
#define SPLA_SUBMINOR_VERSION 0

/// One number that grows with each release: 0.1.0 is 100.
#define SPLA_VERSION \
  (SPLA_MAJOR_VERSION * 100000 + SPLA_MINOR_VERSION * 100 + SPLA_SUBMINOR_VERSION)
