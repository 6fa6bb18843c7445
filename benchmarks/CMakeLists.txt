find_package(CLI11 REQUIRED)
find_package(Eigen3 REQUIRED NO_MODULE)
find_package(OpenMP REQUIRED COMPONENTS CXX)

spla_add_program(multiply_host multiply_host.cpp LINK CLI11::CLI11 Eigen3::Eigen)
spla_add_program(read_matrix_market read_matrix_market.cpp LINK CLI11::CLI11)
if(spla_has_nvcc)
  spla_add_program(multiply_device multiply_device.cu LINK CLI11::CLI11 spla::cusparse)
endif()
