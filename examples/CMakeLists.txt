if(spla_has_nvcc)
  spla_add_program(wrap_arrays wrap_arrays.cu)
endif()
