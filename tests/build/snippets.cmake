# The C++ in the README and the manual compiles. The build itself is the check.
find_package(Python3 REQUIRED COMPONENTS Interpreter)
file(GLOB_RECURSE pages CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/docs/*.md")
list(PREPEND pages "${PROJECT_SOURCE_DIR}/README.md")
set(extractor "${CMAKE_CURRENT_SOURCE_DIR}/extract_snippets.py")
add_custom_command(OUTPUT snippets.cu DEPENDS "${extractor}" ${pages} VERBATIM
                   COMMAND Python3::Interpreter "${extractor}" snippets.cu ${pages})

add_library(snippets OBJECT "${CMAKE_CURRENT_BINARY_DIR}/snippets.cu")
set(spla_check_briefly TRUE)
spla_only_check_cuda(snippets)
unset(spla_check_briefly)
target_include_directories(snippets PRIVATE "${CMAKE_CURRENT_SOURCE_DIR}")
target_link_libraries(snippets PRIVATE spla::dense spla::metis spla::mpi Eigen3::Eigen)
# A snippet leaves its results unused.
target_compile_options(snippets PRIVATE -w)

# That compiles the tutorial for the device. This runs it on the host, as a reader would.
set(tutorial "${PROJECT_SOURCE_DIR}/docs/tutorial.md")
add_custom_command(OUTPUT tutorial.cpp DEPENDS "${extractor}" "${tutorial}" VERBATIM
                   COMMAND Python3::Interpreter "${extractor}" --program tutorial.cpp "${tutorial}")
spla_add_program(tutorial "${CMAKE_CURRENT_BINARY_DIR}/tutorial.cpp")
spla_add_test(tutorial COMMAND $<TARGET_FILE:tutorial>)
set_tests_properties(tutorial PROPERTIES PASS_REGULAR_EXPRESSION "0\\.5[ \n]+1[ \n]+1\\.5\n")
