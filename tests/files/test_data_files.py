import bz2
import gzip
import io
import shutil

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from scipy import sparse
from scipy.io import savemat

import svmqp.files.values
from svmqp.cli.records import data_table
from svmqp.errors import InputError, SVMError, TooLargeError
from svmqp.files import tables
from svmqp.files.data import read_data
from svmqp.files.dataset import Layout
from svmqp.problems.frame import Columns

CLEAN = "größe,mass,kind\n0.5,1200.25,süß\n-1.5,30,herb\n2,0.125,süß\n"
X = [[0.5, 1200.25], [-1.5, 30], [2, 0.125]]
Y = ["süß", "herb", "süß"]
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")
SPARSE = "+1 1:0.5 3:2\n-1 2:-1.5\n"
ARFF = """% fruit
@RELATION fruit
@attribute width numeric
@attribute mass real
@attribute kind {a,b}
@data
0.5,1200.25,a
% a comment, with, several, commas
-1.5,30,b
2,0.125,a
"""
LONG = "".join(f"{i * i % 7}.5,{i * 5 % 11},{'ab'[i % 2]}\n" for i in range(20))


@pytest.fixture
def read(tmp_path):
    def read(content, wanted="classes", trained=None, **layout):
        path = tmp_path / "data"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_data(path, Layout(**layout), wanted, trained=trained)

    return read


SAME = {
    "clean": CLEAN,
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "aligned by spaces": CLEAN.replace(",", "   "),
    "np.savetxt": "# " + CLEAN.replace(",", " "),
    "comma and tab": CLEAN.replace(",", ",\t"),
    "decimal commas": EUROPEAN,
    "quoted decimal commas": "".join(f'"{r}"\n' for r in EUROPEAN.split()).replace(";", '","'),
    "points between thousands": EUROPEAN.replace("1200", "1.200"),
    "spaces between thousands": EUROPEAN.replace("1200", "1\u202f200"),
    "commas between thousands": CLEAN.replace("1200.25", '"1,200.25"'),
    "typeset minus": CLEAN.replace("-", "−"),
    "byte-order mark": "\ufeff" + CLEAN,
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "no last newline": CLEAN.rstrip(),
    "blank rows": "\n" + CLEAN.replace("\n", "\n \n,,\n"),
    "many blank rows": "\n" * 30 + CLEAN,
    "spaces around cells": CLEAN.replace(",", " , ").replace("\n", "\u00a0\n"),
    "margins": "".join(f",{row},\n" for row in CLEAN.split()),
    "combining accent": CLEAN.replace("ü", "u\u0308", 1),
    "np.savetxt with commas": "# " + CLEAN,
    "decimal commas between spaces": EUROPEAN.replace(";", " ")
    .replace(" 30", " 30,0")
    .replace("\n2 ", "\n2,0 "),
    "bzip2": bz2.compress(CLEAN.encode()),
    "gzip": gzip.compress(CLEAN.encode(), mtime=0),
}


@pytest.mark.parametrize("form", SAME)
def test_every_way_of_saving_gives_the_same_data(read, form):
    data = read(SAME[form])
    assert (data.X.tolist(), data.y.tolist()) == (X, Y)
    assert (data.feature_names, data.target_name) == (("größe", "mass"), "kind")


def test_no_row_is_lost_without_a_header(read):
    data = read(CLEAN.partition("\n")[2])
    assert (data.X.tolist(), data.y.tolist(), data.feature_names) == (X, Y, None)


AMBIGUOUS = {
    "two headers": (
        "Fruit, by size, today\n" + CLEAN,
        "rows 1 and 2 .* --skip-rows 1",
        {"skip_rows": 1},
    ),
    "code page": (CLEAN.encode("cp1252"), "row 1 .* --encoding", {"encoding": "cp1252"}),
    "UTF-16": (CLEAN.encode("utf-16"), "row 1 .* --encoding", {"encoding": "utf-16"}),
    "numeric names": (CLEAN.replace("mass", "2020"), "row 1, column 1.*--header", {"header": True}),
    "text column": (
        "".join(f"n{i},{row}\n" for i, row in enumerate(CLEAN.split())),
        r"row 2, column 1 \(n0\) holds 'n1'.* --ignore 1",
        {"ignore": "1"},
    ),
    "id": (
        "".join(f"{i},{row}\n" for i, row in zip(["Fruit ID", 7, 3, 9], CLEAN.split())),
        r"column 1 \(Fruit ID\) looks like an id.* --features",
        {"features": "größe,3"},
    ),
    "labels first": (
        "kind,a,b\nsüß,0.5,1200.25\nherb,-1.5,30\nsüß,2,0.125\n",
        "row 2, column 1 .* --target 1",
        {"target": "kind"},
    ),
    "note beside": (
        CLEAN.replace("herb", "herb,ask"),
        "row 3, column 4.*--ignore 4",
        {"ignore": "4"},
    ),
}


@pytest.mark.parametrize("form", AMBIGUOUS)
def test_an_ambiguous_file_names_the_option_that_settles_it(read, form):
    content, message, options = AMBIGUOUS[form]
    with pytest.raises(InputError, match=message):
        read(content)
    data = read(content, **options)
    assert (data.X.tolist(), data.y.tolist()) == (X, Y)


@pytest.mark.parametrize("cell", ["1,234", "1.234"])
def test_a_mark_before_three_digits_is_not_guessed(read, cell):
    content = f"a;y\n{cell};1\n5;2\n"
    with pytest.raises(InputError, match="row 2, column 1 .* --decimal"):
        read(content)
    found = {mark: read(content, decimal=mark).X[0, 0] for mark in ".,"}
    assert found.pop(cell[1]) == 1.234 and found.popitem()[1] == 1234


@pytest.mark.parametrize("label", ["A", "a.", "?", "NA", "7", "#REF!"])
def test_a_stray_label_is_no_class_unless_asked(read, label):
    content = LONG + f"1,2,{label}\n"
    with pytest.raises(InputError, match="row 21, column 3 .* --text-labels"):
        read(content)
    assert set(read(content, text_labels=True).y) == {"a", "b", label}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "no rows"),
        ("a,b,y\n", "no rows"),
        (CLEAN.replace("30", ""), r"row 3, column 2 \(mass\) is empty"),
        (CLEAN.replace("herb", ""), r"row 3, column 3 \(kind\) is empty"),
        ("\n" + CLEAN.replace("30", "inf"), "row 4, column 2 .* 'inf'"),
        (CLEAN.replace("30", "3_0"), "row 3, column 2"),
        (CLEAN.replace("herb", '"herb'), "row 3 opens a quote"),
        (CLEAN.replace("mass", "größe"), "shares its name"),
        (EUROPEAN.replace("0,125", "0.125"), "row 4, column 2 .* --decimal"),
        ("a,y\n1,5,1\n2,5,0\n", "header in row 1 has fewer cells"),
        ("leaf width y\n1.5 1\n2.5 0\n", "header in row 1 has more words"),
        (",,a\n" + LONG, "row 1"),
        ("?,,\n" + LONG, "row 1"),
        ("3.5\n" + LONG, "row 1"),
        ("1,9007199254740993\n2,9007199254740992\n", "sample 1 .* --text-labels"),
        ("1 1:1\n9007199254740993 1:2\n", "sample 2 .* merges"),
        (LONG * 3 + "1,2,3,a\n", "row 61, column 4"),
        ("x,1,a\n" + LONG, "--no-header"),
        ("400,402,class\n" + LONG, "--header"),
        ("0,1,2\n0.5,3,1\n2,2,0\n", "counts the columns"),
        ("1,,2,a\n3,,4,b\n", "row 1, column 2 is empty"),
        ("1," * 5000 + "\n1" * 5000, "far fewer"),
        (gzip.compress(CLEAN.encode(), mtime=0)[:-9], "damaged"),
        (bz2.compress(CLEAN.encode())[:-9], "damaged"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1", r"\.xls file.* Save it as"),
        (b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM", "-v7"),
        ("0,3 1:0.43 2:0.97\n1,2 1:0.5 2:1\n", "row 1 .* multi-label"),
        (SPARSE + "0,3 1:0.43\n", "row 3 .* multi-label"),
        (ARFF.replace("30", "?"), r"column 2 \(mass\) holds '\?'"),
        (ARFF.replace("30,b", "30,?"), "column 3 .* missing label"),
        (ARFF.replace("30,b", "30,b,a"), "one value for each of the 3"),
        (ARFF.replace("30,b", "30"), "one value for each of the 3"),
        (ARFF.partition("0.5")[0], "no rows"),
        (b"PK\x03\x04", "no readable xlsx"),
        (SPARSE + "\n# note\n1 2:x\n", "row 5"),
        (SPARSE + "1 2:1 1:1\n", "row 3 .* rise"),
        (SPARSE + "1 2:nan\n", "row 3 .* finite"),
        (SPARSE + "1 99999999999:1\n", "row 3 .* limit"),
    ],
    ids=lambda value: ascii(value[:20]),
)
def test_a_broken_file_is_refused_with_its_place(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content)


def test_rows_keep_their_order_and_numbers_past_those_read_as_text(read, monkeypatch):
    whole = read(LONG)
    monkeypatch.setattr(tables, "TEXT_ROWS", 7)
    assert np.array_equal(read(LONG.replace("\n", "\n\n")).X, whole.X)
    with pytest.raises(InputError, match="row 41, column 2"):
        read(LONG.replace("\n", "\n\n") + "1,x,a\n")
    for extra in range(3):
        with pytest.raises(InputError, match=f"row {61 + extra}, column 4"):
            read(LONG * 3 + "\n" * extra + "1,2,3,a\n")


@pytest.mark.parametrize("form", ["{!r},1\n", "{!r};1\n", "1 1:{!r}\n"])
def test_floats_come_back_bit_for_bit(read, form):
    rng = np.random.default_rng(0)
    values = [
        0.1 + 0.2,
        5e-324,
        *(rng.normal(size=500) * 10.0 ** rng.integers(-30, 30, 500)).tolist(),
    ]
    text = "".join(map(form.format, values))
    found = read(text.replace(".", ",") if ";" in form else text).X
    assert (found @ np.ones(1)).tolist() == values


@pytest.mark.parametrize("separator", ",; ")
def test_a_short_row_is_refused_although_the_last_column_is_unused(read, separator):
    content = "a,b,y,age\n5,6,1,30\n7,0,1\n8,2,0,40\n".replace(",", separator)
    for options in ({"ignore": "age"}, {"trained": Columns(2, ("a", "b"), target_name="y")}):
        with pytest.raises(InputError, match="row 3 has fewer cells"):
            read(content, **options)


@pytest.mark.parametrize("rows", ["5,6,1,x\n7,0,1,\n8,2,0,x", "5,6,1\n7,0,1,x\n8,2,0"])
def test_an_unused_last_column_may_have_gaps(read, rows):
    assert read("a,b,y,note\n" + rows, ignore="note").y.tolist() == [1, 1, 0]


def outcome(read, *arguments, **options):
    try:
        data = read(*arguments, **options)
    except InputError as error:
        return str(error)
    y = None if data.y is None else (data.y.dtype, data.y.tolist())
    return data.X.tolist(), y, data.feature_names, data.target_name


LATE_ROWS = [
    *(
        "0.1,2e-3,1,x",
        ' 1 ,"2", 1.0 ,',
        '1,2, "1",x',
        '1,2,1,"x',
        '1,2,1,"x\ny"',
        "1,2,,x",
        "",
        ",,,",
    ),
    *("1,2,1", "1,2,1,x,y", "1,nan,1,x", "1,1_0,1,x", '1,"2,5",1,x', "1,2,a,x", "#1,2,1,x"),
    *("nan,nan,,", "1,inf,1,x", "1,True,1,x", "1,1e999,1,x", "1,1/3,1,x", "1,−2,1,x", "1,0x1,1,x"),
    *(f"1,{2**60 + 1},1,x", f"1,{10**30 + 1},1,x", f"1,{10**400},1,x", "1,1e,1,x", "1,1d2,1,x"),
]


@pytest.mark.parametrize("wanted", ["classes", "numbers", "nothing"])
@pytest.mark.parametrize("separator", ",; ")
def test_a_long_file_is_read_as_a_short_one_is(read, monkeypatch, wanted, separator):
    rows = LONG.replace("a", "0,x").replace("b", "1,x") * 3
    for late in LATE_ROWS:
        content = f"a,b,y,note\n{rows}{late}\n{rows}".replace(",", separator)
        for options in ({"ignore": "note"}, {"trained": Columns(2, ("b", "a"), target_name="y")}):
            found = []
            for length in (55, 1000):
                monkeypatch.setattr(tables, "TEXT_ROWS", length)
                found.append(outcome(read, content, wanted, **options))
            assert found[0] == found[1], late


def test_a_long_regular_file_is_not_held_as_text(read, monkeypatch):
    calls, number = [], svmqp.files.values._number
    monkeypatch.setattr(svmqp.files.values, "_number", lambda *a: calls.append(a) or number(*a))
    values = np.random.default_rng(0).normal(size=2000).tolist()
    data = read("".join(f"{value!r},{'ab'[value > 0]}\n" for value in values))
    assert data.X.ravel().tolist() == values and set(data.y) == {"a", "b"}
    assert len(calls) <= tables.TEXT_ROWS


def test_a_late_mark_is_not_guessed(read):
    content = "a;y\n" + "5;1\n" * tables.TEXT_ROWS + "1.234;0\n"
    with pytest.raises(InputError, match="row 1002, column 1 .* --decimal"):
        read(content)
    assert read(content + "0,5;0\n").X[-2:, 0].tolist() == [1234, 0.5]


@pytest.mark.parametrize("separator", ", \t")
def test_the_advice_for_a_table_from_r_leads_to_its_columns(read, separator):
    content = '"a","b","y"\n"1",5,6,1\n"2",7,8,0\n'.replace(",", separator)
    for options in ({}, {"ignore": "1,4"}, {"header": True}):
        with pytest.raises(InputError, match="--skip-rows 1 --ignore 1"):
            read(content, **options)
    data = read(content, skip_rows=1, ignore="1")
    assert (data.X.tolist(), data.y.tolist()) == ([[5, 6], [7, 8]], [1, 0])


@pytest.mark.parametrize("copies", [1, 60])
@pytest.mark.parametrize("wanted", ["classes", "numbers"])
def test_a_row_of_totals_is_no_sample(read, copies, wanted):
    rows = LONG.replace("a", "0").replace("b", "1") * copies
    last = ",".join(map(str, np.sum(np.loadtxt(rows.split(), delimiter=","), axis=0))) + "\n"
    with pytest.raises(InputError, match="last row looks like totals"):
        read(rows + last, wanted)
    assert len(read(last + rows, wanted).y) == 20 * copies + 1


def test_a_counting_feature_and_a_class_of_one_row_are_data(read):
    rows = "".join(f"{i},{i * i % 7},{i % 2}\n" for i in range(1, 11))
    assert read(rows).X[:, 0].tolist() == list(range(1, 11))
    assert read(rows + "9,9,2\n").y[-1] == 2
    assert read(LONG + "9,9,c\n").y[-1] == "c"
    assert len(read("1,a\n1,b\n1,a\n1,b\n1,a\n5,b\n").y) == 6


@pytest.mark.parametrize("name", ["ID_Number", "IDNumber", "id no.", "userId", "Unnamed: 0", ""])
def test_a_column_named_as_an_id_is_no_feature(read, name):
    with pytest.raises(InputError, match="looks like an id.* --ignore 1"):
        read(CLEAN.replace("größe", name) if name else ",a,y\n0,5,1\n1,7,0\n")


@pytest.mark.parametrize("name", ["width", "Acid", "idle", "LIPID", "Hämorröid"])
def test_a_name_that_only_contains_id_is_a_feature(read, name):
    assert read(CLEAN.replace("größe", name)).X.tolist() == X


def test_a_column_that_holds_nearly_all_the_variance_gets_a_note(read):
    content = "".join(f"{10**8 + i**6},{row}\n" for i, row in enumerate(LONG.split()))
    assert "--ignore 1" in dict(data_table(read(content), "classes", None).rows)["note"]
    assert "note" not in dict(data_table(read(content, ignore="1"), "classes", None).rows)


def workbook(rows):
    book, content = openpyxl.Workbook(), io.BytesIO()
    for row in rows:
        book.active.append(row)
    book.save(content)
    return content.getvalue()


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([[5, 6, 1], ["#N/A"] * 3, [7, 8, 0]], "cell A2 holds the error #N/A"),
        ([["#REF!"] * 3, [5, 6, 1], [7, 8, 0]], "cell A1 holds the error #REF!"),
        ([[5, 1, "#REF!"], [7, 0, "#REF!"]], "cell C1 holds the error #REF!"),
        ([[5, 1, "=A1>6"], [7, 0, "=A2>6"]], "cell C1 holds a formula"),
    ],
)
def test_a_cell_without_a_value_is_refused(read, rows, message):
    with pytest.raises(InputError, match=message):
        read(workbook(rows), text_labels=True)


def test_an_error_in_an_ignored_column_does_no_harm(read):
    assert read(workbook([[5, "#N/A", 1], [7, 2, 0]]), ignore="2").X.tolist() == [[5], [7]]


def test_numbers_that_a_workbook_holds_as_text(read):
    for text in ("1,307.2", "1.307,2"):
        assert read(workbook([[text, 1], [1.234, 0]])).X.tolist() == [[1307.2], [1.234]]
    content = workbook([["1,307", 1], [0.5, 0]])
    with pytest.raises(InputError, match="--decimal"):
        read(content)
    assert read(content, decimal=",").X.tolist() == [[1.307], [0.5]]


def test_arff(read):
    data = read(ARFF)
    assert (data.X.tolist(), data.y.tolist()) == (X, ["a", "b", "a"])
    assert (data.feature_names, data.target_name) == (("width", "mass"), "kind")


def matlab(**variables):
    savemat(content := io.BytesIO(), variables)
    return content.getvalue()


@pytest.mark.parametrize("form", [np.array, np.float32, sparse.csc_matrix])
def test_matlab(read, form):
    content = matlab(X=form(X), y=np.uint8([1, 0, 1]))
    data = read(content)
    assert (data.X.tolist(), data.y.tolist(), data.feature_names) == (X, [1, 0, 1], None)
    assert read(content, "nothing").X.tolist() == X
    assert read(content, trained=Columns(2)).y.tolist() == [1, 0, 1]
    assert read(matlab(X=[[2**60 + 1], [1]], y=[1, 0])).X[0, 0] == 2**60 + 1


@pytest.mark.parametrize(
    ("variables", "message"),
    [
        ({"X": X, "y": np.eye(3)}, "y must be a vector"),
        ({"X": X, "y": [1, 0]}, "each row"),
        ({"X": X, "y": [np.nan] * 3}, "nan"),
    ],
)
def test_a_matlab_file_needs_a_label_for_each_row(read, variables, message):
    with pytest.raises(InputError, match=message):
        read(matlab(**variables))


def test_numeric_labels_are_compared_as_numbers(read):
    assert read("5,+1\n6,1.0\n7,-1\n").y.tolist() == [1, 1, -1]


def test_a_model_without_labels_asks_about_a_column_that_looks_like_them(read):
    content = LONG.replace("a", "0").replace("b", "1")
    with pytest.raises(InputError, match="--target 3"):
        read(content, "nothing")
    assert read(content, "nothing", target="3").X.shape == (20, 2)
    assert read(content, "nothing", target="none").X.shape == (20, 3)


def test_workbooks(tmp_path):
    path, table = tmp_path / "book.xlsx", pd.DataFrame(X, columns=["a", "b"]).assign(y=Y)
    table.to_excel(path, index=False, startrow=2, startcol=1)
    data = read_data(path)
    assert (data.X.tolist(), data.y.tolist(), data.feature_names) == (X, Y, ("a", "b"))
    with pd.ExcelWriter(path) as book:
        table.to_excel(book, sheet_name="full", index=False)
        table.replace(30, np.nan).to_excel(book, sheet_name="holed", index=False)
    with pytest.raises(InputError, match="--sheet: 'full', 'holed'"):
        read_data(path)
    assert read_data(path, Layout(sheet="full")).X.tolist() == X
    with pytest.raises(InputError, match=r"row 3, column 2 \(b\) is empty"):
        read_data(path, Layout(sheet="holed"))


@pytest.mark.parametrize(
    "content",
    [
        SPARSE,
        "+1 0:0.5 2:2\n-1 1:-1.5",
        "\ufeff# made by hand, today\r\n\r\n1.0\t1:.5\t3:2 # first\r\n -1 qid:4 2:-1.5 \r\n",
        gzip.compress(SPARSE.encode(), mtime=0),
    ],
)
def test_libsvm_text(read, content):
    data = read(content)
    assert (data.X.toarray().tolist(), data.y.tolist()) == ([[0.5, 0, 2], [0, -1.5, 0]], [1, -1])


def test_a_stray_far_cell_is_refused_but_a_far_style_is_not(tmp_path):
    path, book = tmp_path / "book.xlsx", openpyxl.Workbook()
    for row, label in zip(X, Y):
        book.active.append([*row, label])
    book.active["XFD2000"].number_format = "0.00"
    book.save(path)
    assert read_data(path).X.tolist() == X
    book.active["XFD2000"] = " "
    book.save(path)
    with pytest.raises(TooLargeError, match="row 2000 and column 16384"):
        read_data(path)


def test_a_zipped_table_is_to_be_unpacked(tmp_path):
    (tmp_path / "a.csv").write_text(LONG)
    with pytest.raises(InputError, match="unpack"):
        read_data(shutil.make_archive(tmp_path / "packed", "zip", tmp_path, "a.csv"))


def test_case_counts_only_where_it_tells_columns_apart(read):
    data = read("ab,AB,c,y\n5,6,7,1\n", target="Y", features="AB,C")
    assert (data.feature_names, data.target_name) == (("AB", "c"), "y")
    with pytest.raises(InputError, match="names 'Ab'"):
        read("ab,AB,c,y\n5,6,7,1\n", features="Ab")


def test_a_huge_range_of_features_is_refused(read):
    with pytest.raises(TooLargeError, match="--features"):
        read("1 19999999:1\n", features="1-19999999")


def test_a_huge_feature_index_is_refused(read):
    with pytest.raises(TooLargeError):
        read("1 2000000000:1\n")


def matched(read, training, new, **options):
    old = read(training, **options)
    trained = Columns(old.X.shape[1], old.feature_names, None, old.target_name, old.index_base)
    data = read(new, trained=trained)
    return (data.X @ np.eye(data.X.shape[1])).tolist(), None if data.y is None else data.y.tolist()


@pytest.mark.parametrize(
    ("training", "options", "new", "expected"),
    [
        (CLEAN, {}, "KIND,id,Mass,größe\nherb,9,2,1\n", ([[1, 2]], ["herb"])),
        (CLEAN, {}, "mass,größe,kind\n2,1,\n", ([[1, 2]], None)),
        (CLEAN, {}, "1,2\n", ([[1, 2]], None)),
        (CLEAN, {}, "1,2,herb\n", ([[1, 2]], ["herb"])),
        ("1,5,6\n0,7,8\n", {"target": "1"}, "1,3,4\n", ([[3, 4]], [1])),
        ("1,5,6\n0,7,8\n", {"target": "1"}, "3,4\n", ([[3, 4]], None)),
        ("5,6,7,1\n7,8,2,0\n", {"features": "3,1"}, "1,2,4,0\n", ([[4, 1]], [0])),
        ("5,6,7,1\n7,8,2,0\n", {"features": "3,1"}, "1,4\n", ([[4, 1]], None)),
        (SPARSE, {}, "1 1:7\n", ([[7, 0, 0]], [1])),
        ("1 0:1\n-1 2:1\n", {}, "1 1:7\n", ([[0, 7, 0]], [1])),
        (SPARSE, {"features": "3,1"}, "1 1:7 2:8\n", ([[0, 7]], [1])),
    ],
)
def test_new_data_gets_the_training_columns(read, training, options, new, expected):
    assert matched(read, training, new, **options) == expected


@pytest.mark.parametrize(
    ("training", "new", "message"),
    [
        (CLEAN, "mass,other\n1,2\n", "lacks .* 'größe'"),
        (CLEAN, "1,2,1\n", "--target 3"),
        (CLEAN, "1,2,4,5\n", "2 features, but here are 4"),
        (SPARSE, "1 1:1\n1 0:7\n", "row 2 .* --index-base 0"),
        ("1 0:1\n-1 2:1\n", SPARSE, "--index-base 1"),
    ],
)
def test_new_data_that_may_not_match_is_refused(read, training, new, message):
    with pytest.raises(InputError, match=message):
        matched(read, training, new)


PIECES = [*'01,,;\t \n\n"#:.-e_a\0²', "1 1:2", "1,2,a\n", "nan", "9" * 30]


@settings(
    derandomize=True,
    deadline=None,
    max_examples=300,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
@given(
    st.lists(st.sampled_from(PIECES), max_size=25).map("".join),
    st.sampled_from(["classes", "numbers", "nothing"]),
    st.sampled_from(
        [None, Columns(2), Columns(1, ("a",), target_name="e"), Columns(1, ("column 2",))]
    ),
    st.sampled_from([None, True, False]),
)
def test_any_text_is_read_or_refused(read, content, wanted, trained, header):
    try:
        data = read(content, wanted, trained, header=header)
    except SVMError as error:
        assert "\n" not in str(error)
    else:
        assert np.isfinite(data.X.sum()) and (data.y is None or len(data.y) == data.X.shape[0])


def test_stray_quotes_do_not_swallow_rows(read):
    rows = [
        f"{i}.5\t{note}\t{i % 2}" for i, note in enumerate(["a", '"about', "b", 'pipe 5"', "c"])
    ]
    with pytest.raises(InputError, match="row 3 opens a quote that closes on line 5"):
        read("x\tnote\ty\n" + "\n".join(rows), ignore="note")


def test_quoted_arff_values_in_any_row(read):
    head = "@relation r\n@attribute 'a b' real\n@attribute c {good,'very, bad','it\\'s'}\n@data\n"
    data = read(head + "1,good\n% note\n2, 'very, bad'\n3,'it\\'s'\n")
    assert (data.y.tolist(), data.feature_names) == (["good", "very, bad", "it's"], ("a b",))


def test_a_header_of_numbers_and_a_target_is_no_row(read):
    with pytest.raises(InputError, match="counts the columns"):
        read("0,1,target\n1,2,a\n3,4,b\n")


ABOVE = [
    "Harvest\n",
    "Harvest,,\n\n",
    '"Harvest, in\ntwo lines"\n',
    "Harvest of the year 2020 in the south\nSource: a survey\n",
    "# made by hand; see notes, page 3\n#\n% 1 2 3\n",
    "#comment\n",
    "# comment\n" * 80,
]


@pytest.mark.parametrize("above", ABOVE, ids=lambda text: ascii(text[:12]))
@pytest.mark.parametrize("separator", ",;\t ")
def test_a_title_or_comment_is_skipped_with_a_note(read, above, separator):
    above = above.replace(",,", separator * 2).replace("Source: a", "Source:")
    data = read(above + CLEAN.replace(",", separator))
    assert (data.X.tolist(), data.y.tolist(), data.feature_names) == (X, Y, ("größe", "mass"))
    assert data.notes[0].startswith("skipped row") and not read(CLEAN).notes


@pytest.mark.parametrize("above", ["Harvest\n", "# three words here\n", "# 5 6 1\n", "% a\n#\n"])
def test_no_row_is_lost_below_a_title_without_a_header(read, above):
    data = read(above + "5 6 7 1\n7 8 2 0\n")
    assert (data.X.tolist(), data.feature_names) == ([[5, 6, 7], [7, 8, 2]], None) and data.notes


def test_rows_below_a_title_keep_their_numbers(read):
    with pytest.raises(InputError, match="row 5, column 2"):
        read("Harvest\n\n" + CLEAN.replace("30", "x"))


def test_names_and_labels_may_start_like_a_comment(read):
    assert read("% fat,#,y\n1,2,0\n3,4,1\n").feature_names == ("% fat", "#")
    assert read("#a,1,2\n#b,3,4\n", target="1").y.tolist() == ["#a", "#b"]


@pytest.mark.parametrize("first", ["#", "# 1", "####", "#NUM!"])
@pytest.mark.parametrize("header", [None, False])
def test_a_row_of_data_is_never_taken_for_a_comment(read, first, header):
    content = f"{first},1,2,a\no,3,4,b\n{first},2,1,a\no,5,5,b\n"
    assert len(read(content, ignore="1", header=header).y) == 4


@pytest.mark.parametrize("names", ["%fat,Na,K,y", "# x,2020,K,y", "a,,,y"])
def test_no_row_is_lost_below_a_header_that_the_user_has_confirmed(read, names):
    content = f"{names}\n1,2,3,a\n4,5,6,b\n"
    assert len(read(content, header=True).y) == len(read("Title\n" + content, header=True).y) == 2


def test_a_bad_first_row_does_not_become_the_header(read):
    with pytest.raises(InputError, match="row 2, column 3"):
        read(",a,b\nx,1,\ny,2,3\nx,4,5\n", header=True, target="1")


def test_sodium_is_no_missing_value(read):
    assert read("RI,Na,y\n1,2,a\n4,5,b\n").feature_names == ("RI", "Na")


def test_excels_separator_line_and_a_title_in_a_workbook(read):
    data = read("sep=;\nHarvest;;\n" + EUROPEAN)
    assert data.X.tolist() == X and len(data.notes) == 2
    assert read("sep=:\n" + CLEAN.replace(",", ":")).X.tolist() == X
    data = read(workbook([["Harvest"], [], ["a", "b", "y"], [5, 6, 1], [7, 8, 0]]))
    assert data.feature_names == ("a", "b") and "row 1" in data.notes[0]


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("when", ["1/5", "12/2020"]),
        ("when", ["2020/1", "2020/2"]),
        ("when", ["01/5", "3/12"]),
        ("Start date", ["1/5", "1/7"]),
        ("when", [f"2/{day}" for day in range(1, 13)]),
    ],
)
def test_dates_are_not_read_as_fractions(read, name, cells):
    content = f"{name},a,y\n" + "".join(f"{c},{i % 3},{i % 2}\n" for i, c in enumerate(cells))
    with pytest.raises(InputError, match="column 1 .* dates.* --features"):
        read(content)
    assert read(content, features="1,2").X.shape == (len(cells), 2)


def test_fractions_are_not_taken_for_dates(read):
    assert len(read("per day,y\n" + "".join(f"{i}/10,{i % 2}\n" for i in range(1, 13))).y) == 12
    assert read("a,y\n1/2,0\n1/5,1\n2/4,0\n").X.astype(float).tolist() == [[0.5], [0.2], [0.5]]
