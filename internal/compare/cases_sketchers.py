"""Row sketches."""

import numpy as np
import scipy.fft
import scipy.sparse

import inputs
from harness import case

TALL = inputs.gaussian(131_072, 91)


@inputs.cached("sparse-1000000x1000.npz")
def tall_sparse():
    return scipy.sparse.random(1_000_000, 1000, density=0.01, format="csr", rng=np.random.default_rng(1))


def dct_sketch(x, rows, workers):
    rng, n = np.random.default_rng(1), x.shape[0]
    if scipy.sparse.issparse(x):
        x = x.toarray()
    signed = x * rng.choice(np.array([-1, 1], x.dtype), (n, 1))
    spectrum = scipy.fft.dct(signed, axis=0, norm="ortho", overwrite_x=True, workers=workers)
    return spectrum[rng.choice(n, rows, replace=False)] * np.sqrt(n / rows)


def sparse_sign_sketch(x, rows, _workers):
    rng, n = np.random.default_rng(1), x.shape[0]
    places = rng.integers(rows // 8, size=(n, 8), dtype=np.int32) + np.arange(8, dtype=np.int32) * (rows // 8)
    values = rng.choice(np.array([-1, 1], x.dtype) / 8**0.5, 8 * n)
    sketch = scipy.sparse.csc_matrix((values, places.ravel(), np.arange(0, 8 * n + 1, 8)), (rows, n)) @ x
    return sketch.toarray() if scipy.sparse.issparse(sketch) else sketch


def sample_rows(x, rows, _workers):
    np.asarray_chkfinite(x.data if scipy.sparse.issparse(x) else x)
    p = np.full(x.shape[0], 1 / x.shape[0])
    chosen = np.random.default_rng(1).choice(len(p), rows, p=p)
    drawn = x[chosen].toarray() if scipy.sparse.issparse(x) else x[chosen]
    return drawn / np.sqrt(rows * p[chosen, None])


SHAPES = {
    "tall": (TALL, 1500, ""),
    "strided": (TALL, 1500, "strided"),
    "transposed": (TALL, 1500, "transposed"),
    "float32": (inputs.gaussian(131_072, 91, "float32"), 1500, ""),
    "prime": (inputs.gaussian(100_003, 40), 800, ""),
    "wide": (inputs.gaussian(20_000, 1000), 4000, ""),
    "column": (inputs.gaussian(131_072, 1), 1500, ""),
    "small": (inputs.gaussian(2003, 10), 500, ""),
    "tiny": (inputs.gaussian(20, 3), 8, ""),
    "news": (inputs.news, 200, ""),
    "news-csc": (inputs.news, 200, "csc"),
}


def declare(kind, peer, shapes):
    for shape, (x, rows, form) in shapes.items():

        @case(f"sketch/{kind}-{shape}")
        def _(run, x=x, rows=rows, form=form):
            ours = run.ours("sketch", x=x, kind=kind, rows=rows, form=form)
            run.report(ours, run.peer("SciPy", lambda v: peer(v, rows, run.workers), setup=lambda: x.stored(form)))


declare("dct", dct_sketch, SHAPES)
declare("sparse-sign", sparse_sign_sketch, SHAPES | {"csr": (tall_sparse, 4000, "")})
declare("sampler", sample_rows, SHAPES)
