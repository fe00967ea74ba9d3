"""Write the files that the tests read as NumPy and SciPy wrote them, and scikit-learn's weights."""

import io
import json
import zipfile

import numpy as np
import scipy.sparse as sp
from sklearn.feature_extraction.text import TfidfVectorizer

a = np.array([[1, 0, 2, 0, 0, 0], [0, 0, 3, 0, 0, 4], [0, 0, 0, 0, 0, 0], [5, 6, 0, 0, 0, 7]])
types = "<f8 >f8 <f4 >f4 <f2 i1 u1 <i2 >u2 <i4 <u4 >i8 <u8".split()
np.savez_compressed("arrays.npz", **{
    f"{np.dtype(t).name} {k} {order}": np.array(a, t, order=order) for k, t in enumerate(types) for order in "CF"})
np.savez_compressed("refused.npz", **{
    "complex": a * 1j, "reshape": np.zeros((2, 2, 2)), "held exactly": np.array([2**53 + 1]),
    "named fields": np.zeros(1, "f4,f4"), "not a float": np.array(["a"]), "NaN at row 1": np.array([0, np.nan])})
for x in sp.csr_matrix(a), sp.csc_array(a), sp.coo_array(a), sp.dia_matrix(a), sp.bsr_matrix(a, blocksize=(2, 3)):
    sp.save_npz(f"sparse-{x.format}.npz", x)

unusual = {"csr-1d": sp.csr_array(a[3]), "coo-1d": sp.coo_array(a[3]),
           "dia-fortran": sp.dia_matrix(a), "bsr-fortran": sp.bsr_matrix(a, blocksize=(2, 3)),
           "csr-spare": sp.csr_matrix(a), "csc-spare": sp.csc_matrix(a),
           "coo-bool": sp.coo_matrix(([True] * 3, ([0, 0, 1], [1, 1, 0])))}
with zipfile.ZipFile("unusual.zip", "w", zipfile.ZIP_DEFLATED) as archive:
    for name, x in unusual.items():
        if name.endswith("fortran"):
            x.data = np.asfortranarray(x.data)
        if name.endswith("spare"):
            x.data, x.indices = np.append(x.data, 9), np.append(x.indices, 1)
        file = io.BytesIO()
        sp.save_npz(file, x, compressed=False)
        archive.writestr(name, file.getvalue())

texts = ["The cat sat on the mat.", "A dog, a CAT and 12 mice_2", "", "Über den Wolken; über   allem", "the the the dog"]
weights = {}
for name, options in {"words": {}, "pairs": dict(ngram_range=(1, 2)), "chars": dict(analyzer="char", ngram_range=(2, 3))}.items():
    v = TfidfVectorizer(**options)
    x = v.fit_transform(texts).sorted_indices()
    weights[name] = dict(terms=list(v.get_feature_names_out()), columns=x.indices.tolist(), values=x.data.round(14).tolist())
with open("sklearn.json", "w", encoding="utf-8") as f:
    json.dump(dict(texts=texts, weights=weights), f, ensure_ascii=False)
