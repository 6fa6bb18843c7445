// Sorts triplets, and arrays with integer keys.
//
// Each sort is stable and in place, on vectors in one space. It waits to look at the keys, but not
// for its result. It throws `invalid_input_exception` if the vectors differ in size or share
// memory; they are then as they were.
#pragma once

#include <spla/algebra/sort.h>
