// What GPUs and CUDA versions this machine has. Nothing here throws for lack of a driver.
#pragma once

#include <spla/core/system.h>
