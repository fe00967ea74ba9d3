"""Robust and clustered standard errors, and intervals for predictions, beside statsmodels."""

import numpy as np
import scipy.sparse

import inputs
from harness import case, close


def with_ones(x):
    """Return a design as statsmodels needs it: dense, and with the intercept's column."""
    dense = x.toarray() if scipy.sparse.issparse(x) else x
    return np.column_stack([np.ones(len(dense)), dense])


def fit(design, y, errors, **arguments):
    from statsmodels.regression.linear_model import OLS

    return OLS(y.value, design, hasconst=True).fit(cov_type=errors, use_t=True, **arguments)


def inference_cases(name, x, rows):
    """Declare the cases for one design, whose noise grows with the fitted value."""

    def target():
        rng = np.random.default_rng(3)
        mean = x.value @ rng.standard_normal(x.value.shape[1])
        return mean + (1 + np.abs(mean)) * rng.standard_normal(rows)

    y = inputs.Input(f"inference-{name}-y.npy", target)
    groups = inputs.Input(f"inference-{name}-groups.npy",
                          lambda: np.random.default_rng(4).integers(rows // 20, size=rows) * 1.0)

    @case(f"inference/robust-{name}")
    def _(run):
        """A fit with an intercept, and its HC3 standard errors."""
        peer = run.peer("statsmodels", lambda v: fit(v, y, "HC3").bse,
                        setup=lambda: with_ones(x.value))
        run.report(run.ours("robust", x=x, y=y), peer, check=close(1e-8))

    @case(f"inference/clustered-{name}")
    def _(run):
        """The same, with errors clustered in groups of about 20 rows."""
        arguments = {"groups": groups.value.astype(int)}
        peer = run.peer("statsmodels", lambda v: fit(v, y, "cluster", cov_kwds=arguments).bse,
                        setup=lambda: with_ones(x.value))
        run.report(run.ours("clustered", x=x, y=y, groups=groups), peer, check=close(1e-8))

    @case(f"inference/intervals-{name}")
    def _(run):
        """95% confidence and prediction intervals for every row. The fit is not timed."""

        def bounds(result):
            prediction = result.get_prediction(result.model.exog)
            return np.hstack([prediction.conf_int(), prediction.conf_int(obs=True)])

        for errors in "nonrobust", "HC3":
            peer = run.peer(f"statsmodels, {errors}", bounds,
                            setup=lambda: fit(with_ones(x.value), y, errors))
            ours = run.ours("intervals", x=x, y=y, errors=errors)
            run.report(ours, peer, label=errors, check=close(1e-8))


def dummies(rows, levels):
    """Return an Input with a dummy for each level of two factors but the first of each."""

    def design():
        rng = np.random.default_rng(5)
        one_hot = scipy.sparse.identity(levels, format="csr")[:, 1:]
        factors = [one_hot[rng.integers(levels, size=rows)] for _ in range(2)]
        return scipy.sparse.hstack(factors, format="csr")

    return inputs.Input(f"dummies-{rows}-{levels}.npz", design)


inference_cases("narrow", inputs.gaussian(1_000_000, 6), 1_000_000)
inference_cases("tall", inputs.gaussian(131_072, 90), 131_072)
inference_cases("dummies", dummies(30_000, 200), 30_000)
