// Status text, versions and a context's handles for cuSPARSE, cuBLAS and cuSOLVER. A program links
// only the libraries whose functions it calls.
#pragma once

#include <spla/backend/cuda/cublas_handle.h>
#include <spla/backend/cuda/cusolver_handle.h>
#include <spla/backend/cuda/cusparse_handle.h>
#include <spla/memory.h>
