"""Random projections. The two sides draw different matrices, so both are held to the theory."""

import numpy as np
import scipy.sparse

import inputs
from harness import case

# Each input, with the dimension that it is projected to.
SHAPES = {
    "news": (inputs.news_tfidf, 256),
    "short-texts": (inputs.short_tfidf, 128),
    "dense": (inputs.gaussian(20_000, 1000), 100),
}


def keeps_lengths(x, dim):
    """Return a check that our squared lengths err as a Gaussian map's do, or as the peer's do."""
    squares = x.multiply(x) if scipy.sparse.issparse(x) else x * x
    before = np.asarray(squares.sum(axis=1)).ravel()

    def error(timing):
        after = np.einsum("ij,ij->i", timing.answer, timing.answer)
        return np.sqrt(np.mean((after[before > 0] / before[before > 0] - 1) ** 2))

    return lambda ours, peer: error(ours) <= 1.2 * max(error(peer), np.sqrt(2 / dim))


def estimator(kind, dim):
    from sklearn import random_projection

    if kind == "gaussian":
        return random_projection.GaussianRandomProjection(dim, random_state=1)
    return random_projection.SparseRandomProjection(dim, dense_output=True, random_state=1)


def declare(kind, shape, x, dim):
    @case(f"projection/{kind}-{shape}")
    def _(run):
        """Drawing the matrix and projecting every row."""
        ours = run.ours("project", x=x, kind=kind, dim=dim)
        peer = run.peer("scikit-learn", estimator(kind, dim).fit_transform, setup=lambda: x.value)
        target = 5 if (kind, shape) == ("gaussian", "news") else 1
        run.report(ours, peer, target, check=keeps_lengths(x.value, dim))


for key, value in SHAPES.items():
    declare("gaussian", key, *value)
    declare("sparse-sign", key, *value)
