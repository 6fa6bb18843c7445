# The C++ in the README and the manual compiles. The build itself is the check.
find_package(Python3 REQUIRED COMPONENTS Interpreter)
file(GLOB pages CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/README.md" "${PROJECT_SOURCE_DIR}/docs/*.md")
set(extractor "${CMAKE_CURRENT_SOURCE_DIR}/extract_snippets.py")
add_custom_command(OUTPUT snippets.cu DEPENDS "${extractor}" ${pages} VERBATIM
                   COMMAND Python3::Interpreter "${extractor}" snippets.cu ${pages})

add_library(snippets OBJECT "${CMAKE_CURRENT_BINARY_DIR}/snippets.cu")
spla_only_check_cuda(snippets)
target_include_directories(snippets PRIVATE "${CMAKE_CURRENT_SOURCE_DIR}")
target_link_libraries(snippets PRIVATE spla::dense spla::metis spla::mpi Eigen3::Eigen)
# A snippet leaves its results unused.
target_compile_options(snippets PRIVATE -w)
