// Status text, versions and handles of cuSPARSE, cuBLAS and cuSOLVER; link only those you call.
//   cublasHandle_t handle = spla::cublas::handle(ctx);
#pragma once

#include <spla/backend/cuda/cublas_handle.h>
#include <spla/backend/cuda/cusolver_handle.h>
#include <spla/backend/cuda/cusparse_handle.h>
#include <spla/memory.h>
