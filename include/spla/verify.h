// Checks what a matrix's arrays hold. It names the first fault, where a product only gives NaN.
#pragma once

#include <spla/formats/verify.h>
