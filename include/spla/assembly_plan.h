// The order of a list of triplets, found once for many sets of values.
#pragma once

#include <spla/algebra/assemble.h>
