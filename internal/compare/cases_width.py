"""Every call on every form and several shapes, beside its Python peer and plain gonum code; and its growth with the rows."""

import dataclasses
import functools
import io
import os

import numpy as np
import scipy.io
import scipy.linalg
import scipy.sparse
import scipy.sparse.csgraph
from scipy.sparse import issparse

import inputs
from cases_hashing import build_hnsw
from cases_leastsquares import gelsd, gram_leverage, pseudo_normal_equations, qr_leverage
from cases_nn import named, unit
from cases_projection import estimator
from cases_similarity import METRICS, all_pairs
from cases_sketchers import dct_sketch, sample_rows, sparse_sign_sketch
from harness import case

# Rows, columns and, if sparse, entries in a row.
SHAPES = {
    "tiny": (14, 5, 0), "small": (310, 37, 0), "square": (1900, 420, 0), "tall": (41_000, 110, 0),
    "table": (230_000, 11, 0), "narrow": (290_000, 3, 0), "wide": (170, 6100, 0),
    "tiny-sparse": (14, 6, 3), "small-sparse": (310, 2300, 25), "texts": (2700, 52_000, 140),
    "tall-sparse": (83_000, 370, 9), "long-rows": (420, 150_000, 5200),
}
DENSE_FORMS, SPARSE_FORMS = ("dense", "float32", "strided", "transposed"), ("csr", "csc")


def generate(rows, cols, entries, seed, dtype):
    """Return rows that are not negative: noisy mixtures of a few patterns, or counts of Zipf words."""
    rng = np.random.default_rng([rows, cols, seed])
    if not entries:
        patterns = np.random.default_rng(cols).gamma(0.5, size=(12, cols))
        return (rng.gamma(0.4, size=(rows, 12)) @ patterns + rng.gamma(2, size=(rows, cols))).astype(dtype)
    ends = np.cumsum(1 + rng.poisson(entries * rng.gamma(3, 1 / 3, rows)))
    words = (np.exp(rng.uniform(np.log(3), np.log(cols + 3), ends[-1])) - 3).astype(np.int32)
    x = scipy.sparse.csr_matrix((np.ones(ends[-1]), words, np.append(0, ends)), (rows, cols))
    x.sum_duplicates()
    return x


@dataclasses.dataclass
class Job:
    """One input, as width.go's job has it."""

    shape: str
    form: str
    times: int = 1  # multiplies the rows

    def __post_init__(self):
        rows, self.cols, self.entries = SHAPES[self.shape]
        self.rows, self.asked, self.sparse = rows * self.times, min(100, rows // 2), self.entries > 0
        self.sketch_rows = min(rows // 2, 1200) // 8 * 8 or 8
        self.files = {name: self.file(n, seed) for name, n, seed in [("x", self.rows, 0), ("queries", self.asked, 1)]}

    def file(self, rows, seed):
        dtype = "float32" if self.form == "float32" else "float64"
        name = f"width-{rows}x{self.cols}-{seed}-{dtype}.{'npz' if self.sparse else 'npy'}"
        return inputs.Input(name, lambda: generate(rows, self.cols, self.entries, seed, dtype))

    x = functools.cached_property(lambda self: self.files["x"].stored(self.form))
    queries = functools.cached_property(lambda self: self.files["queries"].stored(self.form))
    y = functools.cached_property(lambda self: np.random.default_rng(1).random(self.rows))

    def query(self, i):
        return self.queries.tocsr()[i] if self.sparse else self.queries[i:i + 1]

    def threshold(self, metric):
        """Return the score that about three rows reach with each query."""
        scores = all_pairs(metric, self.files["queries"].value[:20], self.files["x"].value)
        return float(np.quantile(-scores if metric == "l2" else scores, 1 - 3 / self.rows))


@dataclasses.dataclass
class Call:
    """A call of width.go. peer maps a Job and a metric to the peer's name and work."""

    name: str
    peer: object
    metric: str
    kind: str
    suits: object  # which Jobs the call is timed on
    gonum: bool  # width_gonum.go has it too
    growth: int  # how much more work ten times the rows are

    def time(self, run, job, trial="call"):
        extra = {"threshold": job.threshold(self.metric)} if self.name in ("join", "join-with", "duplicates") else {}
        return run.ours(trial, name=self.name, metric=self.metric, kind=self.kind, form=job.form, rows=job.sketch_rows,
                        dim=min(64, job.cols), recall=0.9, **job.files, **extra)


def declare(label, c):
    @case(f"width/{label}")
    def width(run):
        jobs = [Job(shape, form) for shape in SHAPES for form in (SPARSE_FORMS if SHAPES[shape][2] else DENSE_FORMS)]
        timed = [(job, c.time(run, job)) for job in jobs if c.suits(job) and run.wants(f"{job.shape} {job.form}")]
        for job, ours in timed:
            if c.gonum and not run.flags.profile and not job.sparse and (job.form != "float32" or job.rows * job.cols < 1e5):
                run.report(ours, named(c.time(run, job, "gonum"), "gonum"), label=f"{job.shape} {job.form}")
        for job, ours in timed:
            job.x, job.queries, job.y  # laid out before the clock starts
            name, work = c.peer(job, c.metric)
            run.report(ours, named(run.peer(f"{job.shape} {job.form}", work), name), label=f"{job.shape} {job.form}")

    @case(f"growth/{label}")
    def growth(run):
        for shape, form in ("tall", "dense"), ("narrow", "dense"), ("square", "float32"), ("texts", "csr"), ("tall-sparse", "csr"):
            if c.suits(Job(shape, form)) and run.wants(f"{shape} {form}"):
                few, many = (c.time(run, Job(shape, form, times)) for times in (1, 10))
                few.seconds *= c.growth
                run.report(many, named(few, f"{c.growth} × a tenth of the rows"), 0.5, f"{shape} {form}")


def call(name, metrics=("cosine",), kinds=("",), suits=lambda job: True, gonum=(), growth=10):
    """Declare the cases of a call for each metric and kind; gonum names those that have a gonum version."""

    def register(peer):
        for metric in metrics:
            for kind in kinds:
                label = "-".join(part for part in (name, kind, metric * (len(metrics) > 1)) if part)
                choose = functools.partial(peer, kind=kind) if kind else peer
                declare(label, Call(name, choose, metric, kind, suits, (kind or metric) in gonum, growth))

    return register


def workers():
    return int(os.environ["GOMAXPROCS"])


def few_rows(job):
    return job.rows <= 3000


def tall(job):
    return job.rows > 2 * job.cols


@call("similarity", METRICS, suits=few_rows, gonum=METRICS, growth=1)
def _(job, metric):
    a, b = job.query(0), job.query(1)
    if job.sparse:
        return "scikit-learn", lambda: all_pairs(metric, a, b)
    a, b, norm = a[0], b[0], np.linalg.norm
    return "NumPy", {"cosine": lambda: a @ b / (norm(a) * norm(b)), "l2": lambda: norm(a - b), "dot": lambda: a @ b,
                     "jaccard": lambda: np.minimum(a, b).sum() / np.maximum(a, b).sum()}[metric]


@call("pairwise", METRICS, gonum=("cosine", "dot"))
def _(job, metric):
    return "scikit-learn", lambda: all_pairs(metric, job.queries, job.x)


@call("pairwise-self", METRICS, suits=few_rows, gonum=("cosine", "dot"), growth=100)
def _(job, metric):
    return "scikit-learn", lambda: all_pairs(metric, job.x)


@call("group-means", METRICS, suits=few_rows, growth=100)
def _(job, metric):
    members = np.eye(4)[np.arange(job.rows) % 4] * 4 / job.rows
    return "scikit-learn", lambda: members.T @ all_pairs(metric, job.x) @ members


class Flat:
    """FAISS's flat index where it has the metric and the form, and otherwise all scores and a partition."""

    def __init__(self, x, metric):
        self.metric, self.index, self.name = metric, None, "scikit-learn"
        if issparse(x) or metric == "jaccard":
            self.x = x.tocsr() if issparse(x) else x
            return
        import faiss

        self.index, self.name = (faiss.IndexFlatL2 if metric == "l2" else faiss.IndexFlatIP)(x.shape[1]), "FAISS"
        self.index.add(self.scaled(x))

    def scaled(self, x):
        return unit(x) if self.metric == "cosine" else x

    def scores(self, queries):
        scores = all_pairs(self.metric, queries, self.x)
        return -scores if self.metric == "l2" else scores

    def search(self, queries, k):
        if self.index:
            return self.index.search(self.scaled(queries), k)[1]
        scores = self.scores(queries)
        best = np.argpartition(scores, -k)[:, -k:]
        return np.take_along_axis(best, np.argsort(-np.take_along_axis(scores, best, 1)), 1)

    def join(self, queries, threshold):
        """Return the pairs as a sparse matrix."""
        if not self.index:
            return scipy.sparse.csr_matrix(self.scores(queries) >= threshold)
        ends, scores, ids = self.index.range_search(self.scaled(queries), threshold**2 if self.metric == "l2" else threshold)
        return scipy.sparse.csr_matrix((scores, ids, ends.astype(int)), (len(queries), self.index.ntotal))


@call("build", METRICS)
def _(job, metric):
    return Flat(job.queries, metric).name, lambda: Flat(job.x, metric).search(job.queries, 10)


@call("search", METRICS, gonum=("cosine", "dot"))
def _(job, metric):
    flat, q = Flat(job.x, metric), job.query(0)
    return flat.name, lambda: flat.search(q, 10)


@call("batch", METRICS)
def _(job, metric):
    flat = Flat(job.x, metric)
    return flat.name, lambda: flat.search(job.queries, 10)


@call("graph", METRICS, suits=few_rows, growth=100)
def _(job, metric):
    return Flat(job.queries, metric).name, lambda: Flat(job.x, metric).search(job.x, 6)


@call("join", METRICS, suits=few_rows, growth=100)
def _(job, metric):
    threshold = job.threshold(metric)
    return Flat(job.queries, metric).name, lambda: Flat(job.x, metric).join(job.x, threshold)


@call("join-with", METRICS)
def _(job, metric):
    flat, threshold = Flat(job.x, metric), job.threshold(metric)
    return flat.name, lambda: flat.join(job.queries, threshold)


@call("duplicates", suits=few_rows, growth=100)
def _(job, metric):
    threshold, components = job.threshold(metric), scipy.sparse.csgraph.connected_components
    return Flat(job.queries, metric).name, lambda: components(Flat(job.x, metric).join(job.x, threshold))


@call("classify", ("cosine", "l2"))
def _(job, metric):
    from sklearn.neighbors import KNeighborsClassifier

    fitted = KNeighborsClassifier(5, metric=metric).fit(job.x, np.arange(job.rows) % 4)
    return "scikit-learn", lambda: fitted.predict(job.queries)


def replace_rows(job, metric, ids):
    """Return the work of removing some IDs and adding the queries under them."""
    if job.sparse:
        x, kept = job.x.tocsr(), np.setdiff1d(np.arange(job.rows), ids)
        return "SciPy", lambda: scipy.sparse.vstack([x[kept], job.queries], "csr")
    import faiss

    index = faiss.IndexIDMap(faiss.IndexFlatIP(job.cols))
    index.add_with_ids(unit(job.x), np.arange(job.rows))
    return "FAISS", lambda: (index.remove_ids(ids), index.add_with_ids(unit(job.queries), ids))


@call("add-remove", growth=1)
def _(job, metric):
    return replace_rows(job, metric, job.rows + np.arange(job.asked))


@call("upsert", growth=1)
def _(job, metric):
    return replace_rows(job, metric, np.random.default_rng(1).permutation(job.rows)[:job.asked])


@call("save-load")
def _(job, metric):
    if job.sparse:
        x = job.x.tocsr()
        return "SciPy .npz", lambda: round_trip(functools.partial(scipy.sparse.save_npz, compressed=False), scipy.sparse.load_npz, x)
    import faiss

    index = Flat(job.x, metric).index
    return "FAISS", lambda: faiss.deserialize_index(faiss.serialize_index(index))


@call("hashed", suits=lambda job: not job.sparse and job.rows < 100_000)
def _(job, metric):
    return "hnswlib", lambda: build_hnsw(job.x, workers()).knn_query(job.queries, 10)


@call("hashes")
def _(job, metric):
    planes = np.random.default_rng(1).standard_normal((job.cols, 128), job.x.dtype)
    return "NumPy", lambda: np.packbits(job.x @ planes > 0, axis=1)


@call("minhash", suits=few_rows, growth=1)
def _(job, metric):
    from datasketch import WeightedMinHashGenerator

    generator = WeightedMinHashGenerator(job.cols, 64)
    return "datasketch", lambda: generator.minhash_many(job.queries)


PROJECTORS = "gaussian", "sparse-sign"
SKETCHERS = {"dct": dct_sketch, "sparse-sign": sparse_sign_sketch, "sampler": sample_rows}


@call("project", kinds=PROJECTORS, gonum=PROJECTORS)
def _(job, metric, kind):
    return "scikit-learn", lambda: estimator(kind, min(64, job.cols)).fit_transform(job.x)


@call("project-vector", kinds=PROJECTORS, suits=few_rows, gonum=PROJECTORS, growth=1)
def _(job, metric, kind):
    fitted, q = estimator(kind, min(64, job.cols)).fit(job.queries), job.query(0)
    return "scikit-learn", lambda: fitted.transform(q)


def sketched(job, kind, x):
    return SKETCHERS[kind](x, job.sketch_rows, workers())


@call("sketch", kinds=SKETCHERS, suits=lambda job: job.cols < 10_000, gonum=("dct",))
def _(job, metric, kind):
    return "SciPy", lambda: sketched(job, kind, job.x)


@call("tfidf", suits=lambda job: job.sparse or job.shape in ("tiny", "square"))
def _(job, metric):
    from sklearn.feature_extraction.text import TfidfTransformer

    return "scikit-learn", lambda: TfidfTransformer().fit_transform(job.x)


@call("tfidf-transform", suits=lambda job: job.sparse, growth=1)
def _(job, metric):
    from sklearn.feature_extraction.text import TfidfTransformer

    fitted = TfidfTransformer().fit(job.x)
    return "scikit-learn", lambda: fitted.transform(job.queries)


@call("builder", suits=lambda job: job.sparse)
def _(job, metric):
    coo = job.x.tocoo()
    return "SciPy", lambda: scipy.sparse.csr_matrix((coo.data, (coo.row, coo.col)))


def round_trip(write, read, x):
    file = io.BytesIO()
    write(file, x)
    file.seek(0)
    return read(file)


@call("npy", suits=lambda job: not job.sparse)
def _(job, metric):
    return "NumPy", lambda: round_trip(np.save, np.load, job.x)


@call("mtx", growth=1)
def _(job, metric):
    return "SciPy", lambda: round_trip(scipy.io.mmwrite, scipy.io.mmread, job.queries)


def least_squares(job, metric):
    if job.sparse:
        return "SciPy normal equations", lambda: pseudo_normal_equations(job.x, job.y)
    return "SciPy lstsq", lambda: gelsd(job.x, job.y)


def exact(job, metric):
    return ("SciPy Gram inverse", lambda: gram_leverage(job.x.tocsr())) if job.sparse else ("SciPy QR", lambda: qr_leverage(job.x))


call("least-squares", suits=lambda job: tall(job) or not job.sparse, gonum=("cosine",))(least_squares)
call("accumulate", suits=tall)(least_squares)
call("exact", suits=tall, gonum=("cosine",))(exact)


@call("influence", suits=tall)
def _(job, metric):
    def work():
        if job.sparse:
            h, fitted = gram_leverage(job.x.tocsr()), job.x @ pseudo_normal_equations(job.x, job.y)
        else:
            q = scipy.linalg.qr(job.x, mode="economic")[0]
            h, fitted = np.einsum("ij,ij->i", q, q), q @ (job.y @ q)
        e, freedom = job.y - fitted, job.rows - job.cols
        left_out = e / (1 - h)
        squared = e * left_out * (freedom / (e @ e))
        return left_out, np.copysign(np.sqrt(squared * (freedom - 1) / (freedom - squared)), e), squared * h / ((1 - h) * job.cols)

    return exact(job, metric)[0], work


@call("solve", kinds=SKETCHERS, suits=tall)
def _(job, metric, kind):
    return "SciPy", lambda: gelsd(sketched(job, kind, job.x), sketched(job, kind, job.y[:, None]))


@call("predict", suits=lambda job: tall(job) or not job.sparse, gonum=("cosine",))
def _(job, metric):
    from sklearn.linear_model import LinearRegression

    fitted = LinearRegression().fit(job.queries, job.y[:job.asked])
    return "scikit-learn", lambda: fitted.predict(job.x)


@call("approximate", kinds=("dct", "sparse-sign"), suits=tall)
def _(job, metric, kind):
    def work():
        z = job.x @ (np.linalg.pinv(sketched(job, kind, job.x)) @ np.random.default_rng(2).standard_normal((job.sketch_rows, 12)))
        return np.einsum("ij,ij->i", z, z) / 12

    return "SciPy", work


@call("beta", suits=lambda job: job.form == "dense")
def _(job, metric):
    def work():
        ratios = job.y / job.y
        return ratios.max() / ratios.min()

    return "NumPy", work
