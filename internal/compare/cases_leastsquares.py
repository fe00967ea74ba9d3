"""Matrix products, least squares and exact leverage."""

import numpy as np
import scipy.linalg
import scipy.sparse

import inputs
from harness import case
from inputs import gaussian


def conditioned(rows, cols, exponent):
    """Return an Input whose singular values fall evenly in logarithm over that many decades."""

    def build():
        rng = np.random.default_rng([rows, cols])
        rotation = np.linalg.qr(rng.standard_normal((cols, cols)))[0]
        return rng.standard_normal((rows, cols)) @ (np.logspace(0, -exponent, cols)[:, None] * rotation)

    return inputs.Input(f"conditioned-{rows}x{cols}-1e{exponent}.npy", build)


def song_like(first):
    """Return an Input of 131,072 rows drawn from the songs, with a little noise, from a column on."""

    def build():
        rng = np.random.default_rng(1)
        songs = np.vstack([np.loadtxt(file, delimiter=",") for file in sorted(inputs.real_data("songs").iterdir())])
        return (rng.choice(songs, 131_072) + 0.01 * songs.std(axis=0) * rng.standard_normal((131_072, 91)))[:, first:]

    return inputs.Input(f"song-like-from-{first}.npy", build)


@inputs.cached("uneven-1000000x1000.npz")
def uneven():
    """Ten entries a row, in columns whose scales span six decades."""
    rng, n = np.random.default_rng(1), 1_000_000
    columns = rng.integers(1000, size=10 * n)
    values = rng.standard_normal(10 * n) * np.logspace(-3, 3, 1000)[columns]
    x = scipy.sparse.csr_matrix((values, columns, np.arange(0, 10 * n + 1, 10)), (n, 1000))
    x.sum_duplicates()
    return x


@inputs.cached("nearly-dependent-1000000x1000.npz")
def nearly_dependent():
    """The same with one column within 1e-9 of another."""
    x = uneven.value.tocsc()
    return scipy.sparse.hstack([x[:, :-1], x[:, 998] + 1e-9 * x[:, 999]])


@inputs.cached("one-hot-1000000x1000.npz")
def one_hot():
    """Ten factors of 100 levels each, with no reference level: rank 991."""
    n = 1_000_000
    columns = np.random.default_rng(1).integers(100, size=(n, 10)) + 100 * np.arange(10)
    return scipy.sparse.csr_matrix((np.ones(10 * n), columns.ravel(), np.arange(0, 10 * n + 1, 10)), (n, 1000))


def target(rows):
    return gaussian(rows, 1)


def dgels(x, y):
    size = int(scipy.linalg.lapack.dgels_lwork(*x.shape, y.shape[1])[0])
    return scipy.linalg.lapack.dgels(x, y, lwork=size)


def normal_equations(x, y):
    return scipy.linalg.cho_solve(scipy.linalg.cho_factor((x.T @ x).toarray()), x.T @ y)


def pseudo_normal_equations(x, y):
    return scipy.linalg.pinvh((x.T @ x).toarray()) @ (x.T @ y)


def dual_normal_equations(x, y):
    return x.T @ (scipy.linalg.pinvh((x @ x.T).toarray()) @ y)


def gelsd(x, y):
    return scipy.linalg.lstsq(x.toarray() if scipy.sparse.issparse(x) else x, y)


def qr_leverage(x):
    q = scipy.linalg.qr(x, mode="economic")[0]
    return np.einsum("ij,ij->i", q, q)


def svd_leverage(x):
    u = scipy.linalg.orth(x.toarray() if scipy.sparse.issparse(x) else x)
    return np.einsum("ij,ij->i", u, u)


def gram_leverage(x):
    inverse = scipy.linalg.pinvh((x.T @ x).toarray())
    blocks = (x[lo:lo + 10_000] for lo in range(0, x.shape[0], 10_000))
    return np.concatenate([np.ravel(b.multiply(b @ inverse).sum(axis=1)) for b in blocks])


def for_lapack(x):
    """Return the value in the order that spares LAPACK a transposition."""
    return x.value if scipy.sparse.issparse(x.value) else np.asfortranarray(x.value)


def product(rows, inner, cols):
    @case(f"product/{rows}x{inner}x{cols}")
    def _(run):
        a, b, out = gaussian(rows, inner), gaussian(cols + (cols == rows), inner), np.zeros((rows, cols + (cols == rows)))
        peer = run.peer("OpenBLAS", lambda v: np.matmul(v[0], v[1].T, out=out), setup=lambda: (a.value, b.value))
        run.report(run.ours("product", a=a, b=b), peer, target=0.8)


product(200, 200, 200)
product(2000, 2000, 2000)
product(2000, 784, 10_000)
product(131_072, 91, 91)

PEERS = {dgels: "LAPACK dgels", gelsd: "SciPy lstsq", normal_equations: "SciPy normal equations",
         pseudo_normal_equations: "SciPy normal equations", qr_leverage: "SciPy QR", svd_leverage: "SciPy SVD",
         dual_normal_equations: "SciPy normal equations", gram_leverage: "SciPy Gram inverse"}


def least_squares(name, x, rows, peer=dgels, goal=1, trial="least-squares", targets=1, **args):
    @case(f"lstsq/{name}")
    def _(run):
        y = gaussian(rows, targets)
        theirs = run.peer(PEERS[peer], lambda v: peer(*v), setup=lambda: (for_lapack(x), y.value))
        run.report(run.ours(trial, x=x, y=y, **args), theirs, target=goal)


TALL = 131_072
WEIGHTS = inputs.Input("weights-131072.npy", lambda: np.random.default_rng(1).exponential(size=TALL))

least_squares("tall", gaussian(TALL, 90), TALL, goal=12)
least_squares("tall-songs", song_like(1), TALL, goal=12)
least_squares("tall-1e6", conditioned(TALL, 90, 6), TALL, goal=6)
least_squares("tall-1e10", conditioned(TALL, 90, 10), TALL, goal=6)
least_squares("tall-options", song_like(1), TALL, intercept=1, weights=WEIGHTS, ridge=1)
least_squares("tall-float32", gaussian(TALL, 91, "float32"), TALL)
least_squares("tall-strided", gaussian(TALL, 90), TALL, form="strided")
least_squares("tall-transposed", gaussian(TALL, 90), TALL, form="transposed")
least_squares("tall-multi", gaussian(TALL, 90), TALL, trial="least-squares-multi", targets=50)
least_squares("tall-accumulated", gaussian(TALL, 90), TALL, trial="accumulate", block=10_000)
least_squares("tall-row-by-row", gaussian(TALL, 90), TALL, trial="accumulate", block=1)
least_squares("narrow", gaussian(2_000_000, 3), 2_000_000)
least_squares("medium", gaussian(20_000, 300), 20_000)
least_squares("square", gaussian(1500, 1500), 1500)
least_squares("large", gaussian(100_000, 1000), 100_000, goal=4)
least_squares("large-1e10", conditioned(100_000, 1000, 10), 100_000, goal=2)
least_squares("deficient", conditioned(5000, 1000, 30), 5000, gelsd)
least_squares("wide", gaussian(500, 10_000), 500, gelsd)
least_squares("wide-news", inputs.news, 1000, dual_normal_equations)
least_squares("sparse", uneven, 1_000_000, normal_equations, goal=5)
least_squares("sparse-one-hot", one_hot, 1_000_000, pseudo_normal_equations, intercept=1)
least_squares("sparse-1e9", nearly_dependent, 1_000_000, pseudo_normal_equations)


def exact_leverage(name, x, peer=qr_leverage, goal=1, **args):
    @case(f"leverage/exact-{name}")
    def _(run):
        run.report(run.ours("exact-leverage", x=x, **args), run.peer(PEERS[peer], peer, setup=lambda: for_lapack(x)), target=goal)


exact_leverage("tall", gaussian(TALL, 91), goal=20)
exact_leverage("tall-songs", song_like(0), goal=20)
exact_leverage("tall-1e4", conditioned(TALL, 91, 4), goal=10)
exact_leverage("tall-1e10", conditioned(TALL, 91, 10), goal=10)
exact_leverage("tall-float32", gaussian(TALL, 91, "float32"))
exact_leverage("narrow", gaussian(2_000_000, 3))
exact_leverage("medium", gaussian(20_000, 300))
exact_leverage("wide", gaussian(500, 10_000), svd_leverage)
exact_leverage("sparse", uneven, gram_leverage)
exact_leverage("sparse-one-hot", one_hot, gram_leverage)


@case("leverage/influence")
def influence(run):
    """A fit and every row's influence, against the QR that they would start from."""
    x = song_like(1)
    run.report(run.ours("influence", x=x, y=target(TALL)), run.peer("SciPy QR", qr_leverage, setup=lambda: for_lapack(x)))


def small(rows, cols):
    def against_gonum(run, ours, theirs):
        args = {"x": gaussian(rows, cols), "y": target(rows)}
        peer = run.ours(theirs, **args)
        peer.name = "gonum"
        run.report(run.ours(ours, **args), peer)

    case(f"lstsq/small-{rows}x{cols}")(lambda run: against_gonum(run, "least-squares", "gonum-solve"))
    case(f"leverage/exact-small-{rows}x{cols}")(lambda run: against_gonum(run, "exact-leverage", "gonum-leverage"))


small(20, 3)
small(500, 10)
small(2000, 30)
