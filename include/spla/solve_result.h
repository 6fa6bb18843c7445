// How an iterative solve ended.
#pragma once

#include <spla/iterative/solve_result.h>
