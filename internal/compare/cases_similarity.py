import numpy as np
from sklearn.metrics import pairwise

import inputs
from harness import case

METRICS = "cosine", "l2", "dot", "jaccard"


def all_pairs(metric, x, y=None):
    """scikit-learn's way to each metric; it has weighted Jaccard only through the Manhattan distance."""
    if metric == "jaccard":
        sums = [np.asarray(v.sum(axis=1)).ravel() for v in ([x] if y is None else [x, y])]
        total, apart = sums[0][:, None] + sums[-1], pairwise.manhattan_distances(x, y)
        return (total - apart) / (total + apart)
    return {"cosine": pairwise.cosine_similarity, "l2": pairwise.euclidean_distances, "dot": pairwise.linear_kernel}[metric](x, y)


def uniform(rows, cols, dtype="float64"):
    return inputs.Input(f"uniform-{rows}x{cols}-{dtype}.npy",
                        lambda: np.random.default_rng([rows, cols]).random((rows, cols), dtype=dtype))


def compare(run, x, metric, target=1, label="", **form):
    ours = run.ours("pairwise", x=x, metric=metric, **form)
    peer = run.peer(f"scikit-learn {metric} {label}".strip(), lambda x: all_pairs(metric, x), setup=lambda: x.stored(form.get("form")))
    run.report(ours, peer, target, label=" ".join(form.values()))


@case("similarity/pairwise-news")
def pairwise_news(run):
    """All pairs of 1,000 articles' word counts."""
    for metric, target in zip(METRICS, (3, 3, 1, 40)):
        compare(run, inputs.news, metric, target)
    compare(run, inputs.news, "cosine", form="csc")


@case("similarity/pairwise-dense")
def pairwise_dense(run):
    """All pairs of dense rows: tiny, narrow, wide, float32 and other layouts."""
    for rows, cols, dtype in (20, 5, "float64"), (3000, 8, "float64"), (2000, 256, "float64"), (2000, 256, "float32"), (400, 5000, "float64"):
        for metric in METRICS:
            compare(run, uniform(rows, cols, dtype), metric, label=f"{rows}×{cols} {dtype}")
    for form in "strided", "transposed":
        compare(run, uniform(2000, 256), "cosine", label="2000×256 float64", form=form)


@case("similarity/group-means-news")
def group_means_news(run):
    """Mean similarity between 20 groups of the 1,000 articles."""
    members = np.eye(20)[np.arange(1000) % 20] / 50
    for metric in METRICS:
        ours = run.ours("group-means", x=inputs.news, metric=metric)
        run.report(ours, run.peer(f"scikit-learn {metric}", lambda x: members.T @ all_pairs(metric, x) @ members,
                                  setup=lambda: inputs.news.value))
