# Compiles the example at the top of each public header, and fails if one has none:
#
#   // One sentence on what the header offers.
#   //   spla::call(A, x, b);
#   #pragma once
#
# An example has 1 to 4 lines, and may use the names in header_example_names.h. It is the body of a
# function, unless it starts with `struct`.
#
# Usage: cmake -Droot=<include folder> -Dkind=host|vendor -Dcompiler=<program> -Doutput=<file>
#              -Dpath=<folder>:<folder>... [-Dskip=<regex>] -P header-examples.cmake
# `vendor` takes the headers that need NVIDIA's, and `host` the rest. Those that match `skip` must
# have an example too, but it is not compiled.
cmake_minimum_required(VERSION 3.22)

set(patterns "${root}/spla/*.h")
foreach(folder dense direct eigen gallery graph interop io krylov precond precond/aggregation
               precond/classical precond/fields relaxation)
  list(APPEND patterns "${root}/spla/${folder}/*.h")
endforeach()
file(GLOB headers RELATIVE "${root}" ${patterns})
if(NOT headers)
  message(FATAL_ERROR "There are no headers in ${root}")
endif()
file(STRINGS "${CMAKE_CURRENT_LIST_DIR}/../../cmake/vendor-headers.regex" vendor_pattern)

set(line "//   [^\n]+\n")
set(includes "")
set(examples "")
foreach(header IN LISTS headers)
  file(READ "${root}/${header}" text)
  if(NOT text MATCHES "^// [^ \n][^\n]*\\.\n(${line}(${line})?(${line})?(${line})?)#pragma once\n")
    message(SEND_ERROR "${header} must open with a one-line sentence and 1 to 4 lines of example")
    continue()
  endif()
  string(REPLACE "\n//   " "\n" code "\n${CMAKE_MATCH_1}")

  set(own_kind host)
  if(header MATCHES "${vendor_pattern}")
    set(own_kind vendor)
  endif()
  if(NOT own_kind STREQUAL kind OR (skip AND header MATCHES "${skip}"))
    continue()
  endif()
  string(MAKE_C_IDENTIFIER "${header}" name)
  set(opening "void ${name}()")
  if(code MATCHES "^\nstruct ")
    set(opening "namespace ${name}")
  endif()
  string(APPEND includes "#include <${header}>\n")
  string(APPEND examples "${opening} {\n#line 2 \"${root}/${header}\"${code}}\n")
endforeach()
file(WRITE "${output}" "${includes}#include \"${CMAKE_CURRENT_LIST_DIR}/header_example_names.h\"\n"
                       "namespace header_examples {\n${examples}}\n")

set(ENV{CPATH} "${root}:${path}")
set(flags -std=c++20 -fsyntax-only -w -DSPLA_WITH_BLAS)
if(kind STREQUAL host)
  list(APPEND flags -DSPLA_HOST_ONLY)
endif()
execute_process(COMMAND "${compiler}" ${flags} "${output}" COMMAND_ERROR_IS_FATAL ANY)
