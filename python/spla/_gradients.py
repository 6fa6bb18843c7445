"""PyTorch's gradient of y = A x, of y = inv(A) x, and of the same with A's adjoint."""

from typing import Any

import torch

from ._operators import Operator


class Mapping(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, values: Any, x: Any, operator: Operator, is_adjoint: bool) -> Any:
        y = operator._map(x, is_adjoint)
        # The operator may read the other arrays again, so PyTorch must watch them too.
        A = operator._matrix
        watched = [part for part in (A.values, A.indices, A.offsets) if torch.is_tensor(part)]
        ctx.save_for_backward(y if operator._is_inverse else x, *watched)
        ctx.operator, ctx.matrix, ctx.is_adjoint = operator, A, is_adjoint
        return y

    @staticmethod
    def backward(ctx: Any, of_y: Any) -> tuple[Any, Any, None, None]:
        operator, A = ctx.operator, ctx.matrix
        if operator._matrix is not A:
            raise RuntimeError(f"the {type(operator).__name__} took new values before backward()")
        if of_y._is_zerotensor():  # which has no memory
            of_y = of_y.new_zeros(of_y.shape).clone()
        right = ctx.saved_tensors[0]
        of_x = of_values = None
        if ctx.needs_input_grad[1] or operator._is_inverse:
            of_x = operator._apply(of_y, not ctx.is_adjoint)
        if ctx.needs_input_grad[0]:
            # The gradient of a dense matrix is left right^H. A's is its entries at the pattern.
            left = -1 * of_x if of_x is not None and operator._is_inverse else of_y
            if ctx.is_adjoint:
                left, right = right, left
            lines = torch.repeat_interleave(A.offsets.diff().long(), output_size=len(A.indices))
            rows, columns = (lines, A.indices.long())[:: -1 if A.is_by_columns else 1]
            of_values = left[rows] * right[columns].conj()
            if of_values.ndim == 2:
                of_values = of_values.sum(1)
        return of_values, of_x, None, None
