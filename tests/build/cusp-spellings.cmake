# CUSP's spellings that must compile, and those whose first error must say what to write instead.
function(spla_expect_refusal name message)
  string(TOUPPER ${name} macro)
  spla_add_test(error_${name} COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/expect-error" "${message}"
                "${CMAKE_CXX_COMPILER}" -fsyntax-only -DSPLA_HOST_ONLY -std=c++20 -D${macro}
                "-I${include_dir}" "${CMAKE_CURRENT_SOURCE_DIR}/cusp_spellings.cpp")
endfunction()

spla_expect_refusal(grid3d "neighbours::with_diagonals")
spla_expect_refusal(polynomial "polynomial_form::residual")
spla_expect_refusal(view_swap "std::swap(a, b)")
spla_expect_refusal(real_norm "abs_squared_functor")

spla_add_test(brings_containers COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/brings-containers"
              "${CMAKE_CXX_COMPILER}" "${include_dir}")
