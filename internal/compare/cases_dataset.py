"""Reading and writing files, and turning text into matrices."""

import os
import pathlib
import tempfile

import numpy as np
import scipy.io
import scipy.sparse

import inputs
from harness import case


def saved(name, write):
    """Return the path of a file in the cache, which write(path) makes on first use."""
    path = inputs.CACHE / name
    if not path.exists():
        inputs.CACHE.mkdir(parents=True, exist_ok=True)
        partial = path.with_name(f"{os.getpid()}-{name}")
        write(str(partial))
        partial.replace(path)
    return path


def songs_csv():
    """Return 131,072 rows drawn from the real songs, as they are written there."""

    def write(path):
        lines = inputs.real_data("songs/year-prediction-8162.csv").read_text().splitlines(keepends=True)
        pathlib.Path(path).write_text("".join(lines[i] for i in np.random.default_rng(1).integers(len(lines), size=131_072)))

    return saved("songs-131072.csv", write)


def read(run, format, path, name, load, target=1, label="", times=1):
    ours = run.ours("read", format=format, file=path, times=times)
    peer = run.peer(f"{name} {label}".strip(), lambda: [load(path) for _ in range(times)], per=times)
    run.report(ours, peer, target, label)


def load_csv(path):
    return np.loadtxt(path, delimiter=",")


@case("dataset/csv")
def csv(run):
    """A 131,072 × 91 CSV, whole and in blocks of 4,096 rows."""
    path = songs_csv()
    peer = run.peer("numpy.loadtxt", lambda: load_csv(path))
    run.report(run.ours("read", format="table", file=path, times=1), peer, target=3)
    run.report(run.ours("read", format="blocks", file=path, times=1), peer, target=3, label="blocks")


@case("dataset/csv-kinds")
def csv_kinds(run):
    """Tables with 19 digits a number, gzip, semicolons and quotes, text and blanks, and 20 rows."""
    import pandas

    x = inputs.gaussian(16_384, 91)
    read(run, "table", saved("long-digits.txt", lambda p: np.savetxt(p, x.value)), "loadtxt", np.loadtxt, 3, "%.18e")
    read(run, "table", inputs.real_data("regression/keggundirected.csv.gz"), "loadtxt", load_csv, label="gzip")
    german = dict(sep=";", decimal=",")
    path = saved("german.csv", lambda p: pandas.DataFrame(x.value.round(4)).add_prefix("x").to_csv(
        p, index=False, quoting=1, lineterminator="\r\n", **german))
    read(run, "table", path, "pandas", lambda p: pandas.read_csv(p, **german), label="quoted")
    read(run, "housing", inputs.real_data("regression/housing.csv"), "pandas",
         lambda p: pandas.get_dummies(pandas.read_csv(p).dropna(), drop_first=True).to_numpy(float), label="housing")
    read(run, "table", inputs.real_data("expected/group-means-cosine.csv"), "loadtxt", load_csv, label="20 × 20", times=200)


@case("dataset/sparse-files")
def sparse_files(run):
    """The 2.4 million word counts of 18,846 articles, from each sparse format."""
    from sklearn.datasets import dump_svmlight_file, load_svmlight_file

    x, weights = inputs.news_full, inputs.news_tfidf
    read(run, "triplets", inputs.real_data("newsgroups-full/data.csv.gz"), "loadtxt", inputs.triplets, label="triplets.gz")
    read(run, "triplets", inputs.real_data("newsgroups/data50.csv"), "loadtxt", inputs.triplets, label="triplets")
    read(run, "mtx", saved("news.mtx", lambda p: scipy.io.mmwrite(p, weights.value)), "mmread",
         lambda p: scipy.io.mmread(p).tocsr(), label="mtx")
    read(run, "svmlight", saved("news.svm", lambda p: dump_svmlight_file(x.value, np.ones(x.value.shape[0]), p)),
         "scikit-learn", lambda p: load_svmlight_file(str(p)), label="svmlight")
    read(run, "npz", saved("news-packed.npz", lambda p: scipy.sparse.save_npz(p, x.value)), "load_npz", scipy.sparse.load_npz, label="npz")
    read(run, "npz", x.path, "load_npz", scipy.sparse.load_npz, label="npz stored")


@case("dataset/sparse-orders")
def sparse_orders(run):
    """The same counts listed by column, as SuiteSparse does, and in random order."""
    def shuffled():
        x = inputs.news_full.value.tocoo()
        order = np.random.default_rng(1).permutation(x.nnz)
        return scipy.sparse.coo_matrix((x.data[order], (x.row[order], x.col[order])))

    for label, build in ("by column", lambda: inputs.news_full.value.tocsc()), ("shuffled", shuffled):
        path = saved(f"news-{label[-6:]}.mtx", lambda p: scipy.io.mmwrite(p, build(), field="integer"))
        read(run, "mtx", path, "mmread", lambda p: scipy.io.mmread(p).tocsr(), label=label)


@case("dataset/npy")
def npy(run):
    """A 131,072 × 91 array."""
    for dtype in "float64", "float32":
        read(run, "npy", inputs.gaussian(131_072, 91, dtype).path, "numpy.load", np.load, label=dtype)


@case("dataset/write")
def write(run):
    """A 131,072 × 91 array as .npy; a smaller one, and TF-IDF of 18,846 articles, as Matrix Market."""
    for label, format, x, save in (
        ("npy", "npy", inputs.gaussian(131_072, 91), np.save),
        ("dense mtx", "mtx", inputs.gaussian(16_384, 91), scipy.io.mmwrite),
        ("sparse mtx", "mtx", inputs.news_tfidf, scipy.io.mmwrite),
    ):
        with tempfile.TemporaryDirectory() as folder:
            path = pathlib.Path(folder, "x." + format)
            ours = run.ours("write", format=format, x=x, file=path)
            # Both sides write a new file each time: ext4 flushes one that is overwritten.
            peer = run.peer(f"{save.__name__} {label}", lambda v: (save(path, v), path.unlink()), setup=lambda: x.value)
            run.report(ours, peer, label=label)


@case("dataset/tfidf")
def tfidf(run):
    """TF-IDF of the word counts of 18,846 articles."""
    from sklearn.feature_extraction.text import TfidfTransformer

    x = inputs.news_full
    run.report(run.ours("tfidf", x=x), run.peer("scikit-learn", TfidfTransformer().fit_transform, setup=lambda: x.value))


@inputs.cached("long-texts.txt")
def long_texts():
    """3,000 texts of about 450 words."""
    texts = inputs.short_texts.value
    return [" ".join(texts[i:i + 40]) for i in range(0, len(texts), 40)]


@inputs.cached("cyrillic-texts.txt")
def cyrillic_texts():
    """60,000 of the short texts, with Cyrillic letters in place of Latin ones."""
    latin, cyrillic = "abcdefghijklmnopqrstuvwxyz", "абцдефгхийклмнопярстувшжыз"
    letters = str.maketrans(latin + latin.upper(), cyrillic + cyrillic.upper())
    return [text.translate(letters) for text in inputs.short_texts.value[:60_000]]


def vectorize(run, texts, unit, grams, steps=("fit",), hashed=0, label=""):
    from sklearn.feature_extraction.text import HashingVectorizer, TfidfTransformer, TfidfVectorizer
    from sklearn.pipeline import make_pipeline

    options = dict(analyzer=unit, ngram_range=grams)
    v = TfidfVectorizer(**options)
    if hashed:
        v = make_pipeline(HashingVectorizer(n_features=hashed, alternate_sign=False, norm=None, **options), TfidfTransformer())
    first, rest = texts.value[:len(texts.value) // 2], texts.value[len(texts.value) // 2:]
    for step in steps:
        name = f"{label} {step}".strip()
        ours = run.ours("vectorize", texts=texts, unit=unit, shortest=grams[0], longest=grams[1], hashed=hashed, step=step)
        if step == "fit":
            peer = run.peer("sklearn " + name, lambda: v.fit_transform(texts.value))
        elif step == "transform":
            peer = run.peer("sklearn " + name, lambda v: v.transform(rest), setup=lambda: v.fit(first))
        else:
            peer = run.peer("sklearn " + name, lambda v: [v.transform([t]) for t in rest[:200]], setup=lambda: v.fit(first), per=200)
        run.report(ours, peer, target=5, label=name)


@case("dataset/words")
def words(run):
    """TfidfVectorizer on 120,000 short texts: fitted, applied to unseen texts, and to one."""
    vectorize(run, inputs.short_texts, "word", (1, 1), ("fit", "transform", "one"))


@case("dataset/chars")
def chars(run):
    """The same on character 3-grams of 33,000 names."""
    vectorize(run, inputs.names, "char", (3, 3), ("fit", "transform", "one"))


@case("dataset/text-kinds")
def text_kinds(run):
    """Long texts, Cyrillic, word pairs, 2- to 5-grams, and 2²⁰ hashed columns."""
    vectorize(run, long_texts, "word", (1, 1), label="long")
    vectorize(run, cyrillic_texts, "word", (1, 1), label="Cyrillic")
    vectorize(run, inputs.short_texts, "word", (1, 2), label="pairs")
    vectorize(run, inputs.names, "char", (2, 5), label="2-5")
    vectorize(run, inputs.short_texts, "word", (1, 1), hashed=2**20, label="hashed")
