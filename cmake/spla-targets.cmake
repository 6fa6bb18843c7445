# Defines spla's targets, both in the source tree and in the installed package, so that
# dependencies are always looked up on the machine that uses them.
# The includer sets spla_include_dir, and spla_imported to IMPORTED or to nothing.

# Defines spla::<name>, which links the other arguments.
function(spla_add_library name)
  add_library(spla_${name} INTERFACE ${spla_imported})
  add_library(spla::${name} ALIAS spla_${name})
  target_link_libraries(spla_${name} INTERFACE ${ARGN})
endfunction()

spla_add_library(spla)
target_include_directories(spla_spla INTERFACE "${spla_include_dir}")
target_compile_features(spla_spla INTERFACE cxx_std_20)
# CMake before 3.25.2 cannot ask nvcc for cuda_std_20.
target_compile_options(spla_spla INTERFACE $<$<COMPILE_LANGUAGE:CUDA>:-std=c++20>)

find_package(OpenMP QUIET COMPONENTS CXX)
if(OpenMP_CXX_FOUND)
  target_link_libraries(spla_spla INTERFACE OpenMP::OpenMP_CXX)
  target_compile_options(spla_spla INTERFACE
                         $<$<COMPILE_LANG_AND_ID:CUDA,NVIDIA>:-Xcompiler=${OpenMP_CXX_FLAGS}>)
endif()

find_package(ZLIB QUIET)
if(ZLIB_FOUND)
  target_link_libraries(spla_spla INTERFACE ZLIB::ZLIB)
  target_compile_definitions(spla_spla INTERFACE SPLA_WITH_ZLIB)
endif()

find_package(CUDAToolkit QUIET)
if(CUDAToolkit_FOUND)
  spla_add_library(cusparse spla::spla CUDA::cusparse CUDA::cudart_static)
endif()

# Each space's libraries are optional, so that a program for one space needs only its own.
find_package(LAPACK QUIET)
if(LAPACK_FOUND OR CUDAToolkit_FOUND)
  spla_add_library(dense spla::spla $<TARGET_NAME_IF_EXISTS:LAPACK::LAPACK>)
  target_compile_definitions(spla_dense INTERFACE SPLA_WITH_BLAS)
  if(CUDAToolkit_FOUND)
    target_link_libraries(spla_dense INTERFACE CUDA::cusolver CUDA::cublas CUDA::cudart_static)
  endif()
endif()

find_path(SPLA_METIS_INCLUDE_DIR metis.h)
find_library(SPLA_METIS_LIBRARY metis)
if(SPLA_METIS_INCLUDE_DIR AND SPLA_METIS_LIBRARY)
  spla_add_library(metis spla::spla "${SPLA_METIS_LIBRARY}")
  target_include_directories(spla_metis SYSTEM INTERFACE "${SPLA_METIS_INCLUDE_DIR}")
endif()

find_package(MPI QUIET COMPONENTS CXX)
if(MPI_CXX_FOUND)
  spla_add_library(mpi spla::spla MPI::MPI_CXX)
  option(SPLA_USE_NCCL "Add up distributed sums on the GPUs, if NCCL is found" ON)
  find_path(SPLA_NCCL_INCLUDE_DIR nccl.h HINTS ${CUDAToolkit_INCLUDE_DIRS})
  find_library(SPLA_NCCL_LIBRARY nccl HINTS ${CUDAToolkit_LIBRARY_DIR})
  if(SPLA_USE_NCCL AND CUDAToolkit_FOUND AND SPLA_NCCL_INCLUDE_DIR AND SPLA_NCCL_LIBRARY)
    # A program for the host alone then needs no NCCL to run.
    target_link_libraries(spla_mpi INTERFACE
                          "-Wl,--push-state,--as-needed,${SPLA_NCCL_LIBRARY},--pop-state")
    target_include_directories(spla_mpi SYSTEM INTERFACE
                               $<$<COMPILE_LANGUAGE:CUDA>:${SPLA_NCCL_INCLUDE_DIR}>)
    target_compile_definitions(spla_mpi INTERFACE SPLA_WITH_NCCL)
  endif()
endif()
