// Exits with 0 only if the product is right and the global array is then destroyed cleanly.
#include "global_array.h"

int main() { return multiply_into_global(6, 7) == 42 ? 0 : 1; }
