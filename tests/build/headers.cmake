# Each header compiles alone, and none defines a symbol that clashes when it is linked twice.
# The build itself is the check.
file(GLOB_RECURSE headers CONFIGURE_DEPENDS RELATIVE "${include_dir}" "${include_dir}/spla/*.h")
file(STRINGS "${PROJECT_SOURCE_DIR}/cmake/vendor-headers.regex" vendor_pattern)

if(NOT TARGET spla::mpi)
  list(FILTER headers EXCLUDE REGEX "^spla/distributed")
endif()
set(mpi $<TARGET_NAME_IF_EXISTS:spla::mpi>)

include(header-chains.cmake)

# A header is compiled again with CUDA only if that reveals more of it.
set(every_header "")
set(every_host_header "")
foreach(header IN LISTS headers)
  # Eigen's own headers draw warnings from nvcc, and the programs that get this list link no MPI.
  if(NOT header MATCHES "^spla/(interop/|distributed)")
    string(APPEND every_header "#include <${header}>\n")
  endif()
  file(READ "${include_dir}/${header}" text)
  if(NOT header MATCHES "${vendor_pattern}")
    string(APPEND every_host_header "#include <${header}>\n")
    list(APPEND without_cuda ${header})
  endif()
  if(header MATCHES "${vendor_pattern}" OR text MATCHES "SPLA_HAS_(CUDA|THRUST)")
    list(APPEND with_cuda ${header})
  endif()
  if(text MATCHES "SPLA_HAS_KERNELS")
    list(APPEND with_kernels ${header})
  endif()
endforeach()
spla_write_chains(without_cuda cpp)
spla_write_chains(with_cuda cpp)
spla_write_chains(with_kernels cu)
file(CONFIGURE OUTPUT every_header.h CONTENT "${every_header}")
file(CONFIGURE OUTPUT every_host_header.cpp CONTENT "${every_host_header}int main() {}\n")

spla_add_program(headers_without_cuda ${without_cuda}
                 "${CMAKE_CURRENT_BINARY_DIR}/every_host_header.cpp" LINK Eigen3::Eigen ${mpi})

if(spla_has_nvcc)
  find_package(CCCL CONFIG REQUIRED HINTS "${CUDAToolkit_LIBRARY_DIR}/cmake")
  add_library(headers_with_cuda OBJECT ${with_cuda})
  target_link_libraries(headers_with_cuda PRIVATE spla::spla spla_warnings CUDA::toolkit CCCL::CCCL
                        ${mpi})

  # Stopping at PTX skips nvcc's host pass, which device-programs.cmake runs on all headers at once.
  add_library(headers_with_kernels OBJECT ${with_kernels})
  target_link_libraries(headers_with_kernels PRIVATE spla::spla spla_warnings ${mpi})
  set_target_properties(headers_with_kernels PROPERTIES CUDA_PTX_COMPILATION ON
                        CUDA_ARCHITECTURES OFF)
endif()
