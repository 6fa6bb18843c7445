// The exceptions that spla throws.
#pragma once

#include <spla/core/exception.h>
