"""PyTorch's gradients, against differences."""

import pytest
import scipy.sparse as sp
from systems import assert_close, dominant, poisson, scattered, values

import spla

torch = pytest.importorskip("torch")

CALLS = {
    "multiply": spla.multiply,
    "plan": lambda A, x: spla.plan(A, adjoint=True) @ x,
    "adjoint plan": lambda A, x: spla.plan(A, adjoint=True).rmatvec(x),
    "solve": spla.solve,
    "factor": lambda A, b: spla.factorize(A).solve(b),
    "transposed factor": lambda A, b: spla.factorize(A).solve(b, "T"),
}


def with_values(tensors, A, data):
    return spla.Csr(data, tensors.dense(A.indices), tensors.dense(A.indptr), A.shape)


@pytest.mark.parametrize("call", CALLS)
@pytest.mark.parametrize(
    ("dtype", "shape", "is_hermitian"),
    [("float64", (5,), False), ("float64", (5, 2), True), ("complex128", (5,), False)],
)
def test_gradcheck(tensors, rng, call, dtype, shape, is_hermitian):
    A = dominant(rng, 5, dtype, is_hermitian)
    inputs = [tensors.dense(x).requires_grad_() for x in (A.data, values(rng, shape, dtype))]

    def mapping(data, x):
        return CALLS[call](with_values(tensors, A, data), x)

    assert torch.autograd.gradcheck(mapping, inputs, nondet_tol=1e-12, fast_mode=inputs[0].is_cuda)
    assert torch.autograd.gradgradcheck(mapping, inputs, nondet_tol=1e-12, fast_mode=True)


@pytest.mark.parametrize("layout", ["coo", "csr", "csc"])
def test_sparse_tensors_get_sparse_gradients(tensors, rng, layout):
    if layout != "coo" and torch.__version__ < "2":
        pytest.skip("this PyTorch has no gradient for a compressed tensor's values")
    A, x, weights = scattered(rng, 6, 9), values(rng, 9, float), values(rng, 6, float)
    leaf = tensors.sparse(A.asformat(layout)).requires_grad_()
    (gradient,) = torch.autograd.grad(
        spla.multiply(leaf, tensors.dense(x)), leaf, tensors.dense(weights)
    )
    assert_close(tensors.back(gradient.to_dense()), weights[:, None] * x * (A.toarray() != 0))


def test_no_gradient_is_stale_or_dropped(tensors):
    A = poisson(3)
    data, b = tensors.dense(A.data).requires_grad_(), tensors.dense([1.0] * 9)
    matrix = with_values(tensors, A, data)
    factor = spla.factorize(matrix)
    x = factor.solve(b)
    factor.refactor(matrix)
    with pytest.raises(RuntimeError, match="new values"):
        x.sum().backward()
    with torch.no_grad():
        data *= 2
    with pytest.raises(RuntimeError, match="changed"):
        factor.solve(b)
    tall = tensors.sparse(sp.vstack([A, A], "csr"))
    for call in (
        lambda: spla.eigsh(matrix, 1),
        lambda: spla.multigrid(matrix).solve(b),
        lambda: spla.multigrid(matrix) @ b,
        lambda: spla.solve(tall, b.repeat(2).requires_grad_()),
    ):
        with pytest.raises(NotImplementedError, match="no gradient"):
            call()


@pytest.mark.parametrize("call", [spla.solve, spla.multiply])
def test_a_scipy_matrix_may_change_before_backward(call):
    A, b = sp.csr_matrix([[2.0, 1], [0, 2]]), torch.ones(2, dtype=torch.double, requires_grad=True)
    dense = torch.tensor(A.toarray())
    x = call(A, b)
    A.data *= 3
    x.sum().backward()
    assert torch.equal(b.grad, (dense.inverse() if call is spla.solve else dense).sum(0))


def test_forward_mode_is_refused_and_warnings_remain(tensors):
    A, b = tensors.sparse(sp.csr_matrix([[1.0, -2], [-1, 2]])), tensors.dense([1.0, -1])
    with pytest.warns(spla.AccuracyWarning):
        spla.solve(A, b.clone().requires_grad_())
    with torch.autograd.forward_ad.dual_level(), pytest.raises(RuntimeError, match="jvp"):
        spla.multiply(A, torch.autograd.forward_ad.make_dual(b, b))
