# Fails if a header includes a later module, if a facade holds code, or if a header takes a name that
# other packages install.
# Usage: cmake -Droot=<the spla include folder> -P check-layers.cmake
cmake_minimum_required(VERSION 3.22)

# Each folder includes only those before it. "facade" stands for the headers directly in the root.
set(modules core views backend primitives formats blas multiply algebra plan triangular io gallery
            interop graph dense iterative direct krylov eigen relaxation precond solve compiled
            distributed facade)

function(find_module result header)
  set(module facade)
  if(header MATCHES "^([^/]*)/")
    set(module ${CMAKE_MATCH_1})
  endif()
  list(FIND modules ${module} number)
  set(${result} ${number} PARENT_SCOPE)
endfunction()

file(GLOB_RECURSE headers RELATIVE "${root}" "${root}/*")
if(NOT headers)
  message(FATAL_ERROR "There are no headers in ${root}")
endif()

foreach(header IN LISTS headers)
  if(header MATCHES "^([^/]*\\.hpp|(spla|config|context|types|errors|gemm)\\.h)$")
    message(SEND_ERROR "${header} is a name that other packages install in include/spla")
  endif()
  find_module(own "${header}")
  if(own EQUAL -1)
    message(SEND_ERROR "${header} is in no module")
  endif()
  file(STRINGS "${root}/${header}" code REGEX "^[^/]*[;{]")
  if(code AND NOT header MATCHES "/")
    message(SEND_ERROR "${header} is a facade but holds code")
  endif()
  file(STRINGS "${root}/${header}" lines REGEX "^ *# *include")
  foreach(line IN LISTS lines)
    if(line MATCHES "include *\"")
      message(SEND_ERROR "${header} has a quoted include, which hides its module")
    elseif(line MATCHES "<spla/(.*\\.h)>")
      set(included "${CMAKE_MATCH_1}")
      find_module(other "${included}")
      if(other GREATER own OR "${header} ${included}" MATCHES "^direct/symbolic/.* direct/.*cholesky")
        message(SEND_ERROR "${header} includes ${included} from a later module")
      endif()
    endif()
  endforeach()
endforeach()
