"""Random projections."""

import warnings

import inputs
from harness import case

SHAPES = {
    "news": (inputs.news_tfidf, 256, ""),
    "news-csc": (inputs.news_tfidf, 256, "csc"),
    "news-10": (inputs.news_tfidf, 10, ""),
    "few-articles": (inputs.news, 1000, ""),
    "short-texts": (inputs.short_tfidf, 128, ""),
    "float32": (inputs.fashion, 256, ""),
    "dense": (inputs.gaussian(20_000, 1000), 100, ""),
    "strided": (inputs.gaussian(20_000, 1000), 100, "strided"),
    "transposed": (inputs.gaussian(20_000, 1000), 100, "transposed"),
    "wide": (inputs.gaussian(100, 50_000), 300, ""),
    "tiny": (inputs.gaussian(20, 30), 4, ""),
}


def estimator(kind, dim):
    from sklearn import exceptions, random_projection

    warnings.simplefilter("ignore", exceptions.DataDimensionalityWarning)
    if kind == "gaussian":
        return random_projection.GaussianRandomProjection(dim, random_state=1)
    return random_projection.SparseRandomProjection(dim, dense_output=True, random_state=1)


def declare(kind):
    for shape, (x, dim, form) in SHAPES.items():

        @case(f"projection/{kind}-{shape}")
        def _(run, x=x, dim=dim, form=form):
            ours = run.ours("project", x=x, kind=kind, dim=dim, form=form)
            peer = run.peer("scikit-learn", estimator(kind, dim).fit_transform, setup=lambda: x.stored(form))
            run.report(ours, peer, target=5 if run.name == "projection/gaussian-news" else 1)
            if run.name.endswith("float32"):  # scikit-learn then sums in float32, and this library in float64
                wide = run.peer("scikit-learn, in float64", estimator(kind, dim).fit_transform, setup=lambda: x.value.astype(float))
                run.report(ours, wide)

    for shape, x in ("sparse", inputs.news_tfidf), ("dense", inputs.fashion_queries):

        @case(f"projection/{kind}-{shape}-vector")
        def _(run, x=x):
            row = x.value[:1]
            ours = run.ours("project-vector", x=x, kind=kind, dim=256)
            peer = run.peer("scikit-learn, fitted", lambda p: p.transform(row), setup=lambda: estimator(kind, 256).fit(row))
            run.report(ours, peer)


declare("gaussian")
declare("sparse-sign")
