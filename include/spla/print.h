// Writes any container or view as text, for people to read.
#pragma once

#include <spla/formats/print.h>
