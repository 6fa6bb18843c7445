// Writes any container or view as text, for people to read.
//   spla::print(A, std::cout);
#pragma once

#include <spla/formats/print.h>
