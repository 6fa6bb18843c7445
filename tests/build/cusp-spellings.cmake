# CUSP's spellings that must not compile, and whose first error must say what to write.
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
