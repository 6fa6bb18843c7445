include("${PROJECT_SOURCE_DIR}/cmake/test-suites.cmake")

# Sets <variable> to the files <stem>_test.cpp and <stem>_test.cu of the given stems.
function(spla_test_files variable)
  list(TRANSFORM ARGN APPEND _test.c* OUTPUT_VARIABLE patterns)
  file(GLOB files CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" ${patterns})
  set(${variable} ${files} PARENT_SCOPE)
endfunction()

spla_test_files(host_only core matrix_market_host)
spla_test_files(storage containers views convert matrix_market)
spla_test_files(arithmetic blas multiply context cusparse)
spla_add_suite(tests HOST ${host_only} GROUPS storage arithmetic
               DEVICE_LINK spla::cusparse CUDA::cublas CUDA::cusolver)

spla_test_files(files data_files)
spla_add_suite(data_tests NEEDS_DATA GROUPS files)
