"""All pairs, and their means by group."""

import numpy as np
from sklearn.metrics import pairwise

import inputs
from harness import case, close

METRICS = "cosine", "l2", "dot", "jaccard"

# scikit-learn's distances come from the expanded square, which loses half the digits.
SAME = close(1e-7)


def all_pairs(metric, x):
    """scikit-learn's way to each metric, with distances still positive."""
    if metric == "jaccard":  # which it has only through the Manhattan distance
        sums = np.asarray(x.sum(axis=1)).ravel()
        total = sums[:, None] + sums
        apart = pairwise.manhattan_distances(x)
        return (total - apart) / (total + apart)
    if metric == "l2":
        return pairwise.euclidean_distances(x)
    return pairwise.cosine_similarity(x) if metric == "cosine" else pairwise.linear_kernel(x)


def as_scores(metric):
    """Return the function that turns what all_pairs gives into our scores."""
    return np.negative if metric == "l2" else np.nan_to_num


def uniform(rows, cols):
    return inputs.Input(f"uniform-{rows}x{cols}-float64.npy",
                        lambda: np.random.default_rng([rows, cols]).random((rows, cols)))


def compare(run, x, metric, target=1, label=""):
    ours = run.ours("pairwise", x=x, metric=metric)
    peer = run.peer(f"scikit-learn {metric} {label}".strip(), lambda x: all_pairs(metric, x),
                    setup=lambda: x.value, answer=as_scores(metric))
    run.report(ours, peer, target, check=SAME)


@case("similarity/pairwise-news")
def pairwise_news(run):
    """All pairs of 1,000 articles' word counts."""
    for metric, target in ("cosine", 3), ("l2", 3), ("jaccard", 40):
        compare(run, inputs.news, metric, target)


@case("similarity/pairwise-dense")
def pairwise_dense(run):
    """All pairs of narrow, usual and wide dense rows."""
    for rows, cols in (4000, 8), (3000, 256), (600, 5000):
        for metric in METRICS:
            compare(run, uniform(rows, cols), metric, label=f"{rows}×{cols}")


@case("similarity/group-means-news")
def group_means_news(run):
    """Mean similarity between 20 groups of the 1,000 articles."""
    members = np.eye(20)[np.arange(1000) % 20] / 50
    for metric in METRICS:
        ours = run.ours("group-means", x=inputs.news, metric=metric, groups=20)
        peer = run.peer(f"scikit-learn {metric}",
                        lambda x: members.T @ all_pairs(metric, x) @ members,
                        setup=lambda: inputs.news.value, answer=as_scores(metric))
        run.report(ours, peer, check=SAME)
