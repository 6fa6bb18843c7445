// When an iterative solve should stop, and the residuals on its way.
#pragma once

#include <spla/iterative/monitor.h>
