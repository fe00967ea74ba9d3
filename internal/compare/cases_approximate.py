"""Approximate leverage scores."""

import numpy as np

import inputs
from cases_sketchers import TALL, dct_sketch, tall_sparse
from harness import case


def assignment(x):
    """The assignment's algorithm as it is usually written, with SciPy's default of one thread for the DCT."""
    z = x @ (np.linalg.pinv(dct_sketch(x, 1500, None)) @ np.random.default_rng(2).standard_normal((1500, 12)))
    return np.einsum("ij,ij->i", z, z) / 12


@case("approximate/handout")
def handout(run):
    """131,072 × 91 with c1 = 1500 and c2 = 12."""
    peer = run.peer("the assignment in SciPy", assignment, setup=lambda: TALL.value)
    for kind, target in ("dct", 3), ("sparse-sign", 8):
        run.report(run.ours("approximate-leverage", x=TALL, kind=kind, rows=1500, dim=12), peer, target, kind)


for shape, matrix in {
    "131072x91": TALL, "50000x350": inputs.gaussian(50_000, 350), "20000x1000": inputs.gaussian(20_000, 1000),
    "4000x1500": inputs.gaussian(4000, 1500), "csr": tall_sparse,
}.items():

    @case(f"approximate/default-{shape}")
    def default(run, x=matrix):
        """The zero Approximate against our own Exact; where it skips both stages, the two are one."""
        exact = run.ours("approximate-leverage", x=x, kind="exact", rows=0, dim=0)
        exact.name, exact.figures = "leverage.Exact", {}
        run.report(run.ours("approximate-leverage", x=x, kind="default", rows=0, dim=0), exact, target=0.9)
