"""The hashing indexes."""

import functools
import math

import numpy as np
import scipy.sparse

import inputs
from cases_nn import VECTORS, named, unit
from harness import Timing, case

K = 10
RECALLS = 0.3, 0.5, 0.7, 0.8, 0.9, 0.95, 0.99
EFFORTS = 10, 14, 20, 30, 50, 80, 120, 200, 400, 800


def exact(timing):
    """Return the time of nn.Index that a trial took beside its own."""
    return Timing("our exact index", timing.figures.pop("exact"), {})


def build_hnsw(x, workers):
    import hnswlib

    index = hnswlib.Index("cosine", x.shape[1])
    index.init_index(len(x), M=16, ef_construction=100)
    index.set_num_threads(workers)
    index.add_items(x)
    return index


def hnsw_curve(run, x, queries):
    """Time hnswlib at each effort. As in lsh.MeasureRecall, a tie is a hit."""

    @functools.cache
    def built():
        rows, asked = unit(x.value), unit(queries.value)
        kth = np.concatenate([np.partition(part @ rows.T, -K)[:, -K] for part in np.array_split(asked, 20)])
        return build_hnsw(x.value, run.workers), rows, asked, kth

    def search(effort, index):
        index.set_ef(effort)
        return index.knn_query(queries.value, K)[0]

    def recall(found):
        _, rows, asked, kth = built()
        return {"recall": np.mean(np.einsum("qkd,qd->qk", rows[found], asked) >= kth[:, None] - 1e-6)}

    return [run.peer(f"hnswlib ef={ef}", functools.partial(search, ef), lambda: built()[0], recall) for ef in EFFORTS]


def at_recall(curve, recall):
    """Interpolate the logarithm of a curve's time; past either end, take that end's."""
    seconds = math.exp(np.interp(recall, [t.figures["recall"] for t in curve], [math.log(t.seconds) for t in curve]))
    return Timing("hnswlib at that recall", seconds, {}, curve[0].remembered)


def report_single(run, **args):
    ours = run.ours("hashed-search", metric="cosine", k=K, recall=0.95, **args)
    share = Timing("its share of a batch", ours.figures.pop("share"), {})
    run.report(ours, exact(ours))
    run.report(ours, share, 1 / 3)


def add_vector_cases(name, x, queries):
    @case(f"lsh/curve-{name}")
    def curve(run):
        """2,000 queries at each stated recall, beside hnswlib at the same measured recall."""
        theirs = hnsw_curve(run, x, queries)
        ours = [run.ours("hashed-batch", x=x, queries=queries, metric="cosine", k=K, recall=r) for r in RECALLS]
        exact_seconds = min(exact(t).seconds for t in ours)
        for stated, t in zip(RECALLS, ours):
            run.report(t, at_recall(theirs, t.figures["recall"]), label=f"Recall={stated}")
        points = [("highdim", t.figures["recall"], t.seconds) for t in ours] + [("exact", 1, exact_seconds)]
        points += [("hnswlib", t.figures["recall"], t.seconds) for t in theirs]
        lines = [f"{who},{recall:.4f},{len(queries.value) / seconds:.0f}\n" for who, recall, seconds in points]
        (inputs.CACHE / f"curve-{name}.csv").write_text("".join(lines))

    @case(f"lsh/build-{name}")
    def build(run):
        """Building the index, and its memory as a multiple of the exact index's."""
        ours = run.ours("hashed-build", x=x, metric="cosine", recall=0.9)
        run.report(ours, run.peer("hnswlib", lambda v: build_hnsw(v, run.workers), setup=lambda: x.value), 25)

    @case(f"lsh/search-{name}")
    def search(run):
        """One query against the exact index's, and against its share of a one-worker batch."""
        report_single(run, x=x, queries=queries, count=500)


for key, vectors in VECTORS.items():
    add_vector_cases(key, *vectors)


def against_exact(run, label, trial="hashed-batch", **args):
    ours = run.ours(trial, **({"metric": "cosine", "recall": 0.95} | args))
    run.report(ours, exact(ours), 1 / 1.25, label)


def add_scale_case(cols, k, angle):
    @case(f"lsh/scale-{cols}-k{k}")
    def scale(run):
        """1,000 queries with k close neighbours each, among 100,000 to 4 million rows."""
        for rows in 100_000, 400_000, 1_000_000, 4_000_000:
            against_exact(run, f"{rows:,}", rows=rows, cols=cols, group=k, k=k, angle=angle)


add_scale_case(64, 1, 0.2)
add_scale_case(128, 10, 0.3)


@case("lsh/weak-dense")
def weak_dense(run):
    """Where hashing gains little or nothing: few rows, large k, distant neighbours."""
    for rows, cols, group, k, angle in [
        (1000, 64, 10, 10, 0.3), (20_000, 256, 1, 10, 1.5), (60_000, 32, 1, 10, 1.5), (100_000, 128, 1, 1, 1.5),
        (100_000, 128, 1, 10, 0.2), (100_000, 128, 6, 10, 0.3), (100_000, 128, 100, 10, 0.9), (100_000, 256, 100, 10, 1.1),
        (100_000, 256, 100, 10, 1.2), (100_000, 256, 5000, 10, 0.5), (100_000, 256, 300, 100, 0.7), (30_000, 1024, 100, 10, 1.2),
    ]:
        against_exact(run, f"{rows}×{cols} k={k} {group}@{angle}", rows=rows, cols=cols, group=group, k=k, angle=angle)


@case("lsh/search-million")
def search_million(run):
    """One query with distant neighbours among a million rows."""
    report_single(run, rows=1_000_000, cols=128, group=200, angle=0.7, count=50)


@case("lsh/grown")
def grown(run):
    """Both indexes filled one row at a time."""
    against_exact(run, "embeddings", x=inputs.embeddings, queries=inputs.embedding_queries, k=K, grown=1)
    for cols, k, angle in (128, 10, 1.5), (32, 1, 1.5), (64, 1, 0.2):
        against_exact(run, f"110000×{cols} k={k} 1@{angle}", rows=110_000, cols=cols, group=1, k=k, angle=angle, grown=1)


@case("lsh/memory")
def memory(run):
    """Building against the exact index, and the memory as a multiple of that one's."""
    dense = [(f"{cols} float32", inputs.gaussian(100_000, cols, "float32")) for cols in (8, 32, 128)]
    for name, x in dense + [("news", inputs.news_tfidf), ("short", inputs.short_tfidf)]:
        for metric in ["cosine"] + ["jaccard"] * x.file.endswith(".npz"):
            ours, plain = (run.ours(trial, x=x, metric=metric, recall=0.95) for trial in ("hashed-build", "build"))
            run.report(ours, named(plain, "our exact build"), 0, f"{name} {metric}")


@case("lsh/weak-sparse")
def weak_sparse(run):
    """Sparse texts, most of which have no close neighbour."""
    for name, x in ("news", inputs.news_tfidf), ("short", inputs.short_tfidf), ("names", inputs.names_tfidf):
        queries = inputs.Input(f"{name}-first-2000.npz", lambda x=x: x.value[:2000])
        for metric in "cosine", "jaccard":
            against_exact(run, f"{name} {metric}", x=x, queries=queries, metric=metric, k=K)
            against_exact(run, f"{name} {metric} join", "hashed-join", x=x, metric=metric, threshold=0.8)


def near_duplicates(rows, draw, name):
    """Return an Input of texts of 50 terms, one in ten a copy of another with 3 terms changed."""

    def build():
        rng = np.random.default_rng(1)
        terms = draw(rng, (rows, 50))
        terms[::10, 3:] = terms[rng.integers(rows, size=len(terms[::10])), 3:]
        x = scipy.sparse.csr_matrix((np.ones(terms.size), terms.ravel(), np.arange(0, terms.size + 1, 50)))
        x.sum_duplicates()
        return x

    return inputs.Input(f"near-duplicates-{name}-{rows}.npz", build)


def words(rng, shape):
    return np.exp(rng.uniform(np.log(5), np.log(100_000), shape)).astype(np.int32)


def shingles(rng, shape):
    return rng.integers(2**30, size=shape, dtype=np.int32)


@case("lsh/join")
def join(run):
    """Self-joins at 0.7 of 200,000 texts, of Zipf words or of shingles that never recur by chance; index built."""
    for draw in words, shingles:
        x = near_duplicates(200_000, draw, draw.__name__)
        for metric, threshold in ("jaccard", 0.7), ("cosine", 0.93):
            against_exact(run, f"{draw.__name__} {metric}", "hashed-join", x=x, metric=metric, threshold=threshold)


@case("lsh/minhash")
def minhash(run):
    """128 weighted MinHash values, time a row; datasketch's generator is built beforehand."""
    from datasketch import WeightedMinHashGenerator

    for name, x in ("counts", inputs.news_full), ("TF-IDF", inputs.news_tfidf):
        def setup(x=x):
            rows = x.value[x.value.getnnz(axis=1) > 0][::18][:1000]
            return WeightedMinHashGenerator(rows.shape[1], 128), rows

        peer = run.peer(f"datasketch {name}", lambda v: v[0].minhash_many(v[1]), setup=setup, per=1000)
        run.report(run.ours("minhash", x=x, hashes=128), peer, 30, name)
