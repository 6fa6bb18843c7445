# The suite in ${distributed}, under mpirun: on 1 to 4 ranks on the host, and 1 and 2 on the device.
if(NOT TARGET spla::mpi)
  message(STATUS "spla: MPI was not found, so the distributed tests are left out")
  return()
endif()

function(spla_add_rank_tests program counts)
  set(command $<TARGET_FILE:${program}>)
  foreach(ranks IN LISTS counts)
    spla_add_mpi_test(${program}_${ranks} RANKS ${ranks} ${ARGN}
                      COMMAND ${command} --test-suite-exclude=data)
    list(APPEND tests ${program}_${ranks})
  endforeach()
  list(GET counts -1 most)
  spla_add_mpi_test(${program}_data RANKS ${most} ${ARGN}
                    LAUNCHER "${CMAKE_CURRENT_SOURCE_DIR}/build/with-data"
                    COMMAND ${command} --test-suite=data)
  if(SPLA_TEST_DATA)
    set_property(TEST ${program}_data APPEND PROPERTY ENVIRONMENT
                 "SPLA_TEST_DATA=${SPLA_TEST_DATA}")
  endif()
  set_tests_properties(${tests} ${program}_data PROPERTIES FAIL_REGULAR_EXPRESSION "assertions: +0 ")
endfunction()

set(for_host ${distributed})
list(FILTER for_host INCLUDE REGEX "\\.cpp$")
spla_add_unity_file(distributed_on_host distributed_tests.cpp ${for_host})
set(variant host)
if(SPLA_SANITIZE)
  set(variant sanitized)
endif()
spla_add_program(${variant}_distributed_tests ${distributed_on_host} LINK ${variant}_main spla::mpi
                 spla::dense)
spla_add_rank_tests(${variant}_distributed_tests "1;2;3;4")

if(spla_has_nvcc)
  spla_add_unity_file(distributed_on_device distributed_tests.cu ${distributed})
  set(spla_check_cuda_only ${SPLA_CHECK_DEVICE_TESTS})
  spla_add_program(device_distributed_tests ${distributed_on_device} LINK device_main spla::mpi
                 spla::dense)
  unset(spla_check_cuda_only)
  if(NOT SPLA_CHECK_DEVICE_TESTS)
    spla_add_rank_tests(device_distributed_tests "1;2" GPU)
  endif()
endif()
