"""Sparse fits that are large both ways, and the choice of a ridge penalty."""

import numpy as np
import scipy.sparse
import scipy.sparse.linalg

import inputs
from harness import case, close
from inputs import gaussian


def factors(rows, levels, skew=0):
    """Return Inputs for a design with a dummy for every level of each factor, and its target.

    Level i of a factor is drawn with a chance proportional to (i + 10)^-skew.
    """
    name = f"factors-{rows}-{'-'.join(map(str, levels))}-{skew}"

    def design():
        rng, columns, first = np.random.default_rng(1), [], 0
        for count in levels:
            chance = (np.arange(count) + 10.0) ** -skew
            drawn = rng.choice(count, rows, p=chance / chance.sum())
            columns.append(first + rng.permutation(count)[drawn])
            first += count
        ind = np.column_stack(columns).ravel()
        ptr = np.arange(0, len(ind) + 1, len(levels))
        return scipy.sparse.csr_matrix((np.ones(len(ind)), ind, ptr), (rows, first))

    def target():
        rng = np.random.default_rng(2)
        return x.value @ rng.standard_normal((sum(levels), 1)) + rng.standard_normal((rows, 1))

    x = inputs.Input(name + ".npz", design)
    return x, inputs.Input(name + "-y.npy", target)


def lsmr(x, y, **options):
    return scipy.sparse.linalg.lsmr(x, y, atol=1e-12, btol=1e-12, maxiter=10_000, **options)[0]


def scaled_ridge(x, ridge):
    """Return x over √ridge·I with its columns scaled to length 1, and the scales."""
    stacked = scipy.sparse.vstack([x, np.sqrt(ridge) * scipy.sparse.identity(x.shape[1])])
    scales = 1 / scipy.sparse.linalg.norm(stacked, axis=0)
    return (stacked @ scipy.sparse.diags(scales)).tocsr(), scales


def two_factors(name, skew):
    @case(f"lstsq/{name}")
    def _(run):
        """A ridge fit of 1,200,000 rows on 175,000 dummies. The peer's scaling is not timed."""
        x, y = factors(1_200_000, (150_000, 25_000), skew)
        target = np.concatenate([y.value.ravel(), np.zeros(175_000)])
        peer = run.peer("SciPy lsmr, scaled", lambda v: v[1] * lsmr(v[0], target),
                        setup=lambda: scaled_ridge(x.value, 1))
        ours = run.ours("regression", x=x, y=y, ridge=1, intercept=0)
        run.report(ours, peer, 3, check=close(1e-8))


two_factors("two-factors", 0)
two_factors("two-factors-skewed", 0.8)


def least_norm(name, x, y):
    @case(f"lstsq/{name}")
    def _(run):
        """Dependent dummies without a ridge. Scaled columns would not give the least norm."""
        peer = run.peer("SciPy lsmr", lambda v: lsmr(v, y.value.ravel()), setup=lambda: x.value)
        ours = run.ours("regression", x=x, y=y, ridge=0, intercept=0)
        run.report(ours, peer, 1, check=close(1e-6))


least_norm("small-factors", *factors(500_000, (6000, 2000)))
least_norm("least-norm", *factors(1_000_000, (170_000, 30_000), 0.8))


@case("lstsq/text-targets")
def text_targets(run):
    """A ridge fit of 20 targets, with an intercept, on the TF-IDF of 18,846 articles."""
    from sklearn.linear_model import Ridge

    x, y = inputs.news_tfidf, gaussian(18_846, 20)
    ridge = Ridge(alpha=1, solver="sparse_cg", tol=1e-10)
    peer = run.peer("scikit-learn sparse_cg", lambda v: ridge.fit(v, y.value).coef_.ravel(),
                    setup=lambda: x.value)
    ours = run.ours("regression", x=x, y=y, ridge=1, intercept=1)
    run.report(ours, peer, 5, check=close(1e-8))


@inputs.cached("spectra-500x10000.npy")
def spectra():
    """Smooth curves with a little noise, whose Gram matrix is too ill conditioned to use."""
    rng = np.random.default_rng(1)
    curves = np.cos(np.outer(np.arange(20), np.linspace(0, np.pi, 10_000)))
    return rng.standard_normal((500, 20)) @ curves + 3e-3 * rng.standard_normal((500, 10_000))


def choose_ridge(name, rows, cols, x=None):
    @case(f"lstsq/ridge-{name}")
    def _(run):
        """The leave-one-out error of 20 penalties, and the best fit, with an intercept."""
        from sklearn.linear_model import RidgeCV

        design, y = x or gaussian(rows, cols), gaussian(rows, 1)
        cv = RidgeCV(alphas=np.logspace(-3, 3, 20), store_cv_results=True)
        peer = run.peer("scikit-learn RidgeCV", lambda v: cv.fit(v, y.value.ravel()),
                        setup=lambda: design.value,
                        answer=lambda fit: np.append(fit.cv_results_.mean(axis=0), fit.coef_))
        run.report(run.ours("choose-ridge", x=design, y=y), peer, 5, check=close(1e-7))


choose_ridge("tall", 131_072, 90)
choose_ridge("medium", 20_000, 500)
choose_ridge("wide", 100, 20_000)
choose_ridge("wider", 500, 10_000)
choose_ridge("spectra", 500, 10_000, spectra)
choose_ridge("large-wide", 2000, 10_000)
