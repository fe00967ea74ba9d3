"""Reading files, and turning text into matrices."""

import pathlib

import numpy as np
import scipy.io
import scipy.sparse

import inputs
from harness import case, close
from inputs import saved


def songs_csv():
    """Return 131,072 rows drawn from the real songs, as they are written there."""

    def write(path):
        songs = inputs.real_data("songs/year-prediction-8162.csv")
        lines = songs.read_text().splitlines(keepends=True)
        drawn = np.random.default_rng(1).integers(len(lines), size=131_072)
        pathlib.Path(path).write_text("".join(lines[i] for i in drawn))

    return saved("songs-131072.csv", write)


def row_sums(x):
    """Return the answer that stands for a matrix. It does not depend on the columns' order."""
    return np.asarray(x.sum(axis=1)).ravel()


def read(run, format, path, name, load, target=1):
    ours = run.ours("read", format=format, file=path)
    peer = run.peer(name, lambda: load(path), answer=row_sums)
    run.report(ours, peer, target, check=close(1e-12))


@case("dataset/csv")
def csv(run):
    """A 131,072 × 91 CSV."""
    read(run, "table", songs_csv(), "numpy.loadtxt", lambda p: np.loadtxt(p, delimiter=","), 3)


@case("dataset/csv-kinds")
def csv_kinds(run):
    """Tables with 19 digits a number; and with semicolons, decimal commas and quotes."""
    import pandas

    x = inputs.gaussian(16_384, 91)
    path = saved("long-digits.txt", lambda p: np.savetxt(p, x.value))
    read(run, "table", path, "numpy.loadtxt", np.loadtxt, 3)

    german = dict(sep=";", decimal=",")
    frame = pandas.DataFrame(x.value.round(4)).add_prefix("x")
    path = saved("german.csv", lambda p: frame.to_csv(
        p, index=False, quoting=1, lineterminator="\r\n", **german))
    read(run, "table", path, "pandas", lambda p: pandas.read_csv(p, **german))


@case("dataset/sparse-files")
def sparse_files(run):
    """The 2.4 million word counts of 18,846 articles, from each sparse format."""
    from sklearn.datasets import dump_svmlight_file, load_svmlight_file

    x = inputs.news_full
    path = inputs.real_data("newsgroups-full/data.csv.gz")
    read(run, "triplets", path, "numpy.loadtxt", inputs.triplets)

    path = saved("news.mtx", lambda p: scipy.io.mmwrite(p, inputs.news_tfidf.value))
    read(run, "mtx", path, "SciPy mmread", lambda p: scipy.io.mmread(p).tocsr())

    path = saved("news.svm", lambda p: dump_svmlight_file(x.value, np.ones(x.value.shape[0]), p))
    read(run, "svmlight", path, "scikit-learn svmlight", lambda p: load_svmlight_file(str(p))[0])

    path = saved("news-packed.npz", lambda p: scipy.sparse.save_npz(p, x.value))
    read(run, "npz", path, "SciPy load_npz", scipy.sparse.load_npz)


def vectorize(run, texts, unit, shortest, longest):
    from sklearn.feature_extraction.text import TfidfVectorizer

    def nearly_all_rows_agree(ours, peer):
        """The rules differ on purpose for a few texts, such as those with unusual characters."""
        return np.mean(np.isclose(ours.answer.ravel(), peer.answer, rtol=1e-3)) >= 0.95

    v = TfidfVectorizer(analyzer=unit, ngram_range=(shortest, longest))
    ours = run.ours("vectorize", texts=texts, unit=unit, shortest=shortest, longest=longest)
    peer = run.peer("TfidfVectorizer", v.fit_transform, setup=lambda: texts.value, answer=row_sums)
    run.report(ours, peer, target=5, check=nearly_all_rows_agree)


@case("dataset/words")
def words(run):
    """TF-IDF of the words of 120,000 short texts."""
    vectorize(run, inputs.short_texts, "word", 1, 1)


@case("dataset/word-pairs")
def word_pairs(run):
    """The same, with pairs of words too."""
    vectorize(run, inputs.short_texts, "word", 1, 2)


@case("dataset/chars")
def chars(run):
    """TF-IDF of the character 3-grams of 33,000 names."""
    vectorize(run, inputs.names, "char", 3, 3)
