"""Right answers, as the caller's kind of array."""

import numpy as np
import pytest
import scipy.linalg
import scipy.sparse as sp
import scipy.sparse.linalg
from systems import assert_close, dominant, poisson, scattered, values

import spla

DTYPES = ["float32", "float64", "complex64", "complex128"]


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("layout", ["csr", "csc", "coo"])
def test_products_and_solves(lib, rng, dtype, layout):
    wide, square = scattered(rng, 7, 30, dtype), dominant(rng, 30, dtype)
    W, A = lib.sparse(wide.asformat(layout)), lib.sparse(square.asformat(layout))
    plan, factor, dense = spla.plan(W, adjoint=True), spla.factorize(A), square.toarray()
    for x in (values(rng, 30, dtype), values(rng, (30, 3), dtype)):
        given = lib.dense(x)
        for found, wanted in [
            (spla.multiply(W, given), wide @ x),
            (plan @ given, wide @ x),
            (plan.rmatvec(given[:7]), wide.conj().T @ x[:7]),
            (spla.solve(A, given), np.linalg.solve(dense, x)),
            (factor.solve(given), np.linalg.solve(dense, x)),
            (factor.solve(given, "T"), np.linalg.solve(dense.T, x)),
            (factor.solve(given, "H"), np.linalg.solve(dense.conj().T, x)),
        ]:
            assert type(found) is type(given)
            assert lib.back(found).dtype == dtype.replace("complex64", "complex128")
            assert_close(lib.back(found).astype(dtype), wanted)


def test_strides_and_mixed_types(lib, rng):
    A = dominant(rng, 20)
    factor, x = spla.factorize(lib.sparse(A)), values(rng, (40, 40), "complex128")
    for cut in (
        lambda x: x[::2, 3],
        lambda x: x[:20, :2].real,
        lambda x: x[:1, :20].T.conj(),
        lambda x: x.imag[:3, :20].T,
    ):
        wanted = np.linalg.solve(A.toarray(), cut(x))
        assert_close(lib.back(factor.solve(cut(lib.dense(x)))), wanted)
    single = A.astype("float32")
    for b in (x[0, :20], x[0, :20].real):
        found = lib.back(spla.solve(lib.sparse(single), lib.dense(b)))
        assert found.dtype == b.dtype
        assert_close(found, np.linalg.solve(single.toarray().astype(float), b))
    assert_close(
        lib.back(factor @ lib.dense(np.arange(20))), np.linalg.solve(A.toarray(), range(20))
    )


def test_host_arrays_of_any_kind(rng):
    class Bare:
        def __dlpack__(self, **settings):
            return np.ones(2).__dlpack__(**settings)

        def __dlpack_device__(self):
            return 1, 0

    A = sp.dok_matrix(np.array([[2, 0], [1, 1]]))
    frozen = np.broadcast_to(1.0, 2)
    for b in ([1, 1], np.ones(2, ">f8"), frozen, Bare(), np.ones(4)[::-2], np.ones(2, bool)):
        assert spla.solve(A, b).tolist() == [0.5, 0.5]
    assert spla.multiply(sp.csr_matrix((0, 3)), np.ones(3)).shape == (0,)
    assert spla.multiply(sp.csr_matrix((3, 0)), np.ones(0)).tolist() == [0, 0, 0]
    assert spla.solve(A, np.ones((2, 0))).shape == (2, 0)


def test_new_values(lib, rng):
    A, b = dominant(rng, 25, is_hermitian=True), values(rng, 25, float)
    factor, plan = spla.factorize(lib.sparse(A)), spla.plan(lib.sparse(A))
    assert factor.method == "cholesky"
    A.data += rng.random(A.nnz)
    factor.refactor(lib.sparse(A))
    plan.update_values(lib.sparse(A))
    assert factor.method == "lu"
    assert_close(lib.back(plan @ lib.dense(b)), A @ b)
    assert_close(lib.back(factor @ lib.dense(A @ b)), b)


def test_least_squares_and_reports(lib, rng):
    A, b = sp.vstack([dominant(rng, 9), scattered(rng, 20, 9)], "csr"), values(rng, 29, float)
    x, report = spla.solve(lib.sparse(A), lib.dense(b), return_report=True)
    assert_close(lib.back(x), np.linalg.lstsq(A.toarray(), b, rcond=None)[0])
    assert report.method in repr(report)
    assert 0 < report.error_estimate < 1e-12
    floating = sp.csr_matrix([[1.0, -1], [-1, 1]])
    with pytest.warns(spla.AccuracyWarning, match="singular"):
        x = spla.solve(lib.sparse(floating), lib.dense([1.0, -1]))
    assert_close(floating @ lib.back(x), np.array([1, -1]))


@pytest.mark.parametrize("method", ["auto", "classical"])
def test_multigrid(lib, rng, method):
    A, b = poisson(40), values(rng, 1600, float)
    cycle = spla.multigrid(lib.sparse(A), method)
    for scale in (1, 3):
        cycle.update_values(lib.sparse(scale * A))
        x = lib.back(cycle.solve(lib.dense(b), rtol=1e-10, maxiter=25))
        assert np.linalg.norm(scale * A @ x - b) < 1.1e-10 * np.linalg.norm(b)
    with pytest.raises(spla.NumericalError, match="iteration_limit"):
        spla.multigrid(lib.sparse(A), near_null_space=lib.dense(b * 0 + 1)).solve(
            lib.dense(b), maxiter=1
        )


@pytest.mark.parametrize("library", ["scipy", "cupyx.scipy"])
def test_linear_operators(rng, library):
    solvers = pytest.importorskip(f"{library}.sparse.linalg")
    arrays = pytest.importorskip("numpy" if library == "scipy" else "cupy")
    A = pytest.importorskip(f"{library}.sparse").csr_matrix(poisson(40))
    b = arrays.array(values(rng, 1600, float))
    for M, steps in [(spla.multigrid(A), 12), (spla.factorize(A), 2)]:
        x, failure = solvers.cg(spla.plan(A), b, M=M, maxiter=steps, atol=0)
        assert failure == 0
        assert arrays.linalg.norm(A @ x - b) < 1e-4 * arrays.linalg.norm(b)


@pytest.mark.parametrize("dtype", ["float64", "complex128"])
@pytest.mark.parametrize("has_mass", [False, True])
def test_eigsh(lib, rng, dtype, has_mass):
    A = (dominant(rng, 60, dtype, True) - 60.5 * sp.identity(60)).tocsr()
    M = sp.diags(rng.uniform(1, 2, 60) if has_mass else np.ones(60), format="csr")
    spectrum = scipy.linalg.eigh(A.toarray(), M.toarray(), eigvals_only=True)
    for choice, distance in [
        ({}, -abs(spectrum)),
        ({"which": "SM"}, abs(spectrum)),
        ({"which": "LA"}, -spectrum),
        ({"which": "SA"}, spectrum),
        ({"sigma": 1.5}, abs(spectrum - 1.5)),
    ]:
        found = spla.eigsh(lib.sparse(A), 3, lib.sparse(M) if has_mass else None, **choice)
        w, v = map(lib.back, found)
        np.testing.assert_allclose(w, np.sort(spectrum[np.argsort(distance)[:3]]), rtol=1e-9)
        np.testing.assert_allclose(A @ v, M @ v * w, atol=1e-6)
        np.testing.assert_allclose(v.conj().T @ (M @ v), np.eye(3), atol=1e-9)


def test_eigsh_by_multigrid(lib):
    w = spla.eigsh(
        lib.sparse(poisson(30)), 3, which="SA", multigrid=True, return_eigenvectors=False
    )
    first, second = 2 - 2 * np.cos(np.pi * np.array([1, 2]) / 31)
    np.testing.assert_allclose(lib.back(w), [2 * first, first + second, first + second], rtol=1e-8)


def test_batch(lib, rng):
    A, b = dominant(rng, 12), values(rng, (5, 12), float)
    members = A.data + rng.random((5, A.nnz))
    wanted = np.array(
        [
            np.linalg.solve(sp.csr_matrix((own, A.indices, A.indptr)).toarray(), right)
            for own, right in zip(members, b, strict=True)
        ]
    )
    batch = spla.batch(lib.sparse(A), lib.dense(members))
    assert_close(lib.back(batch.solve(lib.dense(b))), wanted)
    members[4] = 0
    batch.refactor(lib.dense(members))
    x, failures = batch.solve(lib.dense(b), return_failures=True)
    assert failures == {4: "singular"}
    assert_close(lib.back(x)[:4], wanted[:4])
    with pytest.raises(spla.NumericalError, match="member 4"):
        batch.solve(lib.dense(b))
