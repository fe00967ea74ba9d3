"""The inputs that several areas share, built once and kept in the user's cache folder."""

import csv
import functools
import gzip
import os
import pathlib
import re

import numpy as np
import scipy.sparse

USER_CACHE = pathlib.Path(os.environ.get("XDG_CACHE_HOME") or pathlib.Path.home() / ".cache")
CACHE = USER_CACHE / "highdim-compare"


class Missing(Exception):
    """Source data is absent, so the case is skipped."""


def saved(name, write):
    """Return the path of a file in the cache, which write(path) makes on first use.

    It is written under another name first, so that an interrupted run leaves no half of it.
    """
    path = CACHE / name
    if not path.exists():
        CACHE.mkdir(parents=True, exist_ok=True)
        partial = path.with_name(f"{os.getpid()}-{name}")
        write(str(partial))
        partial.replace(path)
    return path


class Input:
    """An array (.npy), a CSR matrix (.npz) or a list of lines (.txt), built on first use.

    Python reads it from .value; Run.ours passes it to Go as a file name.
    """

    def __init__(self, file, build):
        self.file, self.build = file, build

    def __str__(self):
        return str(self.path)

    @property
    def path(self):
        return saved(self.file, self.write)

    def write(self, path):
        value = self.build()
        if path.endswith(".npz"):
            scipy.sparse.save_npz(path, value.tocsr().sorted_indices(), compressed=False)
        elif path.endswith(".npy"):
            np.save(path, np.ascontiguousarray(value))
        else:
            pathlib.Path(path).write_text("".join(line + "\n" for line in value), encoding="utf-8")

    @functools.cached_property
    def value(self):
        if self.path.suffix == ".npz":
            return scipy.sparse.load_npz(self.path)
        if self.path.suffix == ".npy":
            return np.load(self.path)
        return self.path.read_text(encoding="utf-8").splitlines()


def cached(file):
    """Turn a builder into an Input. Rename the file when the builder changes."""
    return lambda build: Input(file, build)


def real_data(name):
    """Return a path under HIGHDIM_DATA."""
    if "HIGHDIM_DATA" not in os.environ:
        raise Missing("set HIGHDIM_DATA to the folder of real data")
    return pathlib.Path(os.environ["HIGHDIM_DATA"], name).resolve()


def debian(package, name):
    """Return a path that a Debian package installs under /usr/share."""
    path = pathlib.Path("/usr/share", name)
    if not path.exists():
        raise Missing(f"install Debian's {package}")
    return path


def triplets(name):
    """Read lines of row, column and count, numbered from 1, as a CSR matrix."""
    row, column, count = np.loadtxt(real_data(name), delimiter=",", dtype=np.int32, unpack=True)
    return scipy.sparse.csr_matrix((count.astype(np.float64), (row - 1, column - 1)))


def tfidf(texts, **options):
    from sklearn.feature_extraction.text import TfidfVectorizer

    return TfidfVectorizer(**options).fit_transform(texts)


def sample(lines, count):
    """Return count of the lines, shuffled, with their white space tidied."""
    chosen = np.random.default_rng(1).permutation(len(lines))[:count]
    return [" ".join(lines[i].split()) for i in chosen]


@cached("news.npz")
def news():
    """Word counts of 1,000 newsgroup articles."""
    return triplets("newsgroups/data50.csv")


@cached("news-full.npz")
def news_full():
    """Word counts of all 18,846 articles."""
    return triplets("newsgroups-full/data.csv.gz")


@cached("news-tfidf.npz")
def news_tfidf():
    from sklearn.feature_extraction.text import TfidfTransformer

    return TfidfTransformer().fit_transform(news_full.value)


def glosses():
    """Return WordNet's 117,659 definitions, each with its examples."""
    folder = debian("wordnet-base", "wordnet")
    parts = "noun", "verb", "adj", "adv"
    lines = (line for part in parts for line in (folder / f"data.{part}").open())
    return [line.partition(" | ")[2] for line in lines if line[0].isdigit()]


@cached("short-texts.txt")
def short_texts():
    """120,000 texts of about 11 words: WordNet's glosses and some short fortunes."""
    files = sorted(debian("fortunes", "games/fortunes").glob("*.u8"))
    fortunes = [text for file in files for text in re.split(r"\n%\n", file.read_text("utf-8"))]
    return sample(glosses() + [text for text in fortunes if 5 <= len(text.split()) <= 15], 120_000)


@cached("short-tfidf.npz")
def short_tfidf():
    return tfidf(short_texts.value)


@cached("names.txt")
def names():
    """33,000 companies from the IEEE registries, with the start of each address; some repeat."""
    found = []
    for file in debian("ieee-data", "ieee-data").glob("*.csv"):
        with file.open(encoding="utf-8", newline="") as f:
            for row in csv.DictReader(f):
                found.append(f"{row['Organization Name']} {row['Organization Address'][:46]}")
    return sample(sorted(found), 33_000)


@cached("names-tfidf.npz")
def names_tfidf():
    """The names as character 3-grams, about 60 a row."""
    return tfidf(names.value, analyzer="char", ngram_range=(3, 3))


def fashion_images(part):
    path = debian("dataset-fashion-mnist", f"datasets/fashion-mnist/{part}-images-idx3-ubyte.gz")
    with gzip.open(path) as f:
        return np.frombuffer(f.read(), np.uint8, offset=16).reshape(-1, 784).astype(np.float32)


@cached("fashion-labels.npy")
def fashion_labels():
    """The class of each training image."""
    path = debian("dataset-fashion-mnist", "datasets/fashion-mnist/train-labels-idx1-ubyte.gz")
    with gzip.open(path) as f:
        return np.frombuffer(f.read(), np.uint8, offset=8)


fashion = Input("fashion.npy", lambda: fashion_images("train"))
fashion_queries = Input("fashion-queries.npy", lambda: fashion_images("t10k")[:2000])


@cached("gloss-lsa.npy")
def gloss_lsa():
    """Unit float32 embeddings of the glosses in 256 dimensions, by latent semantic analysis."""
    from sklearn.decomposition import TruncatedSVD

    x = tfidf(sample(glosses(), None), min_df=2, sublinear_tf=True, dtype=np.float32)
    x = TruncatedSVD(256, n_iter=3, random_state=1).fit_transform(x[x.getnnz(axis=1) > 0])
    return x / np.linalg.norm(x, axis=1, keepdims=True)


embeddings = Input("embeddings.npy", lambda: gloss_lsa.value[:115_000])
embedding_queries = Input("embedding-queries.npy", lambda: gloss_lsa.value[-2000:])


def gaussian(rows, cols, dtype="float64"):
    """Return an Input of standard normal values."""
    rng = np.random.default_rng([rows, cols])
    return Input(f"gaussian-{rows}x{cols}-{dtype}.npy",
                 lambda: rng.standard_normal((rows, cols), dtype=dtype))
