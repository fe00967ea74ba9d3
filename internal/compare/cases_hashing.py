"""The hashing indexes."""

import functools
import math

import numpy as np
import scipy.sparse

import inputs
from cases_nn import VECTORS, unit
from harness import Timing, case

K = 10
RECALLS = 0.3, 0.5, 0.7, 0.8, 0.9, 0.95, 0.99
EFFORTS = 10, 14, 20, 30, 50, 80, 120, 200, 400, 800


def keeps(recall):
    """Return a check that we found at least the stated share of the exact answer."""
    return lambda ours, _: ours.figures["recall"] >= recall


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
        parts = np.array_split(asked, 20)
        kth = np.concatenate([np.partition(part @ rows.T, -K)[:, -K] for part in parts])
        return build_hnsw(x.value, run.workers), rows, asked, kth

    def search(effort, index):
        index.set_ef(effort)
        return index.knn_query(queries.value, K)[0]

    def recall(found):
        _, rows, asked, kth = built()
        scores = np.einsum("qkd,qd->qk", rows[found], asked)
        return {"recall": np.mean(scores >= kth[:, None] - 1e-6)}

    return [
        run.peer(f"hnswlib ef={ef}", functools.partial(search, ef), lambda: built()[0], recall)
        for ef in EFFORTS
    ]


def at_recall(curve, recall):
    """Interpolate the logarithm of a curve's time; past either end, take that end's."""
    recalls = [t.figures["recall"] for t in curve]
    seconds = math.exp(np.interp(recall, recalls, [math.log(t.seconds) for t in curve]))
    return Timing("hnswlib at that recall", seconds, {}, curve[0].remembered)


def against_exact(run, label, trial="hashed-batch", metric="cosine", **args):
    """Compare with our exact index at the default recall. Hashing may cost a quarter more."""
    ours = run.ours(trial, metric=metric, recall=0.95, **args)
    run.report(ours, exact(ours), 1 / 1.25, label, check=keeps(0.95))


def add_vector_cases(name, x, queries):
    args = dict(x=x, queries=queries, metric="cosine", k=K)

    @case(f"lsh/curve-{name}")
    def curve(run):
        """2,000 queries at each stated recall, beside hnswlib at the same measured recall."""
        theirs = hnsw_curve(run, x, queries)
        ours = [run.ours("hashed-batch", recall=r, **args) for r in RECALLS]
        exact_seconds = min(exact(t).seconds for t in ours)
        for stated, t in zip(RECALLS, ours):
            peer = at_recall(theirs, t.figures["recall"])
            run.report(t, peer, label=f"Recall={stated}", check=keeps(stated))

        # examples/recallcurve draws this file.
        points = [("highdim", t.figures["recall"], t.seconds) for t in ours]
        points += [("exact", 1, exact_seconds)]
        points += [("hnswlib", t.figures["recall"], t.seconds) for t in theirs]
        count = len(queries.value)
        lines = [f"{who},{recall:.4f},{count / seconds:.0f}\n" for who, recall, seconds in points]
        (inputs.CACHE / f"curve-{name}.csv").write_text("".join(lines))

    @case(f"lsh/build-{name}")
    def build(run):
        """Building the index, and its memory as a multiple of the exact index's."""
        ours = run.ours("hashed-build", recall=0.9, **args)
        peer = run.peer("hnswlib", lambda v: build_hnsw(v, run.workers), setup=lambda: x.value)
        run.report(ours, peer, 25, check=keeps(0.9))

    @case(f"lsh/search-{name}")
    def search(run):
        """One query, against the exact index's."""
        against_exact(run, "", "hashed-search", count=500, **args)


for key, vectors in VECTORS.items():
    add_vector_cases(key, *vectors)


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
    """Where hashing gains little or nothing: distant neighbours, large groups, large k."""
    for cols, group, k, angle in (128, 1, 1, 1.5), (256, 100, 10, 1.1), (256, 300, 100, 0.7):
        against_exact(run, f"{cols} columns k={k} {group}@{angle}",
                      rows=100_000, cols=cols, group=group, k=k, angle=angle)


@case("lsh/weak-sparse")
def weak_sparse(run):
    """Jaccard self-joins at 0.8 of real texts, most of which have no close neighbour."""
    for name, x in ("news", inputs.news_tfidf), ("short", inputs.short_tfidf):
        against_exact(run, name, "hashed-join", "jaccard", x=x, threshold=0.8)


def near_duplicates(rows, draw, name):
    """Return an Input of texts of 50 terms, one in ten a copy of another with 3 terms changed."""

    def build():
        rng = np.random.default_rng(1)
        terms = draw(rng, (rows, 50))
        terms[::10, 3:] = terms[rng.integers(rows, size=len(terms[::10])), 3:]
        offsets = np.arange(0, terms.size + 1, 50)
        x = scipy.sparse.csr_matrix((np.ones(terms.size), terms.ravel(), offsets))
        x.sum_duplicates()
        return x

    return inputs.Input(f"near-duplicates-{name}-{rows}.npz", build)


def words(rng, shape):
    return np.exp(rng.uniform(np.log(5), np.log(100_000), shape)).astype(np.int32)


def shingles(rng, shape):
    return rng.integers(2**30, size=shape, dtype=np.int32)


@case("lsh/join")
def join(run):
    """Self-joins at 0.7 of 200,000 texts, of Zipf words or of rare shingles; index built."""
    for draw in words, shingles:
        x = near_duplicates(200_000, draw, draw.__name__)
        against_exact(run, draw.__name__, "hashed-join", "jaccard", x=x, threshold=0.7)


@case("lsh/minhash")
def minhash(run):
    """128 weighted MinHash values, time a row; datasketch's generator is built beforehand."""
    from datasketch import WeightedMinHashGenerator

    hashes = 128
    for name, source in ("counts", inputs.news_full), ("tfidf", inputs.news_tfidf):
        x = inputs.Input(f"news-{name}-sample.npz",
                         lambda: source.value[source.value.getnnz(axis=1) > 0][::9])
        first, second = x.value[:-1], x.value[1:]
        jaccard = np.ravel(first.minimum(second).sum(axis=1) / first.maximum(second).sum(axis=1))

        def within_theory(ours, _):
            """An estimate of J from n hashes has variance J(1 − J)/n."""
            error = np.mean((ours.answer.ravel() - jaccard) ** 2)
            return error <= 2 * np.mean(jaccard * (1 - jaccard)) / hashes

        peer = run.peer(f"datasketch {name}", lambda g: g.minhash_many(x.value),
                        per=x.value.shape[0],
                        setup=lambda: WeightedMinHashGenerator(x.value.shape[1], hashes))
        run.report(run.ours("minhash", x=x, hashes=hashes), peer, 30, name, check=within_theory)
