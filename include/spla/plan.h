// A matrix analysed once, for fast products with many vectors.
#pragma once

#include <spla/plan/plan.h>
