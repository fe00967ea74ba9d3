"""Least squares and leverage scores."""

import numpy as np
import scipy.fft
import scipy.linalg
import scipy.sparse

import inputs
from harness import case, close
from inputs import gaussian

TALL = 131_072


def conditioned(rows, cols, exponent):
    """Return an Input whose singular values fall evenly in logarithm over that many decades."""

    def build():
        rng = np.random.default_rng([rows, cols])
        rotation = np.linalg.qr(rng.standard_normal((cols, cols)))[0]
        scales = np.logspace(0, -exponent, cols)
        return rng.standard_normal((rows, cols)) @ (scales[:, None] * rotation)

    return inputs.Input(f"conditioned-{rows}x{cols}-1e{exponent}.npy", build)


@inputs.cached("uneven-1000000x1000.npz")
def uneven():
    """Ten entries a row, in columns whose scales span six decades."""
    rng, n = np.random.default_rng(1), 1_000_000
    columns = rng.integers(1000, size=10 * n)
    values = rng.standard_normal(10 * n) * np.logspace(-3, 3, 1000)[columns]
    x = scipy.sparse.csr_matrix((values, columns, np.arange(0, 10 * n + 1, 10)), (n, 1000))
    x.sum_duplicates()
    return x


def for_lapack(x):
    """Return the value in the order that spares LAPACK a transposition."""
    return x.value if scipy.sparse.issparse(x.value) else np.asfortranarray(x.value)


def dense(x):
    return x.toarray() if scipy.sparse.issparse(x) else x


def dgels(x, y):
    size = int(scipy.linalg.lapack.dgels_lwork(*x.shape, y.shape[1])[0])
    return scipy.linalg.lapack.dgels(x, y, lwork=size)[1][:x.shape[1]]


def normal_equations(x, y):
    """The fastest way and an unstable one: it squares the condition number, and fails from 1e8."""
    return scipy.linalg.cho_solve(scipy.linalg.cho_factor(dense(x.T @ x)), x.T @ y)


def gelsd(x, y):
    return scipy.linalg.lstsq(x, y)[0]


def qr_leverage(x):
    q = scipy.linalg.qr(x, mode="economic")[0]
    return np.einsum("ij,ij->i", q, q)


def gram_leverage(x):
    factor = scipy.linalg.cho_factor((x.T @ x).toarray())
    inverse = scipy.linalg.cho_solve(factor, np.eye(x.shape[1]))
    blocks = (x[lo:lo + 10_000] for lo in range(0, x.shape[0], 10_000))
    return np.concatenate([np.ravel(b.multiply(b @ inverse).sum(axis=1)) for b in blocks])


PEERS = {
    dgels: "LAPACK dgels",
    gelsd: "LAPACK dgelsd",
    normal_equations: "SciPy normal equations",
    qr_leverage: "SciPy QR",
    gram_leverage: "SciPy Gram inverse",
}

# At a condition number of 1e10, two stable methods agree to about 1e10 · 2⁻⁵³, times a modest
# factor that grows with the size.
SAME_AT_1E10 = close(1e-3)


def least_squares(name, x, rows, targets, check=close(), trial="least-squares", **args):
    """Declare a fit of a Gaussian y. targets has the ratio to reach against each peer."""

    @case(f"lstsq/{name}")
    def _(run):
        y = gaussian(rows, 1)
        ours = run.ours(trial, x=x, y=y, **args)
        for solve, target in targets.items():
            peer = run.peer(PEERS[solve], lambda v: solve(*v),
                            setup=lambda: (for_lapack(x), y.value))
            run.report(ours, peer, target, check=check)


least_squares("tall", gaussian(TALL, 90), TALL, {dgels: 12, normal_equations: 1})
least_squares("tall-1e10", conditioned(TALL, 90, 10), TALL, {dgels: 6}, SAME_AT_1E10)
least_squares("large", gaussian(100_000, 1000), 100_000, {dgels: 4, normal_equations: 1})
least_squares("large-1e10", conditioned(100_000, 1000, 10), 100_000, {dgels: 2}, SAME_AT_1E10)
least_squares("sparse", uneven, 1_000_000, {normal_equations: 5})
least_squares("narrow", gaussian(2_000_000, 3), 2_000_000, {dgels: 1, normal_equations: 1})
least_squares("square", gaussian(1500, 1500), 1500, {dgels: 1})
least_squares("wide", gaussian(500, 10_000), 500, {gelsd: 1})
least_squares("accumulated", gaussian(TALL, 90), TALL, {dgels: 1}, trial="accumulate", block=10_000)


def exact_leverage(name, x, scores, target, check=close()):
    @case(f"leverage/exact-{name}")
    def _(run):
        ours = run.ours("exact-leverage", x=x)
        peer = run.peer(PEERS[scores], scores, setup=lambda: for_lapack(x))
        run.report(ours, peer, target, check=check)


exact_leverage("tall", gaussian(TALL, 91), qr_leverage, 20)
exact_leverage("tall-1e10", conditioned(TALL, 91, 10), qr_leverage, 10, SAME_AT_1E10)
exact_leverage("medium", gaussian(20_000, 300), qr_leverage, 1)
exact_leverage("sparse", uneven, gram_leverage, 1)


def sketched_leverage(x, rows, dim):
    """The assignment's algorithm as it is usually written, with a DCT on one thread."""
    rng = np.random.default_rng(1)
    signed = x * rng.choice([-1.0, 1.0], (len(x), 1))
    spectrum = scipy.fft.dct(signed, axis=0, norm="ortho", overwrite_x=True)
    sketch = spectrum[rng.choice(len(x), rows, replace=False)] * np.sqrt(len(x) / rows)
    z = x @ (np.linalg.pinv(sketch) @ rng.standard_normal((rows, dim)))
    return np.einsum("ij,ij->i", z, z) / dim


@case("approximate/handout")
def handout(run):
    """Approximate leverage of 131,072 × 91, with c1 = 1500 and c2 = 12."""
    x, rows, dim = gaussian(TALL, 91), 1500, 12
    exact = qr_leverage(x.value)

    def spread(timing):
        """Estimates are right up to a common factor, which does not move this measure."""
        return np.std(np.log(timing.answer.ravel() / exact))

    peer = run.peer("the same steps in SciPy", lambda x: sketched_leverage(x, rows, dim),
                    setup=lambda: x.value)
    for kind, target in ("dct", 3), ("sparse-sign", 8):
        ours = run.ours("approximate-leverage", x=x, kind=kind, rows=rows, dim=dim)
        run.report(ours, peer, target, kind, check=lambda a, b: spread(a) <= 1.1 * spread(b))
