// spla::complex and spla::norm_type.
#pragma once

#include <spla/core/complex.h>
