# How spla's own tests, examples and benchmarks are built and run. None of it reaches users.
option(SPLA_WARNINGS_AS_ERRORS "Make warnings in spla's own programs errors" ${SPLA_BUILD_TESTS})
option(SPLA_REQUIRE_GPU "Fail the device tests, rather than skip them, if there is no GPU" OFF)
option(SPLA_CHECK_DEVICE_TESTS "Only check the device suites for errors and warnings" OFF)

add_library(spla_warnings INTERFACE)
# nvcc's generated host code breaks -Wpedantic.
target_compile_options(spla_warnings INTERFACE
  "$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;-Wshadow;-Wpedantic>"
  "$<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=-Wall,-Wextra,-Wshadow>")
if(SPLA_WARNINGS_AS_ERRORS)
  target_compile_options(spla_warnings INTERFACE
    "$<$<COMPILE_LANGUAGE:CXX>:-Werror>"
    "$<$<COMPILE_LANGUAGE:CUDA>:--Werror=all-warnings;-Xcompiler=-Werror>")
endif()

# Programs with a .cu file go to device/, which can be copied to a machine with a GPU.
set(spla_host_dir "${PROJECT_BINARY_DIR}/host")
set(spla_device_dir "${PROJECT_BINARY_DIR}/device")

# Stops a target's .cu files at unoptimized PTX and at g++'s front end. -fdevice-syntax-only would
# miss a kernel that calls a host function. -Xpreprocessor hides -fsyntax-only from the g++ driver,
# which then writes the empty object that Ninja and ccache expect.
# Where the caller has set spla_check_briefly, .cu files skip g++, and .cpp files stop at its front end.
function(spla_only_check_cuda target)
  target_compile_options(${target} PRIVATE
    "$<$<COMPILE_LANGUAGE:CUDA>:--Ofast-compile=max;-Xcompiler=-Xpreprocessor,-fsyntax-only>")
  set_target_properties(${target} PROPERTIES CUDA_ARCHITECTURES 90-virtual)
  if(spla_check_briefly)
    set_target_properties(${target} PROPERTIES CUDA_PTX_COMPILATION ON)
    target_compile_options(${target} PRIVATE
      "$<$<COMPILE_LANG_AND_ID:CXX,GNU>:SHELL:-Xpreprocessor -fsyntax-only>")
  endif()
endfunction()

# spla_add_program(<name> [DEVICE] <source>... [LINK <library>...])
# DEVICE marks a program whose CUDA code comes from objects or libraries. Where the caller has set
# spla_check_cuda_only, .cu files are checked and make no program; with spla_check_briefly, so are all.
function(spla_add_program name)
  cmake_parse_arguments(PARSE_ARGV 1 arg DEVICE "" LINK)
  if(spla_check_briefly OR (spla_check_cuda_only AND arg_UNPARSED_ARGUMENTS MATCHES "\\.cu(;|$)"))
    add_library(${name} OBJECT ${arg_UNPARSED_ARGUMENTS})
    spla_only_check_cuda(${name})
  else()
    add_executable(${name} ${arg_UNPARSED_ARGUMENTS})
  endif()
  target_link_libraries(${name} PRIVATE spla::spla spla_warnings ${arg_LINK})
  if(arg_DEVICE OR arg_UNPARSED_ARGUMENTS MATCHES "\\.cu(;|$)")
    set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${spla_device_dir}")
  else()
    set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${spla_host_dir}")
    # Some distributions put the CUDA headers on the default include path.
    target_compile_definitions(${name} PRIVATE SPLA_HOST_ONLY)
  endif()
endfunction()

# spla_add_test(<name> [GPU] COMMAND <word>...)
# Exit status 77 means skipped. GPU marks a test that needs one.
function(spla_add_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg GPU "" COMMAND)
  add_test(NAME ${name} COMMAND ${arg_COMMAND})
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 900)
  if(arg_GPU)
    set_property(TEST ${name} APPEND PROPERTY LABELS gpu)
    if(SPLA_REQUIRE_GPU)
      set_property(TEST ${name} APPEND PROPERTY ENVIRONMENT SPLA_REQUIRE_GPU=1)
    endif()
  endif()
endfunction()

# A test's ranks may outnumber the cores, and run as root. MPI's own leaks are not spla's.
function(spla_allow_ranks name ranks)
  set_property(TEST ${name} APPEND PROPERTY ENVIRONMENT
               OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
               OMPI_MCA_rmaps_base_oversubscribe=1 OMPI_MCA_hwloc_base_binding_policy=none
               OMPI_MCA_mpi_yield_when_idle=1 OMP_NUM_THREADS=2 OMP_WAIT_POLICY=passive
               ASAN_OPTIONS=detect_leaks=0)
  # Ranks that yield to another test's compiler wait a whole time slice for each message.
  set_tests_properties(${name} PROPERTIES PROCESSORS ${ranks} TIMEOUT 300)
endfunction()

# spla_add_mpi_test(<name> RANKS <count> [GPU] [LAUNCHER <word>...] COMMAND <word>...)
function(spla_add_mpi_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" RANKS "LAUNCHER;COMMAND")
  spla_add_test(${name} ${arg_UNPARSED_ARGUMENTS} COMMAND ${arg_LAUNCHER}
                "${MPIEXEC_EXECUTABLE}" ${MPIEXEC_NUMPROC_FLAG} ${arg_RANKS} ${arg_COMMAND})
  spla_allow_ranks(${name} ${arg_RANKS})
endfunction()
