"""Truncated SVD and PCA: the fit, and the projection of the same rows."""

import numpy as np

import inputs
from harness import case


def keeps_as_much(slack):
    """Return a check that we keep the peer's sum of squares, and find its first component."""

    def check(ours, peer):
        mine, theirs = (np.square(t.answer, dtype=float).sum(axis=0) for t in (ours, peer))
        ours.figures["energy over the peer's"] = mine.sum() / theirs.sum()
        first = mine[0] / theirs[0]  # on a flat spectrum the peer's falls a few per cent short
        return mine.sum() >= (1 - slack) * theirs.sum() and 0.999 < first < 1.1

    return check


def declare(name, x, k, target=1, slack=0):
    kind = name.partition("-")[0]

    @case(f"svd/{name}")
    def _(run):
        from sklearn.decomposition import PCA, TruncatedSVD

        work = (PCA if kind == "pca" else TruncatedSVD)(k, random_state=1).fit_transform
        ours = run.ours("svd", x=x, k=k, kind=kind)
        peer = run.peer("scikit-learn", work, setup=lambda: x.value)
        run.report(ours, peer, target, check=keeps_as_much(slack))
        if x.value.dtype == np.float32:  # the peer then computes in float32, and we in float64
            peer = run.peer("scikit-learn, in float64", work, setup=lambda: x.value.astype(float))
            run.report(ours, peer, target, check=keeps_as_much(min(slack, 1e-10)))


declare("svd-news", inputs.news_tfidf, 100, target=5)
declare("svd-short-texts", inputs.short_tfidf, 256)
declare("svd-names", inputs.names_tfidf, 10)
declare("pca-fashion", inputs.fashion, 50, slack=1e-4)  # the peer is exact but for rounding
# Whole numbers have an exact Gram matrix in integer arithmetic, and these do not.
fractions = inputs.Input("fashion-fractions.npy", lambda: inputs.fashion.value / np.float32(255))
declare("pca-fashion-fractions", fractions, 50, slack=1e-4)
declare("pca-news", inputs.news_tfidf, 100, slack=1e-3)  # and here it runs ARPACK to the end
declare("pca-wide", inputs.gaussian(2000, 20_000), 20)
