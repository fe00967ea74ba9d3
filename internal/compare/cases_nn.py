import dataclasses

import numpy as np

import inputs
from harness import case

TEXTS = {"news": (inputs.news_tfidf, 12), "short": (inputs.short_tfidf, 80), "names": (inputs.names_tfidf, 13)}
VECTORS = {"fashion": (inputs.fashion, inputs.fashion_queries), "embeddings": (inputs.embeddings, inputs.embedding_queries)}


def named(timing, name):
    return dataclasses.replace(timing, name=name)


def sklearn_graph(run, x, k, metric="cosine"):
    from sklearn.neighbors import NearestNeighbors

    search = NearestNeighbors(n_neighbors=k, metric=metric, algorithm="brute", n_jobs=run.workers)
    return run.peer(f"scikit-learn k={k}", lambda x: search.fit(x).kneighbors(), setup=lambda: x.value)


def unit(x):
    return x / np.linalg.norm(x, axis=1, keepdims=True)


def faiss_batch(run, x, queries, k, metric="cosine", label=""):
    import faiss

    def build():
        scale = unit if metric == "cosine" else np.asarray
        index = (faiss.IndexFlatL2 if metric == "l2" else faiss.IndexFlatIP)(x.value.shape[1])
        index.add(scale(x.value))
        return index, scale(queries.value)

    return run.peer(f"FAISS {metric} k={k} {label}".strip(), lambda built: built[0].search(built[1], k), setup=build)


def best_ten(scores):
    best = np.argpartition(scores, -10)[-10:]
    return best[np.argsort(-scores[best])]


def add_text_cases(name, x, target):
    @case(f"nn/graph-{name}")
    def graph(run):
        """Building an index of TF-IDF rows and its 10-neighbour graph; other metrics against cosine."""
        cosine = run.ours("graph", x=x, metric="cosine", k=10)
        run.report(cosine, sklearn_graph(run, x, 10), target)
        for metric in "jaccard", "l2", "dot":
            run.report(run.ours("graph", x=x, metric=metric, k=10), named(cosine, "our cosine"), 1 / 1.5, metric)

    @case(f"nn/join-{name}")
    def join(run):
        """A cosine self-join at 0.9 against one at 0.3."""
        low, high = (run.ours("join", x=x, metric="cosine", threshold=t) for t in (0.3, 0.9))
        run.report(high, named(low, "ours at 0.3"))


def add_vector_cases(name, x, queries):
    @case(f"nn/batch-{name}")
    def batch(run):
        """2,000 exact float32 queries, index built."""
        for metric, k in ("cosine", 10), ("l2", 10), ("dot", 10), ("cosine", 1), ("cosine", 1000):
            ours = run.ours("search-batch", x=x, queries=queries, metric=metric, k=k)
            run.report(ours, faiss_batch(run, x, queries, k, metric), 3 if (name, metric, k) == ("fashion", "cosine", 10) else 1)

    @case(f"nn/search-{name}")
    def search(run):
        """One exact float32 query, index built."""
        ours = run.ours("search", x=x, queries=queries, metric="cosine", count=100)
        peer = run.peer("NumPy", lambda v: [best_ten(v[0] @ q) for q in v[1]], per=100,
                        setup=lambda: (unit(x.value), unit(queries.value[::20])))
        run.report(ours, peer, 2.5 if name == "fashion" else 1)


for key, text in TEXTS.items():
    add_text_cases(key, *text)
for key, vectors in VECTORS.items():
    add_vector_cases(key, *vectors)


@case("nn/search-news")
def search_news(run):
    """One sparse query, index built; the peer holds the matrix by column."""
    x = inputs.news_tfidf
    ours = run.ours("search", x=x, queries=x, metric="cosine", count=500)
    peer = run.peer("SciPy", lambda v: [best_ten((q @ v[0]).toarray()[0]) for q in v[1]], per=500,
                    setup=lambda: (x.value.T.tocsr(), [x.value[i * (x.value.shape[0] // 500)] for i in range(500)]))
    run.report(ours, peer, 8)


@inputs.cached("news-signed.npz")
def news_signed():
    x = inputs.news_tfidf.value.copy()
    x.data *= np.random.default_rng(1).choice([-1, 1], x.nnz)
    return x


@case("nn/graph-other")
def graph_other(run):
    """Graphs with k = 1 and 1,000, signed values, raw counts, and 100 rows."""
    few = inputs.Input("news-100.npz", lambda: inputs.news_tfidf.value[:100])
    for label, x, metric, k in [
        ("news", inputs.news_tfidf, "cosine", 1), ("news", inputs.news_tfidf, "cosine", 1000),
        ("signed", news_signed, "cosine", 11), ("counts L2", inputs.news_full, "l2", 12), ("100 rows", few, "cosine", 13),
        ("100 dense rows", inputs.gaussian(100, 20), "l2", 14), ("20,000 × 32 float64", inputs.gaussian(20000, 32), "l2", 15),
    ]:
        run.report(run.ours("graph", x=x, metric=metric, k=k), sklearn_graph(run, x, k, metric), label=label)


@case("nn/graph-points")
def graph_points(run):
    """Graphs of 200,000 points in a few dimensions, against a k-d tree."""
    from scipy.spatial import KDTree

    for cols in 2, 4, 6, 8:
        x = inputs.gaussian(200_000, cols)
        peer = run.peer(f"SciPy KDTree {cols}", lambda x: KDTree(x).query(x, 11, workers=run.workers), setup=lambda: x.value)
        run.report(run.ours("graph", x=x, metric="l2", k=10), peer, label=f"{cols} columns")


@case("nn/batch-millions")
def batch_millions(run):
    """256 exact queries against 2 million × 32 float32 rows."""
    x, queries = inputs.gaussian(2_000_000, 32, "float32"), inputs.gaussian(256, 32, "float32")
    run.report(run.ours("search-batch", x=x, queries=queries, metric="l2", k=10), faiss_batch(run, x, queries, 10, "l2"))


@inputs.cached("short-millions.npz")
def short_millions():
    """2 million texts, each made of the words of two short ones, a random half of each."""
    from sklearn.preprocessing import normalize

    rng, x = np.random.default_rng(1), inputs.short_tfidf.value
    x = x[rng.integers(x.shape[0], size=2_000_000)] + x[rng.integers(x.shape[0], size=2_000_000)]
    x.data[rng.random(x.nnz) < 0.5] = 0
    x.eliminate_zeros()
    return normalize(x)


@case("nn/batch-sparse-millions")
def batch_sparse_millions(run):
    """256 exact queries against 2 million short texts, index built."""
    from sklearn.neighbors import NearestNeighbors

    queries = inputs.Input("short-256.npz", lambda: inputs.short_tfidf.value[:256])
    ours = run.ours("search-batch", x=short_millions, queries=queries, metric="cosine", k=10)
    search = NearestNeighbors(n_neighbors=10, metric="cosine", algorithm="brute", n_jobs=run.workers)
    run.report(ours, run.peer("scikit-learn", lambda s: s.kneighbors(queries.value), setup=lambda: search.fit(short_millions.value)))


@case("nn/grow")
def grow(run):
    """Adding rows one at a time against a bulk build, and searches after each."""
    for name, x in ("short", inputs.short_tfidf), ("news", inputs.news_tfidf), ("embeddings", inputs.embeddings), ("fashion", inputs.fashion):
        grown, bulk = (run.ours(trial, x=x, metric="cosine") for trial in ("grow", "build"))
        run.report(grown, named(bulk, "our bulk build"), 1 / 5, name)
        grown, bulk = (run.ours(trial, x=x, queries=x, metric="cosine", count=200) for trial in ("search-grown", "search"))
        run.report(grown, named(bulk, "our bulk-built search"), 1 / 1.5, name)
