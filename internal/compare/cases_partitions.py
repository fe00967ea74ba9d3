"""Partitioned indexes: searches at a stated recall, on one thread, and their builds."""

import functools
import json
import os
import time

import numpy as np

import inputs
from cases_hashing import EFFORTS, K, at_recall, build_hnsw, exact
from cases_nn import VECTORS, unit
from harness import Timing, case

RECALLS = 0.8, 0.9, 0.93, 0.95, 0.98, 0.99


@functools.cache
def shuffled_words():
    if "HIGHDIM_WORD_VECTORS" not in os.environ:
        raise inputs.Missing(
            "set HIGHDIM_WORD_VECTORS to vocab/vectors of spaCy's en_core_web_lg 3.8")
    x = np.load(os.environ["HIGHDIM_WORD_VECTORS"])
    return x[np.random.default_rng(1).permutation(len(x))]


words = inputs.Input("word-vectors.npy", lambda: shuffled_words()[:-2000])
word_queries = inputs.Input("word-queries.npy", lambda: shuffled_words()[-2000:])

# Each set's targets, as times hnswlib's speed: one query, a batch, the build.
SETS = {
    "fashion": (*VECTORS["fashion"], (4.2, 8, 10)),
    "embeddings": (*VECTORS["embeddings"], (8.5, 12, 10)),
    "words": (words, word_queries, (7.5, 12, 20)),
}


def within_promise(stated):
    """Return a check that the recall is at most 0.005 below the stated one."""
    return lambda ours, _: ours.figures["recall"] >= stated - 0.005


def search(run, x, queries, ks=(K,), recalls=RECALLS, metric="cosine"):
    """Return the build's Timing, and a function of a way, k and recall that gives a search's."""
    built = run.ours("partitions-search", x=x, queries=queries, metric=metric,
                     ks=",".join(map(str, ks)), recalls=",".join(map(str, recalls)))
    figures, built.figures = built.figures, {}

    def timing(way, k, recall):
        key = f"{k} {recall}"
        return Timing("highdim", figures[f"{way} {key}"], {"recall": figures[f"recall {key}"]})

    return built, timing


def saved_hnsw(name, x, workers):
    """Return hnswlib's index and its build's processor time. Both are kept, as it takes minutes."""
    import hnswlib

    path, note = inputs.CACHE / f"hnsw-{name}.bin", inputs.CACHE / f"hnsw-{name}.json"
    if not note.exists():
        start = time.process_time()
        index = build_hnsw(x.value, workers)
        seconds = time.process_time() - start
        index.save_index(str(path))
        note.write_text(json.dumps(seconds))
    index = hnswlib.Index("cosine", x.value.shape[1])
    index.load_index(str(path))
    index.set_num_threads(1)
    return index, json.loads(note.read_text())


def hnsw_curve(run, index, x, queries):
    """Time hnswlib at each effort up to a recall of 0.99. A tie is a hit."""
    rows, asked = unit(x.value), unit(queries.value)
    parts = np.array_split(asked, 20)
    kth = np.concatenate([np.partition(part @ rows.T, -K)[:, -K] for part in parts])

    def recall(found):
        scores = np.einsum("qkd,qd->qk", rows[found], asked)
        return {"recall": np.mean(scores >= kth[:, None] - 1e-6)}

    curve = []
    for effort in EFFORTS:
        index.set_ef(effort)
        curve.append(run.peer(f"hnswlib ef={effort}", lambda: index.knn_query(asked, K)[0],
                              figures=recall, per=len(asked)))
        if curve[-1].figures["recall"] >= 0.99:
            break
    return curve


def write_curves(name, curves):
    """Write the file that examples/recallcurve draws, with any other peers' peers-NAME.csv."""
    lines = [f"{who},{t.figures['recall']:.4f},{1 / t.seconds:.0f}\n"
             for who, curve in curves.items() for t in curve if t.figures["recall"] >= 0.78]
    others = inputs.CACHE / f"peers-{name}.csv"
    text = "".join(lines) + (others.read_text() if others.exists() else "")
    (inputs.CACHE / f"partitions-{name}.csv").write_text(text)


def add_cases(name, x, queries, targets):
    @case(f"nn/partitions-{name}")
    def beside_hnswlib(run):
        """2,000 queries at a measured recall of 0.95, and the build, beside hnswlib."""
        index, build_seconds = saved_hnsw(name, x, run.workers)
        theirs = hnsw_curve(run, index, x, queries)
        built, timing = search(run, x, queries)
        curves = {}
        for (way, label), target in zip([("single", "Search"), ("batch", "SearchBatch")], targets):
            curves[f"highdim {label}"] = curve = [timing(way, K, r) for r in RECALLS]
            ours = at_recall(curve, 0.95)
            ours.name = "highdim"
            ours.figures = {f"at {r}": t.figures["recall"] for r, t in zip(RECALLS, curve)}
            kept = all(within_promise(r)(t, None) for r, t in zip(RECALLS, curve))
            run.report(ours, at_recall(theirs, 0.95), target, label, check=lambda *_: kept)
        # The peer is credited with perfect use of the workers.
        peer = Timing("hnswlib", build_seconds / run.workers, {}, remembered=True)
        run.report(built, peer, targets[2], "build", check=lambda *_: kept)
        write_curves(name, {**curves, "hnswlib": theirs})


for key, settings in SETS.items():
    add_cases(key, *settings)


@case("nn/partitions-graph")
def graph(run):
    """The graph of the word vectors at a recall of 0.95, beside our exact one."""
    ours = run.ours("partitions-graph", x=words, metric="cosine", k=K, recall=0.95)
    run.report(ours, exact(ours), 5, check=within_promise(0.95))


def against_exact(run, label, x, queries, ks=(K,), metric="cosine", target=1):
    """Report a recall of 0.95 beside our exact search, and return the time of a single query."""
    built, timing = search(run, x, queries, ks, (0.95, 1), metric)
    for k in ks:
        for way in "single", "batch":
            ours, peer = timing(way, k, 0.95), timing(way, k, 1)
            ours.figures["build"] = built.seconds
            peer = Timing("our exact search", peer.seconds, {})
            run.report(ours, peer, target, f"{label} k={k} {way}", check=within_promise(0.95))
    return timing("single", K, 0.95)


def patches(images, each):
    """Return so many squares of 12 × 12 pixels from random places of each image, shuffled."""
    rng = np.random.default_rng(1)
    squares = np.lib.stride_tricks.sliding_window_view(images.reshape(-1, 28, 28), (12, 12), (1, 2))
    image = rng.permutation(np.arange(len(images)).repeat(each))
    return squares[image, *rng.integers(17, size=(2, len(image)))].reshape(-1, 144)


def features(images):
    """Return 1,536 rectified random projections of each image, as in a network's wide layer."""
    weights = np.random.default_rng(1).standard_normal((784, 1536), dtype=np.float32)
    return np.maximum(images @ weights, 0)


@case("nn/partitions-rows")
def by_rows(run):
    """Word vectors from 10,000 rows on. Sixteen times the rows may cost five times as much."""
    times = []
    for rows in 10_000, 21_307:
        x = inputs.Input(f"word-vectors-{rows}.npy", lambda: words.value[:rows])
        times.append(against_exact(run, f"{rows:,}", x, word_queries, target=1 / 1.25))
    whole = against_exact(run, "340,918", words, word_queries, ks=(1, K, 100))
    run.report(whole, Timing("a sixteenth of the rows", times[-1].seconds, {}), 1 / 5,
               check=within_promise(0.95))


@case("nn/partitions-millions")
def millions(run):
    """3,000,000 patches of Fashion-MNIST by L2, beside a sixteenth of them."""
    x = inputs.Input("patches.npy", lambda: patches(inputs.fashion.value, 50))
    part = inputs.Input("patches-sixteenth.npy", lambda: np.load(x.path, "r")[:187_500])
    queries = inputs.Input("patch-queries.npy", lambda: patches(inputs.fashion_queries.value, 1))
    small = against_exact(run, "187,500", part, queries, metric="l2")
    whole = against_exact(run, "3,000,000", x, queries, metric="l2")
    run.report(whole, Timing("a sixteenth of the rows", small.seconds, {}), 1 / 5,
               check=within_promise(0.95))


@case("nn/partitions-wide")
def wide(run):
    """60,000 × 1,536 features of Fashion-MNIST."""
    x = inputs.Input("features.npy", lambda: features(inputs.fashion.value))
    queries = inputs.Input("feature-queries.npy", lambda: features(inputs.fashion_queries.value))
    against_exact(run, "", x, queries, ks=(1, K, 100))


@case("nn/partitions-unstructured")
def unstructured(run):
    """Gaussian rows, where stating a recall may cost a quarter more than the exact search."""
    for rows, cols in (20_000, 128), (100_000, 32), (100_000, 128), (100_000, 384):
        x, queries = inputs.gaussian(rows, cols, "float32"), inputs.gaussian(2000, cols, "float32")
        against_exact(run, f"{rows:,} × {cols}", x, queries, target=1 / 1.25)


def mixtures(x):
    """Return the means of 2,000 pairs of rows."""
    first, second = np.random.default_rng(2).integers(len(x), size=(2, 2000))
    return (x[first] + x[second]) / 2


def noise(x):
    """Return Gaussian rows with the mean and deviation of each column, which are hard to tell."""
    values = np.random.default_rng(3).standard_normal((1000, x.shape[1]), dtype=np.float32)
    return x.mean(axis=0) + values * x.std(axis=0)


def topics(x):
    """Return a column that is 1 for the rows in four of ten clusters."""
    from sklearn.cluster import KMeans

    clusters = KMeans(10, n_init=1, random_state=1).fit(unit(x[:20_000])).predict(unit(x))
    return (clusters < 4).astype(np.float32)[:, None]


@case("nn/partitions-unlike")
def unlike(run):
    """Unlike queries may fall 0.05 short of the stated recall, and a filter by topic 0.005."""

    def check(label, x, queries, metric, allowed=None):
        most = 0.005 if allowed else 0.05
        every = inputs.Input(f"ones-{len(x.value)}.npy", lambda: np.ones((len(x.value), 1)))
        ours = run.ours("partitions-shortfall", x=x, queries=queries, allowed=allowed or every,
                        metric=metric, ks="1,2,5,10,30,100", recalls="0.8,0.9,0.95,0.99")
        run.report(ours, exact(ours), 0, f"{label} {metric}",
                   check=lambda timing, _: timing.figures["shortfall"] <= most)

    trousers = inputs.fashion_labels.value == 1
    others = inputs.Input("fashion-others.npy", lambda: inputs.fashion.value[~trousers])
    unseen = inputs.Input("fashion-trousers.npy", lambda: inputs.fashion.value[trousers][:2000])
    for metric in "cosine", "l2", "dot":
        check("unseen class", others, unseen, metric)
    for name, (x, queries, _) in SETS.items():
        mixed = inputs.Input(f"{name}-mixtures.npy", lambda: mixtures(x.value))
        noisy = inputs.Input(f"{name}-noise.npy", lambda: noise(x.value))
        allowed = inputs.Input(f"{name}-topics.npy", lambda: topics(x.value))
        for metric in "cosine", "l2", "dot":
            check(f"{name} mixtures", x, mixed, metric)
        check(f"{name} noise", x, noisy, "cosine")
        check(f"{name} topics", x, queries, "cosine", allowed)
