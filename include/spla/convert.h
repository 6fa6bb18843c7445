// `convert(from, to)`, between any two formats, memory spaces and element types. It is documented
// in detail/conversion.h. What sorts comes with it, and so the product of two sparse matrices does.
#pragma once

#include <spla/detail/conversion.h>
#include <spla/detail/product/sparse_product.h>
#include <spla/detail/store_triplets.h>
