# Builds doctest suites three ways: for the host, for the host under sanitizers, and for the device.
find_package(doctest REQUIRED)
set(SPLA_TEST_DATA "" CACHE PATH "The folder that holds matrices/ and matrix-market/")

# spla_add_variant(<variant> [OPTIONS <compile option>...] [LINK <library or flag>...])
# The variant's main, which hands its settings on to each suite that links it.
function(spla_add_variant variant)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "OPTIONS;LINK")
  add_library(${variant}_main OBJECT main.cpp)
  target_include_directories(${variant}_main PUBLIC "${CMAKE_CURRENT_SOURCE_DIR}")
  target_compile_options(${variant}_main PUBLIC ${arg_OPTIONS})
  target_link_libraries(${variant}_main PUBLIC spla::spla spla_warnings doctest::doctest ${arg_LINK})
endfunction()

set(sanitizers -fsanitize=address,undefined -fno-sanitize-recover=all)
spla_add_variant(host OPTIONS -DSPLA_HOST_ONLY)
# Optimizing instrumented code takes far longer than running the tests unoptimized.
spla_add_variant(sanitized OPTIONS -DSPLA_HOST_ONLY -D_GLIBCXX_ASSERTIONS -O0 -g1 ${sanitizers}
                 LINK ${sanitizers})
if(spla_has_nvcc)
  # This is the host code's level alone, which at -O3 is most of nvcc's time.
  string(REPLACE -O3 -O1 CMAKE_CUDA_FLAGS_RELEASE "${CMAKE_CUDA_FLAGS_RELEASE}")
  spla_add_variant(device OPTIONS -DSPLA_TEST_ON_DEVICE LINK CUDA::cudart_static)
endif()

file(GLOB unlisted_files CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" *_test.cpp *_test.cu)

# Sets <variable> to the files <stem>_test.cpp and <stem>_test.cu of the stems that follow.
function(spla_test_files variable)
  list(JOIN ARGN "|" stems)
  set(files ${unlisted_files})
  list(FILTER files INCLUDE REGEX "^(${stems})_test\\.")
  list(FILTER unlisted_files EXCLUDE REGEX "^(${stems})_test\\.")
  set(${variable} "${files}" PARENT_SCOPE)
  set(unlisted_files "${unlisted_files}" PARENT_SCOPE)
endfunction()

function(spla_require_every_test_file_listed)
  if(unlisted_files)
    message(FATAL_ERROR "Add these to a group in tests/CMakeLists.txt: ${unlisted_files}")
  endif()
endfunction()

# Writes <name>.cu, which includes the other arguments, and sets <result> to its path.
function(spla_write_unity_file result name)
  list(TRANSFORM ARGN REPLACE "(.+)" "#include \"\\1\"\n" OUTPUT_VARIABLE lines)
  string(JOIN "" text ${lines})
  file(CONFIGURE OUTPUT ${name}.cu CONTENT "${text}")
  set(${result} "${CMAKE_CURRENT_BINARY_DIR}/${name}.cu" PARENT_SCOPE)
endfunction()

function(spla_add_suite_test program needs_data)
  set(command $<TARGET_FILE:${program}>)
  if(needs_data)
    list(PREPEND command "${PROJECT_SOURCE_DIR}/tests/build/with-data")
  endif()
  spla_add_test(${program} ${ARGN} COMMAND ${command})
  # CTest runs programs side by side, where idle threads that spin take each other's cores.
  set_property(TEST ${program} APPEND PROPERTY ENVIRONMENT OMP_WAIT_POLICY=passive
               OPENBLAS_NUM_THREADS=1)
  if(needs_data AND SPLA_TEST_DATA)
    set_property(TEST ${program} APPEND PROPERTY ENVIRONMENT "SPLA_TEST_DATA=${SPLA_TEST_DATA}")
  endif()
endfunction()

# spla_add_suite(<name> [NEEDS_DATA] [HOST <file>...] [GROUPS <variable>...]
#                [LINK <library>...] [DEVICE_LINK <library>...])
# Adds the programs and tests host_<name>, sanitized_<name> and device_<name>. Each variable in
# GROUPS lists files that nvcc compiles as one, since it pays for Thrust once per compilation;
# their .cpp files are built for the host too. HOST files are built for the host only.
function(spla_add_suite name)
  cmake_parse_arguments(PARSE_ARGV 1 arg NEEDS_DATA "" "HOST;GROUPS;LINK;DEVICE_LINK")
  set(host_files ${arg_HOST})
  set(device_files "")
  foreach(group IN LISTS arg_GROUPS)
    list(APPEND host_files ${${group}})
    spla_write_unity_file(unity_file ${name}_${group} ${${group}})
    list(APPEND device_files "${unity_file}")
  endforeach()
  list(FILTER host_files INCLUDE REGEX "\\.cpp$")

  if(host_files)
    foreach(variant host sanitized)
      spla_add_program(${variant}_${name} ${host_files} LINK ${variant}_main ${arg_LINK})
      spla_add_suite_test(${variant}_${name} ${arg_NEEDS_DATA})
    endforeach()
  endif()
  if(device_files AND spla_has_nvcc)
    spla_add_program(device_${name} ${device_files} LINK device_main ${arg_LINK} ${arg_DEVICE_LINK})
    spla_add_suite_test(device_${name} ${arg_NEEDS_DATA} GPU)
  endif()
endfunction()
