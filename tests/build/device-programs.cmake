# Programs that need nvcc. Its two slow compilations each serve several tests.
add_executable(with_gpu with_gpu.cpp)
target_link_libraries(with_gpu PRIVATE spla::spla spla_warnings CUDA::cudart_static)
set_target_properties(with_gpu PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${spla_device_dir}")

# Both start with every header, and are linked together below.
foreach(name mixed_kernels global_array)
  add_library(${name}_object OBJECT ${name}.cu)
  target_link_libraries(${name}_object PRIVATE spla::spla spla_warnings)
  target_compile_options(${name}_object PRIVATE
                         "--pre-include=${CMAKE_CURRENT_BINARY_DIR}/every_header.h")
  set_target_properties(${name}_object PROPERTIES POSITION_INDEPENDENT_CODE ON)
endforeach()
set(kernels $<TARGET_OBJECTS:mixed_kernels_object>)

# The .cpp half of the mixed program, as built by users without and with the CUDA headers.
foreach(flavor without_cuda with_cuda)
  add_library(mixed_${flavor} OBJECT mixed_test.cpp)
  target_link_libraries(mixed_${flavor} PRIVATE spla::spla spla_warnings doctest::doctest)
  set(caller $<TARGET_OBJECTS:mixed_${flavor}>)
  set(cpp_first ${caller} ${kernels})
  set(cu_first ${kernels} ${caller})

  foreach(order cpp_first cu_first)
    set(program mixed_${flavor}_${order})
    spla_add_program(${program} DEVICE ${${order}} $<TARGET_OBJECTS:host_main>)
    spla_add_test(${program} COMMAND ${program} --test-suite=host,no_gpu)
    spla_add_test(${program}_gpu GPU COMMAND with_gpu $<TARGET_FILE:${program}> --test-suite=gpu)
    set_property(TEST ${program} APPEND PROPERTY ENVIRONMENT CUDA_VISIBLE_DEVICES=)
    set_tests_properties(${program} ${program}_gpu PROPERTIES
                         FAIL_REGULAR_EXPRESSION "assertions: +0 ")
  endforeach()
endforeach()
target_compile_definitions(mixed_without_cuda PRIVATE SPLA_HOST_ONLY)
target_link_libraries(mixed_with_cuda PRIVATE CUDA::toolkit CCCL::CCCL)

spla_add_program(global_array DEVICE global_array_main.cpp $<TARGET_OBJECTS:global_array_object>
                 ${kernels})
spla_add_test(global_array GPU COMMAND with_gpu $<TARGET_FILE:global_array>)

add_library(global_array_library SHARED $<TARGET_OBJECTS:global_array_object>)
target_link_libraries(global_array_library PRIVATE spla::spla)
set_target_properties(global_array_library PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${spla_device_dir}")
spla_add_program(global_array_shared DEVICE global_array_main.cpp LINK global_array_library)
spla_add_test(global_array_shared GPU COMMAND with_gpu $<TARGET_FILE:global_array_shared>)
set_target_properties(global_array_shared PROPERTIES BUILD_RPATH_USE_ORIGIN ON)

# The first example, by the bare command that the README gives.
set(plain "${spla_device_dir}/wrap_arrays_plain")
list(TRANSFORM headers PREPEND "${include_dir}/" OUTPUT_VARIABLE header_paths)
add_custom_command(OUTPUT "${plain}"
                   COMMAND "${CMAKE_COMMAND}" -E make_directory "${spla_device_dir}"
                   COMMAND "${CMAKE_CUDA_COMPILER}" -std=c++20 -Iinclude examples/wrap_arrays.cu
                           -o "${plain}"
                   DEPENDS "${PROJECT_SOURCE_DIR}/examples/wrap_arrays.cu" ${header_paths}
                   WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}" VERBATIM)
add_custom_target(plain_nvcc ALL DEPENDS "${plain}")

set(expect_output "${CMAKE_CURRENT_SOURCE_DIR}/expect-output")
set(product "array1d <4> 30 0 30 150")
spla_add_test(wrap_arrays_plain GPU COMMAND with_gpu "${expect_output}" 0
              "On the host .* ${product} On the GPU .* ${product} $" "${plain}")
spla_add_test(wrap_arrays_plain_no_gpu COMMAND "${expect_output}" 1
              "On the host .* ${product} no usable GPU" "${plain}")
set_property(TEST wrap_arrays_plain_no_gpu APPEND PROPERTY ENVIRONMENT CUDA_VISIBLE_DEVICES=)

spla_add_test(no_gpu_skips COMMAND "${expect_output}" 77 "no usable GPU"
              env -u SPLA_REQUIRE_GPU CUDA_VISIBLE_DEVICES= $<TARGET_FILE:with_gpu> true)
spla_add_test(no_gpu_fails_if_required COMMAND "${expect_output}" 1 "no usable GPU"
              env SPLA_REQUIRE_GPU=1 CUDA_VISIBLE_DEVICES= $<TARGET_FILE:with_gpu> true)
