"""Exact threshold joins of sparse rows."""

import collections
import csv

import numpy as np

import inputs
from harness import case

COMPANIES = 1_000_000
STEP = 2000  # the peers would take over an hour for all the rows


@inputs.cached("companies.txt")
def companies():
    """A million company names, made of the words of those in the IEEE registries.

    Each is two words that few real names have, and then the common words of a real name, such as
    "Electronics Co., Ltd.". One name in seven repeats another with a slip or a different ending.
    """
    real = set()
    for file in inputs.debian("ieee-data", "ieee-data").glob("*.csv"):
        with file.open(encoding="utf-8", newline="") as f:
            real |= {row["Organization Name"].lower() for row in csv.DictReader(f)}
    real = [name.split() for name in sorted(real)]
    counts = collections.Counter(word for name in real for word in name)
    rare = [word for name in real for word in name if counts[word] < 20 and word.isalpha()]
    endings = [" ".join([word for word in name if counts[word] >= 20][-3:]) for name in real]

    rng = np.random.default_rng(1)
    stems = [f"{rare[a]} {rare[b]}" for a, b in rng.integers(len(rare), size=(COMPANIES, 2))]
    ends = [endings[i] for i in rng.integers(len(endings), size=COMPANIES)]
    for i, other in rng.integers(COMPANIES, size=(COMPANIES // 7, 2)):
        stems[i] = stems[other]
        if i % 2:
            at = rng.integers(len(stems[i]))
            stems[i], ends[i] = stems[i][:at] + stems[i][at + 1:], ends[other]
    return [f"{stem} {end}".strip() for stem, end in zip(stems, ends)]


@inputs.cached("companies-tfidf.npz")
def companies_tfidf():
    """The names as character 3-grams, about 23 a row."""
    return inputs.tfidf(companies.value, analyzer="char", ngram_range=(3, 3))


@inputs.cached("companies-sets.npz")
def companies_sets():
    return companies_tfidf.value.sign()


def sampled_pairs(run, x, metric, threshold):
    """Time the peer on every STEP-th row, and scale that to all of them."""
    from sparse_dot_topn import sp_matmul_topn

    most = 1000  # more pairs than any row has

    def cosines(rows, columns):
        return sp_matmul_topn(rows, columns, most, threshold=threshold, n_threads=run.workers)

    def jaccards(rows, columns):
        sizes = x.value.getnnz(axis=1)
        scores = (rows @ columns).tocoo()
        scores.data /= sizes[STEP * scores.row] + sizes[scores.col] - scores.data
        scores.data[scores.data < threshold] = 0
        scores.eliminate_zeros()
        return scores

    def answer(scores):
        """Return each row's sum of scores with later rows, and its number of other rows."""
        scores = scores.tocoo()
        own, n = STEP * scores.row, scores.shape[0]
        return [np.bincount(scores.row, scores.data * (scores.col > own), n),
                np.bincount(scores.row, scores.col != own, n)]

    name, work = ("sparse_dot_topn", cosines) if metric == "cosine" else ("SciPy", jaccards)
    return run.peer(f"{name} at {threshold}", lambda v: work(*v), per=1 / STEP, answer=answer,
                    setup=lambda: (x.value[::STEP], x.value.T.tocsr()))


def same_sums(ours, peer):
    return np.allclose(ours.answer.ravel()[::STEP], peer.answer[0], rtol=1e-9, atol=0)


def same_rows_grouped(ours, peer):
    return np.array_equal(ours.answer.ravel()[::STEP] > 0, peer.answer[1] > 0)


def add_join_case(name, x, metric, targets):
    @case(f"nn/{name}")
    def join(run):
        """Indexing a million company names, and joining them. The peer's time is scaled."""
        for threshold, target in targets.items():
            peer = sampled_pairs(run, x, metric, threshold)
            for call in ("Join", "JoinWith", "Duplicates") if threshold == 0.8 else ("Join",):
                ours = run.ours("exact-join", x=x, metric=metric, threshold=threshold, call=call)
                check = same_rows_grouped if call == "Duplicates" else same_sums
                run.report(ours, peer, target, f"{call} {threshold}", check)


add_join_case("join-companies", companies_tfidf, "cosine", {0.9: 1000, 0.8: 700, 0.7: 150})
add_join_case("join-companies-jaccard", companies_sets, "jaccard", {0.8: 700})


@case("nn/search-floor")
def search_floor(run):
    """One search for all the company names with a cosine of 0.8 or more, index built."""
    ours = run.ours("search-floor", x=companies_tfidf, threshold=0.8, step=STEP)
    peer = sampled_pairs(run, companies_tfidf, "cosine", 0.8)
    peer.seconds /= COMPANIES
    run.report(ours, peer, 10, check=lambda a, b: np.array_equal(a.answer.ravel(), b.answer[1] + 1))
