"""ARFF, files of arrays, and labels in a file of their own."""

import io

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.io import savemat

from svmqp.errors import InputError
from svmqp.files.data import read_data
from svmqp.files.dataset import Layout
from svmqp.problems.frame import Columns

X, Y = [[0.5, 3], [-1.5, 0], [0, 7]], [1, 0, 1]
HEAD = "@relation r\n@attribute a numeric\n@attribute b REAL\n@attribute c {no, yes}\n@data\n"


@pytest.fixture
def read(tmp_path):
    def write(name, content):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    def read(content, wanted="classes", trained=None, labels=None, **layout):
        layout = Layout(labels=labels and write("y", labels), **layout)
        return read_data(write("data", content), layout, wanted, trained)

    return read


@pytest.mark.parametrize(
    "rows",
    [
        "0.5,3,yes % checked\n-1.5,0,no%\n0,7,yes",
        "0.5\t3\tyes\n-1.5 0 no\n0, 7, 'yes',",
        "{0 0.5, 1 3, 2 yes}\n{0 -1.5}\n{1 7,2 yes}, {1}",
    ],
)
def test_rows_of_arff(read, rows):
    data = read(HEAD + rows)
    assert (data.X.tolist(), data.y.tolist()) == (X, ["yes", "no", "yes"])


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("5,6,yse", "row 7, column 3 .* not among its declared values"),
        ("5,6,YES", "declared"),
        ("5,6,'yes", "row 7 opens a quote"),
        ("5,6,yes,{2}", "row 7 has the weight 2"),
        ("{1 5, 0 6}", "row 7 .* rise"),
        ("{3 5}", "row 7 .* rise from 0 to 2"),
        ("{0}", "row 7 .* pairs"),
        ("{0 ?}", "row 7, column 1 .* missing"),
    ],
)
def test_a_bad_row_of_arff(read, row, message):
    with pytest.raises(InputError, match=message):
        read(f"{HEAD}1,2,no\n{row}\n")


@pytest.mark.parametrize(
    ("declared", "classes"),
    [
        (["NA", "A", "a", "'?'"], ["NA", "A", "a", "?"]),
        (["'a\\tb'", "atb", "'a b'", "'5%'"], ["a\tb", "atb", "a b", "5%"]),
        (["1", "1.0"], ["1", "1.0"]),
        (["+1", "-1"], [1, -1]),
    ],
)
def test_each_declared_value_is_a_class(read, declared, classes):
    rows = "".join(f"1,2,{value}\n" for value in declared)
    assert read(HEAD.replace("no, yes", ",".join(declared)) + rows).y.tolist() == classes


def test_a_nominal_feature_is_no_quantity_unless_asked(read):
    content = HEAD.replace("REAL", "{10,20,30}") + "1,10,no\n2,30,yes\n"
    with pytest.raises(InputError, match=r"column 2 \(b\) is declared nominal.* --features"):
        read(content)
    assert read(content, features="a,b").X.tolist() == [[1, 10], [2, 30]]
    assert read(content.replace("20,", "")).X.tolist() == [[1, 10], [2, 30]]


def test_rows_to_predict_have_a_question_mark_for_the_class(read):
    data = read(HEAD + "1,2,?\n3,4,?\n", trained=Columns(2, ("a", "b"), target_name="c"))
    assert data.X.tolist() == [[1, 2], [3, 4]] and data.y is None


def saved(save):
    def content(*array, **arrays):
        save(file := io.BytesIO(), *array, **arrays)
        return file.getvalue()

    return content


npy, npz, mat = saved(np.save), saved(np.savez), saved(lambda file, **named: savemat(file, named))


@pytest.mark.parametrize("form", [npz, mat, saved(np.savez_compressed)])
@pytest.mark.parametrize(
    ("arrays", "named"),
    [
        ({"Xtest": X, "ytest": Y}, None),
        ({"X": X, "y": np.c_[Y], "Xval": X[:2], "yval": Y[:2]}, None),
        ({"data": X, "target": np.array(Y) > 0, "names": ["u", "v"], "C": 1}, None),
        ({"table": np.c_[X, Y]}, None),
        ({"A": X[:2], "B": X, "a": Y[:2], "b": Y}, "B, b"),
    ],
)
def test_arrays_of_any_name(read, form, arrays, named):
    data = read(form(**arrays), arrays=named)
    assert (data.X.tolist(), data.y.tolist()) == (X, Y) and data.notes[0].startswith("read ")


@pytest.mark.parametrize("form", [npz, mat])
@pytest.mark.parametrize(
    ("arrays", "named", "message"),
    [
        ({"A": X, "a": Y, "B": X}, None, r"A of shape \(3, 2\).* B of shape.* --arrays"),
        ({"A": X, "a": Y, "ids": [7, 8, 9]}, None, "--arrays"),
        ({"A": X, "a": [1, 0, 1, 1]}, None, "--arrays"),
        ({"A": X, "words": ["u", "v", "w"], "groups": [1, 2]}, None, "--arrays"),
        ({"X": np.transpose(X), "y": Y}, None, "Transpose"),
        ({"X": np.zeros((3, 2, 2)), "y": Y}, None, "matrix of real numbers"),
        ({"X": np.array(X) * 1j, "y": Y}, None, "matrix of real numbers"),
        ({"A": X, "a": Y}, "A,b", "names 'b', but it holds A"),
    ],
)
def test_arrays_with_no_reading_or_several(read, form, arrays, named, message):
    with pytest.raises(InputError, match=message):
        read(form(**arrays), arrays=named)


def test_labels_of_text_in_arrays(read):
    words = ["yes", "no", "yes"]
    for content in (npz(X=X, y=words), mat(X=X, y=words), mat(X=X, y=np.array(words, object))):
        assert read(content).y.tolist() == words


def test_one_matrix_is_a_table(read):
    assert read(npy(np.c_[Y, X]), target="1").X.tolist() == X
    assert read(npy(X), trained=Columns(2)).y is None
    assert read(saved(sparse.save_npz)(sparse.csr_array(X)), labels=npy(Y)).X.tolist() == X


class Trap:
    def __reduce__(self):
        return pytest.fail, ("the file was unpickled",)


def test_nothing_is_unpickled(read):
    trap = np.array([Trap()] * 3)
    for content in (npy(trap), npz(A=X, a=trap)):
        with pytest.raises(InputError, match="without unpickling"):
            read(content)
    assert read(npz(A=X, a=Y, more=trap), arrays="A,a").y.tolist() == Y


TABLE = "0.5 3\n-1.5 0\n0 7\n"


@pytest.mark.parametrize(
    "labels",
    [
        "1\n0\n1\n",
        "1.0e+00 0.0e+00 1.0e+00\n",
        "1,0,1,",
        "label\r\n+1\r\n\r\n0\r\n1\r\n",
        "# made today, by hand\n# y\n1\n0\n1\n",
        ",y\n0,1\n1,0\n2,1\n",
        npy(np.c_[Y]),
        mat(y=Y),
        saved(lambda file: pd.Series(Y, name="y").to_excel(file, index=False))(),
    ],
    ids=lambda content: ascii(content[:8]),
)
@pytest.mark.parametrize("table", [TABLE, "u,v\n" + TABLE.replace(" ", ","), npy(X)], ids=len)
def test_labels_in_a_second_file(read, table, labels):
    for options in ({}, {"wanted": "numbers"}, {"trained": Columns(2)}):
        data = read(table, labels=labels, **options)
        assert (data.X.tolist(), data.y.tolist()) == (X, Y)


def test_other_forms_of_labels(read):
    assert read(TABLE, labels="not spam\nnot ham\nnot spam\n").y[0] == "not spam"
    assert read(TABLE, labels="a b a\n").y.tolist() == ["a", "b", "a"]
    assert read("u v\n" + TABLE, labels="0\n1\n0\n1\n", header=True).y.tolist() == Y
    assert read("1;2\n3;4\n", "numbers", labels="1,5\n2,5\n", decimal=",").y.tolist() == [1.5, 2.5]
    assert read(npy(X), labels=npz(a=Y, b=[0, 0, 1]), arrays="X,a").y.tolist() == Y


@pytest.mark.parametrize(
    ("rows", "labels", "message"),
    [
        (1, "1\n0\n", "y: it has 2 labels, and the data have 3 rows"),
        (1, "1\n0\n1\n0\n", "4 labels"),
        (1, "a\nb\na\nb\n", "4 labels"),
        (1, "id,kind\n7,1\n8,0\n9,1\n", "2 columns.* by an id"),
        (1, "name\tclass\nAnn\tyes\nBob\tno\nEve\tno\n", "2 columns"),
        (2, "label\ndog\nbird\ndog\nbird\ndog\n", "like a header"),
        (1, "1\n?\n0\n", "y: row 2.* missing"),
        (4, "kind\n" + "a\nb\n" * 5 + "a\n", "like a header"),
    ],
)
def test_labels_that_do_not_fit(read, rows, labels, message):
    with pytest.raises(InputError, match=message):
        read(TABLE * rows, labels=labels)


def test_labels_that_are_also_a_column_of_the_data(read):
    content, labels = "u,t\n5,1\n6,0\n", "t\n1\n0\n"
    with pytest.raises(InputError, match="'t' is in the data too"):
        read(content, labels=labels)
    assert read(content, labels=labels, ignore="t").feature_names == ("u",)


def test_octaves_own_format_is_named(read):
    content = "# Created by Octave 7.3.0\n# name: X\n 1 2\n 3 4\n\n# name: y\n 0\n 1\n"
    with pytest.raises(InputError, match="-v7"):
        read(content)


def test_a_row_of_arff_may_start_like_a_declaration(read):
    content = HEAD.replace("a numeric", "a string") + "@ann,2,yes\nbob,4,no\n"
    assert read(content, ignore="a").X.tolist() == [[2], [4]]
    with pytest.raises(InputError, match="no rows"):
        read("@relation r\n@data\n{}\n")
