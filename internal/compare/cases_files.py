"""Subsets and saved files of a large dense index."""

import os
import tempfile

import numpy as np

import inputs
from harness import case, close

K, COUNT = 10, 20
ROWS = inputs.gaussian(500_000, 300, "float32")
QUERIES = inputs.gaussian(COUNT, 300, "float32")
SEARCH = dict(x=ROWS, queries=QUERIES, metric="dot", count=COUNT, k=K)


def flat_index():
    import faiss

    index = faiss.IndexFlatIP(300)
    index.add(ROWS.value)
    return index


@case("nn/subset")
def subset(run):
    """One query among a list of IDs in 500,000 × 300, against FAISS and our search of all rows."""
    import faiss

    whole, scores = run.ours("search", **SEARCH), QUERIES.value @ ROWS.value.T
    for step, target in (1, 1), (2, 1), (10, 1), (1000, 100):
        ours = run.ours("search-ids", step=step, **SEARCH)
        best = -np.sort(-scores[:, ::step])[:, :K]
        run.report(ours, whole, target, f"1 in {step}, over all rows",
                   check=lambda some, _: np.allclose(some.answer, best, atol=1e-3))

    index, queries = flat_index(), np.tile(QUERIES.value, (50, 1))
    ids = np.arange(0, 500_000, 1000)
    only = faiss.SearchParameters(sel=faiss.IDSelectorArray(ids))
    peer = run.peer("FAISS", lambda: index.search(queries, K, params=only)[0][:COUNT],
                    per=len(queries))
    run.report(ours, peer, label="1 in 1000", check=close(1e-4))


@case("nn/open")
def open_file(run):
    """Opening 500,000 × 300 float32 rows from the page cache, checksums verified."""
    import faiss

    ours = run.ours("open", **SEARCH)
    with tempfile.TemporaryDirectory() as folder:
        path = os.path.join(folder, "index")
        faiss.write_index(flat_index(), path)
        peer = run.peer("FAISS read_index", lambda: faiss.read_index(path),
                        answer=lambda index: index.search(QUERIES.value, K)[0])
    run.report(ours, peer, 3, check=close(1e-4))
