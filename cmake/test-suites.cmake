# Builds doctest suites for the host, with and without sanitizers, and for the device.
find_package(doctest REQUIRED)
set(SPLA_TEST_DATA "" CACHE PATH "The folder that holds matrices/, systems/ and matrix-market/")
option(SPLA_SANITIZE "Run the host tests under sanitizers; if off, each file is its own program" ON)

# spla_add_variant(<variant> [OPTIONS <compile option>...] [LINK <library or flag>...])
# The variant's main, which hands its settings on to each suite that links it.
function(spla_add_variant variant)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "OPTIONS;LINK")
  add_library(${variant}_main OBJECT EXCLUDE_FROM_ALL support/main.cpp)
  target_include_directories(${variant}_main PUBLIC . support)
  target_compile_options(${variant}_main PUBLIC ${arg_OPTIONS})
  target_link_libraries(${variant}_main PUBLIC spla::spla spla_warnings doctest::doctest ${arg_LINK})
endfunction()

set(sanitizers -fsanitize=address,undefined -fno-sanitize-recover=all)
option(SPLA_TRAP_UNDEFINED "Stop at undefined behaviour without saying what it was" OFF)
if(SPLA_TRAP_UNDEFINED)
  list(APPEND sanitizers -fsanitize-undefined-trap-on-error)
endif()
# Optimizing the tests takes far longer than running them. The examples are built at -O3.
spla_add_variant(host OPTIONS -DSPLA_HOST_ONLY -O0)
spla_add_variant(sanitized OPTIONS -DSPLA_HOST_ONLY -D_GLIBCXX_ASSERTIONS -O0 -g1 ${sanitizers}
                 LINK ${sanitizers})
# The tests look for this macro of g++'s, which Clang 19 lacks.
target_compile_definitions(sanitized_main PUBLIC $<$<CXX_COMPILER_ID:Clang>:__SANITIZE_ADDRESS__>)
if(spla_has_nvcc)
  # This is the host code's level alone: kernels are optimized as a user's are.
  string(REPLACE -O3 -Xcompiler=-Og CMAKE_CUDA_FLAGS_RELEASE "${CMAKE_CUDA_FLAGS_RELEASE}")
  spla_add_variant(device OPTIONS -DSPLA_TEST_ON_DEVICE $<$<COMPILE_LANGUAGE:CXX>:-O0>
                   LINK CUDA::cudart_static)
endif()

file(GLOB unlisted_files CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}"
     */*_test.cpp */*_test.cu)
list(FILTER unlisted_files EXCLUDE REGEX "^build/")

# Sets <variable> to the files <module>/<stem>_test.cpp and .cu of the stems that follow.
function(spla_test_files variable)
  list(JOIN ARGN "|" stems)
  set(files ${unlisted_files})
  list(FILTER files INCLUDE REGEX "/(${stems})_test\\.")
  list(FILTER unlisted_files EXCLUDE REGEX "/(${stems})_test\\.")
  set(${variable} "${files}" PARENT_SCOPE)
  set(unlisted_files "${unlisted_files}" PARENT_SCOPE)
endfunction()

function(spla_require_every_test_file_listed)
  if(unlisted_files)
    message(FATAL_ERROR "Add these to a group in tests/CMakeLists.txt: ${unlisted_files}")
  endif()
endfunction()

# Writes a file that includes the other arguments, if there are any, and appends it to <list>.
function(spla_add_unity_file list name)
  if(ARGN)
    list(TRANSFORM ARGN REPLACE "(.+)" "#include \"\\1\"\n" OUTPUT_VARIABLE lines)
    string(JOIN "" text ${lines})
    file(CONFIGURE OUTPUT ${name} CONTENT "${text}")
    set(${list} ${${list}} "${CMAKE_CURRENT_BINARY_DIR}/${name}" PARENT_SCOPE)
  endif()
endfunction()

# Leaves in <list> the files with cases that are compiled only without sanitizers.
function(spla_keep_files_that_hide_cases list)
  set(kept "")
  foreach(file IN LISTS ${list})
    file(STRINGS ${file} conditions REGEX "^#if.*__SANITIZE_ADDRESS__")
    if(conditions)
      list(APPEND kept ${file})
    endif()
  endforeach()
  set(${list} ${kept} PARENT_SCOPE)
endfunction()

# Adds the test <program> and, for the cases in <data files> if there are any, <program>_data.
function(spla_add_suite_tests program data_files)
  set(tests ${program})
  set(command $<TARGET_FILE:${program}>)
  if(data_files)
    list(TRANSFORM data_files REPLACE ".*/" "*/")
    list(JOIN data_files , patterns)
    spla_add_test(${program}_data ${ARGN} COMMAND "${PROJECT_SOURCE_DIR}/tests/build/with-data"
                  ${command} "--source-file=${patterns}")
    if(SPLA_TEST_DATA)
      set_property(TEST ${program}_data APPEND PROPERTY ENVIRONMENT
                   "SPLA_TEST_DATA=${SPLA_TEST_DATA}")
    endif()
    list(APPEND tests ${program}_data)
    list(APPEND command "--source-file-exclude=${patterns}")
  endif()
  spla_add_test(${program} ${ARGN} COMMAND ${command})
  set_tests_properties(${tests} PROPERTIES FAIL_REGULAR_EXPRESSION "assertions: +0 ")
  # CTest runs programs side by side, where idle threads that spin take each other's cores.
  set_property(TEST ${tests} APPEND PROPERTY ENVIRONMENT OMP_WAIT_POLICY=passive
               OPENBLAS_NUM_THREADS=1)
endfunction()

# Adds a program and a test, named after the file, for each of <files>. The rest are libraries.
function(spla_add_programs_of_one_file files data_files)
  set(large ${files})
  spla_keep_files_that_hide_cases(large)
  set_source_files_properties(${large} PROPERTIES COMPILE_OPTIONS -O2)
  foreach(file IN LISTS files)
    cmake_path(GET file STEM program)
    spla_add_program(${program} ${file} LINK host_main ${ARGN})
    set(command $<TARGET_FILE:${program}>)
    if(file IN_LIST data_files)
      list(PREPEND command "${PROJECT_SOURCE_DIR}/tests/build/with-data")
    endif()
    spla_add_test(${program} COMMAND ${command})
    if(SPLA_TEST_DATA)
      set_property(TEST ${program} APPEND PROPERTY ENVIRONMENT "SPLA_TEST_DATA=${SPLA_TEST_DATA}")
    endif()
  endforeach()
endfunction()

# spla_add_suite(<name> FILES <file>... [HOST <file>...] [NEEDS_DATA <file>...] [WITHOUT_NVCC]
#                [LINK <library>...] [DEVICE_LINK <library>...])
# Adds the programs and tests sanitized_<name> and device_<name>; optimized_<name>, of the files that
# hide cases from the sanitizers. Without SPLA_SANITIZE, each file is a host program of its own.
# The FILES are compiled as one; the host gets those that end in .cpp, and the HOST files too.
# The cases in the NEEDS_DATA files, which are among them, are a test of their own that skips without
# the data. With WITHOUT_NVCC, the C++ compiler builds the device program too.
function(spla_add_suite name)
  cmake_parse_arguments(PARSE_ARGV 1 arg WITHOUT_NVCC "" "FILES;HOST;NEEDS_DATA;LINK;DEVICE_LINK")
  set(host_files "")
  set(optimized_files "")
  set(device_files "")
  set(for_host ${arg_FILES} ${arg_HOST})
  list(FILTER for_host INCLUDE REGEX "\\.cpp$")
  if(SPLA_SANITIZE)
    spla_add_unity_file(host_files ${name}.cpp ${for_host})
    spla_keep_files_that_hide_cases(for_host)
    spla_add_unity_file(optimized_files ${name}_optimized.cpp ${for_host})
  else()
    spla_add_programs_of_one_file("${for_host}" "${arg_NEEDS_DATA}" ${arg_LINK})
  endif()
  if(NOT arg_WITHOUT_NVCC)
    spla_add_unity_file(device_files ${name}.cu ${arg_FILES})
  elseif(NOT SPLA_CHECK_DEVICE_TESTS)
    set(device_files ${arg_FILES})
  endif()

  set(optimized_data ${arg_NEEDS_DATA})
  spla_keep_files_that_hide_cases(optimized_data)
  set(sanitized_data ${arg_NEEDS_DATA})
  list(REMOVE_ITEM sanitized_data "" ${optimized_data})

  if(host_files)
    spla_add_program(sanitized_${name} ${host_files} LINK sanitized_main ${arg_LINK})
    spla_add_suite_tests(sanitized_${name} "${sanitized_data}")
  endif()
  if(optimized_files)
    spla_add_program(optimized_${name} ${optimized_files} LINK host_main ${arg_LINK})
    # A source's options come last, after the variant's -O0.
    set_source_files_properties(${optimized_files} PROPERTIES COMPILE_OPTIONS -O2)
    spla_add_suite_tests(optimized_${name} "${optimized_data}")
  endif()
  if(device_files AND spla_has_nvcc)
    set(spla_check_cuda_only ${SPLA_CHECK_DEVICE_TESTS})
    spla_add_program(device_${name} DEVICE ${device_files}
                     LINK device_main ${arg_LINK} ${arg_DEVICE_LINK})
    if(NOT SPLA_CHECK_DEVICE_TESTS)
      spla_add_suite_tests(device_${name} "${arg_NEEDS_DATA}" GPU)
    endif()
  endif()
endfunction()
