// Another name for <spla/blas.h>.
#pragma once

#include <spla/blas.h>
