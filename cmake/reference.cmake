# The target `reference`: every public name's doc comment as HTML, by Doxygen.
find_package(Doxygen QUIET)
if(NOT DOXYGEN_FOUND)
  return()
endif()

set(DOXYGEN_HTML_OUTPUT reference)
set(DOXYGEN_STRIP_FROM_PATH "${PROJECT_SOURCE_DIR}/include")
set(DOXYGEN_STRIP_FROM_INC_PATH "${PROJECT_SOURCE_DIR}/include")
set(DOXYGEN_EXTRACT_ALL YES)
set(DOXYGEN_JAVADOC_AUTOBRIEF YES)
# Overloads share the comment of the first, so they stay in its order.
set(DOXYGEN_SORT_MEMBER_DOCS NO)
set(DOXYGEN_HAVE_DOT NO)
set(DOXYGEN_QUIET YES)
set(DOXYGEN_WARN_IF_DOC_ERROR YES)
set(DOXYGEN_WARN_AS_ERROR FAIL_ON_WARNINGS)
# scripts/reference reads this to find names with no comment.
set(DOXYGEN_GENERATE_XML YES)
set(DOXYGEN_XML_OUTPUT reference-xml)
set(DOXYGEN_XML_PROGRAMLISTING NO)
# Owners inherit public members from bases in `detail`, so that namespace is read too.
set(DOXYGEN_INLINE_INHERITED_MEMB YES)
set(DOXYGEN_EXCLUDE_SYMBOLS with_blas with_zlib)
# The only public names in the back ends are the vendor libraries' handles and descriptors.
file(GLOB_RECURSE DOXYGEN_EXCLUDE "${PROJECT_SOURCE_DIR}/include/spla/backend/*")
list(FILTER DOXYGEN_EXCLUDE EXCLUDE REGEX "_(handle|descriptor)\\.h$")
set(DOXYGEN_SHOW_FILES NO)
set(DOXYGEN_MACRO_EXPANSION YES)
set(DOXYGEN_INCLUDE_PATH "${PROJECT_SOURCE_DIR}/include")
set(DOXYGEN_PREDEFINED __cplusplus=202002L SPLA_HOST_DEVICE= SPLA_HAS_CUDA=1 SPLA_HAS_THRUST=1
    SPLA_HAS_KERNELS=1 SPLA_WITH_BLAS SPLA_WITH_ZLIB "__has_include(header)=1"
    "SPLA_OCCUPANCY(threads,blocks)=")
# Doxygen takes a friend class for a member that it cannot find.
set(DOXYGEN_INPUT_FILTER "sed -e '/^ *friend [^(]*$/d'")
doxygen_add_docs(reference include COMMENT "Writing reference/namespacespla.html")
