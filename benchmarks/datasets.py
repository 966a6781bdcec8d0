"""The benchmark's data: public sets from a folder, and generated ones."""

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.datasets import load_svmlight_file, make_classification
from sklearn.preprocessing import scale

LARGE = ["banana", "spambase", "pendigits", "magic04", "letter", "mnist_5k", "a9a"]


def raw(folder, name):
    """(X, y) as they are in the file, with a column for each value of a text feature."""
    path = min(folder.glob(f"{name}*"))
    if ".csv" in path.name:
        table = pd.read_csv(path, header=None)
        return pd.get_dummies(table.iloc[:, :-1]).to_numpy(float), table.iloc[:, -1].to_numpy()
    X, y = load_svmlight_file(str(path))
    return _for_libsvm(X) if name == "basehock" else X.toarray(), y


def read(folder, name):
    """(X, y), with dense columns standardised, except for pixels and indicators."""
    X, y = raw(folder, name)
    if name == "basehock":
        return X, y
    if name != "a9a":
        X = X / 255 if name == "mnist_5k" else scale(X)
    return np.ascontiguousarray(X), y


def two_classes(folder, name):
    """The same, with the first half of the sorted classes against the second."""
    X, y = read(folder, name)
    classes, index = np.unique(y, return_inverse=True)
    return X, np.where(index >= len(classes) / 2, 1, -1)


def generated(n, d, curved=False):
    """Normal features, and a noisy linear or curved boundary."""
    random = np.random.default_rng(0)
    X = random.normal(size=(n, d))
    score = X[:, 0] * X[:, 1] + np.sin(X[:, 2]) if curved else X.sum(axis=1) / np.sqrt(d)
    return X, np.where(score + 0.3 * random.normal(size=n) > 0, 1, -1)


def sample(X, y, n):
    """n of the rows, at random."""
    rows = np.random.default_rng(1).permutation(len(y))[:n]
    return X[rows], y[rows]


def clusters(n, d, classes=2):
    """Two normal clusters for each class in a quarter of the columns, with 3% of labels redrawn."""
    options = {"n_informative": max(d // 4, 6), "n_classes": classes, "flip_y": 0.03}
    X, y = make_classification(n, d, **options, random_state=2)
    return scale(X), y if classes > 2 else 2 * y - 1


def wide(n=20_000, d=50_000):
    """Fifty entries to a row, like the word counts of short texts."""
    random = np.random.default_rng(0)
    X = sparse.random_array((n, d), density=50 / d, rng=random, format="csr") / 4
    return _for_libsvm(X), np.where(X @ random.normal(size=d) > 0, 1, -1)


def _for_libsvm(X):
    return sparse.csr_matrix((X.data, X.indices.astype("i"), X.indptr.astype("i")), X.shape)
