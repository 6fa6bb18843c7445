// The memory spaces, and the context that says where device work runs and allocates.
//   spla::multiply(spla::context(stream), A, x, y);
#pragma once

#include <spla/core/context.h>
#include <spla/core/cuda_status.h>
#include <spla/core/interruption.h>
#include <spla/core/memory_space.h>
