// Removes a matrix's small entries.
#pragma once

#include <spla/algebra/kept_entries.h>
