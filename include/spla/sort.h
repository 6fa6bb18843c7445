// Sorts triplets, and arrays with integer keys.
//   spla::sort_by_row_and_column(rows, columns, values);
#pragma once

#include <spla/algebra/sort.h>
