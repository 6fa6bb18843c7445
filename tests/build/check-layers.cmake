# Fails if a header includes a later layer, or takes a name that other packages install.
# Usage: cmake -Droot=<the spla include folder> -P check-layers.cmake
cmake_minimum_required(VERSION 3.22)

# "top" is the headers directly in the root. One named after a folder belongs to that folder's layer.
set(layers
    "core|version"
    "views"
    "backend"
    "top|detail|blas|multiply"
    "io|interop|gallery|graph|dense"
    "relaxation|precond|krylov|eigen|direct"
    "distributed"
    "all")

function(find_layer result name)
  set(${result} "" PARENT_SCOPE)
  set(number 0)
  foreach(layer IN LISTS layers)
    if(name MATCHES "^(${layer})(/|\\.h$)")
      set(${result} ${number} PARENT_SCOPE)
      return()
    endif()
    math(EXPR number "${number} + 1")
  endforeach()
  if(NOT name MATCHES "/")
    find_layer(number top.h)
    set(${result} ${number} PARENT_SCOPE)
  endif()
endfunction()

file(GLOB_RECURSE headers RELATIVE "${root}" "${root}/*")
if(NOT headers)
  message(FATAL_ERROR "There are no headers in ${root}")
endif()

foreach(header IN LISTS headers)
  if(header MATCHES "^([^/]*\\.hpp|(spla|config|context|types|errors|gemm)\\.h)$")
    message(SEND_ERROR "${header} is a name that other packages install in include/spla")
  endif()
  find_layer(own "${header}")
  if(own STREQUAL "")
    message(SEND_ERROR "${header} is in no layer")
  endif()
  file(STRINGS "${root}/${header}" lines REGEX "^ *# *include")
  foreach(line IN LISTS lines)
    if(line MATCHES "include *\"")
      message(SEND_ERROR "${header} has a quoted include, which hides its layer")
    elseif(line MATCHES "<spla/(.*\\.h)>")
      set(included "${CMAKE_MATCH_1}")
      find_layer(other "${included}")
      if(other GREATER own)
        message(SEND_ERROR "${header} includes ${included} from a later layer")
      endif()
    endif()
  endforeach()
endforeach()
