# The target spla::compiled: a shared library of explicit instantiations.
if(NOT LAPACK_FOUND)
  message(FATAL_ERROR "spla::compiled needs LAPACK and BLAS (libopenblas-dev, liblapacke-dev)")
endif()

# Sets <sources> to a file for each choice of types in one memory space.
function(spla_write_instances sources space extension)
  set(files "")
  foreach(types "complex;spla::complex<double>;std::int32_t" "double;double;std::int32_t"
                "float;float;std::int32_t" "wide;double;std::int64_t")
    list(POP_FRONT types name value index)
    set(text "#include <spla/compiled/detail/instance.h>\n")
    string(APPEND text "SPLA_COMPILE(${value}, spla::${space}_memory, ${index});\n")
    if(name STREQUAL double)
      string(APPEND text "template const spla::context& "
                         "spla::detail::compiled_default_context<spla::${space}_memory>();\n")
    endif()
    file(CONFIGURE OUTPUT compiled/${space}_${name}.${extension} CONTENT "${text}")
    list(APPEND files "${CMAKE_CURRENT_BINARY_DIR}/compiled/${space}_${name}.${extension}")
  endforeach()
  set(${sources} ${files} PARENT_SCOPE)
endfunction()

function(spla_add_compiled_library)
  spla_write_instances(host_sources host cpp)
  set_source_files_properties(${host_sources} PROPERTIES COMPILE_DEFINITIONS SPLA_HOST_ONLY)
  set(device_sources "")
  if(spla_has_nvcc)
    spla_write_instances(device_sources device cu)
  endif()
  if(SPLA_CHECK_DEVICE_TESTS)
    # Optimizing would take longer than it saves the tests, and one choice of types checks the rest.
    set_source_files_properties(${host_sources} PROPERTIES COMPILE_OPTIONS -O0)
    set_source_files_properties("${CMAKE_CURRENT_BINARY_DIR}/compiled/host_double.cpp"
                                PROPERTIES COMPILE_OPTIONS -Og)
    if(spla_has_nvcc)
      list(GET device_sources 0 complex_source)
      set(spla_check_briefly TRUE)
      spla_add_program(compiled_on_device "${complex_source}" LINK spla::dense)
    endif()
    set(device_sources "")
  endif()

  add_library(spla_compiled SHARED ${device_sources} ${host_sources})
  add_library(spla::compiled ALIAS spla_compiled)
  target_link_libraries(spla_compiled PUBLIC spla::spla PRIVATE spla::dense)
  if(PROJECT_IS_TOP_LEVEL)
    target_link_libraries(spla_compiled PRIVATE spla_warnings)
  endif()
  set(exports "${PROJECT_SOURCE_DIR}/cmake/compiled.map")
  target_link_options(spla_compiled PRIVATE "LINKER:--version-script=${exports}" LINKER:--as-needed)
  # Only the exported names can be replaced, so the compiler may inline the others.
  target_compile_options(spla_compiled PRIVATE
                         $<$<COMPILE_LANGUAGE:CXX>:-fno-semantic-interposition>
                         $<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=-fno-semantic-interposition>)
  set_target_properties(spla_compiled PROPERTIES LINK_DEPENDS "${exports}"
                        LIBRARY_OUTPUT_DIRECTORY "${spla_device_dir}" BUILD_RPATH_USE_ORIGIN ON)
  if(NOT SPLA_BUILD_PYTHON)
    set_target_properties(spla_compiled PROPERTIES
                          SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
  endif()
  if(NOT device_sources)
    set_target_properties(spla_compiled PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${spla_host_dir}")
    target_compile_definitions(spla_compiled INTERFACE SPLA_COMPILED_FOR_HOST_ONLY)
    set(spla_compiled_definition -DSPLA_COMPILED_FOR_HOST_ONLY PARENT_SCOPE)
  endif()
endfunction()

spla_add_compiled_library()
