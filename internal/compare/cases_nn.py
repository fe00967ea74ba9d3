"""Exact search. An answer is each query's best scores."""

import numpy as np

import inputs
from harness import case, close

K = 10

# Each set of texts, with the target for its graph.
TEXTS = {
    "news": (inputs.news_tfidf, 9),
    "short": (inputs.short_tfidf, 33),
    "names": (inputs.names_tfidf, 10),
}
VECTORS = {
    "fashion": (inputs.fashion, inputs.fashion_queries),
    "embeddings": (inputs.embeddings, inputs.embedding_queries),
}

SAME_IN_FLOAT32 = close(1e-4)


def unit(x):
    return x / np.linalg.norm(x, axis=1, keepdims=True)


def spaced(x, count):
    """Return the rows of x that the Go side's rowViews takes."""
    return x[np.arange(count) * (x.shape[0] // count)]


def best_scores(scores):
    """Return the K best scores along the last axis, after finding their places as a search must."""
    places = np.argpartition(scores, -K)[..., -K:]
    return -np.sort(-np.take_along_axis(scores, places, -1))


def peer_graph(run, x):
    from sparse_dot_topn import sp_matmul_topn

    def multiply(x):
        """A threshold spares the peer a pass that only counts its result."""
        return sp_matmul_topn(x, x.T, K + 1, threshold=0, sort=True, n_threads=run.workers)

    def without_self(found):
        counts = found.getnnz(axis=1)
        scores = np.zeros((len(counts), K + 1))
        scores[np.arange(K + 1) < counts[:, None]] = found.data
        return scores[:, 1:]

    return run.peer("sparse_dot_topn", multiply, setup=lambda: x.value, answer=without_self)


def compare_batch(run, x, queries, metric, k, target=1):
    import faiss

    def build():
        scale = unit if metric == "cosine" else np.asarray
        index = (faiss.IndexFlatL2 if metric == "l2" else faiss.IndexFlatIP)(x.value.shape[1])
        index.add(scale(x.value))
        return index, scale(queries.value)

    ours = run.ours("search-batch", x=x, queries=queries, metric=metric, k=k)
    if metric == "l2":
        ours.answer **= 2  # FAISS gives squared distances
    peer = run.peer(f"FAISS {metric} k={k}", lambda v: v[0].search(v[1], k)[0], setup=build)
    run.report(ours, peer, target, check=SAME_IN_FLOAT32)


def add_text_cases(name, x, target):
    @case(f"nn/graph-{name}")
    def graph(run):
        """Building an index of TF-IDF rows, and its graph of 10 neighbours."""
        run.report(run.ours("graph", x=x, metric="cosine", k=K), peer_graph(run, x), target)


def add_vector_cases(name, x, queries):
    @case(f"nn/batch-{name}")
    def batch(run):
        """2,000 exact float32 queries, index built."""
        compare_batch(run, x, queries, "cosine", K, target=3)

    @case(f"nn/search-{name}")
    def search(run):
        """One exact float32 query, index built. Each of the peer's products takes milliseconds."""
        count = 100
        ours = run.ours("search", x=x, queries=queries, metric="cosine", count=count, k=K)
        peer = run.peer("NumPy", lambda v: np.array([best_scores(v[0] @ q) for q in v[1]]),
                        setup=lambda: (unit(x.value), unit(spaced(queries.value, count))),
                        per=count)
        run.report(ours, peer, 2.5, check=SAME_IN_FLOAT32)


for key, text in TEXTS.items():
    add_text_cases(key, *text)
for key, vectors in VECTORS.items():
    add_vector_cases(key, *vectors)


@case("nn/search-news")
def search_news(run):
    """One sparse query, index built. The peer holds the matrix by column."""
    x, count = inputs.news_tfidf, 500
    ours = run.ours("search", x=x, queries=x, metric="cosine", count=count, k=K)

    def prepare():
        """SciPy multiplies row by row, so two queries a call only halve Python's overhead."""
        queries = spaced(x.value, count)
        return x.value.T.tocsr(), [queries[lo:lo + 2] for lo in range(0, count, 2)]

    peer = run.peer("SciPy", lambda v: np.vstack([best_scores((q @ v[0]).toarray()) for q in v[1]]),
                    setup=prepare, per=count)
    run.report(ours, peer, 5)


@case("nn/batch-other")
def batch_other(run):
    """Batches on Fashion-MNIST under L2 and the dot product, and with k = 1,000."""
    for metric, k in ("l2", K), ("dot", K), ("cosine", 1000):
        compare_batch(run, inputs.fashion, inputs.fashion_queries, metric, k)


@case("nn/batch-millions")
def batch_millions(run):
    """256 exact queries against 2 million × 32 float32 rows."""
    x = inputs.gaussian(2_000_000, 32, "float32")
    compare_batch(run, x, inputs.gaussian(256, 32, "float32"), "l2", K)


@case("nn/graph-points")
def graph_points(run):
    """Graphs of 200,000 points in a few dimensions, against a k-d tree."""
    from scipy.spatial import KDTree

    for cols in 2, 4, 8:
        x = inputs.gaussian(200_000, cols)
        peer = run.peer(f"SciPy KDTree {cols}",
                        lambda x: KDTree(x).query(x, K + 1, workers=run.workers),
                        setup=lambda: x.value, answer=lambda found: -found[0][:, 1:])
        run.report(run.ours("graph", x=x, metric="l2", k=K), peer, label=f"{cols} columns")
