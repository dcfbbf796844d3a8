"""Tables as people save them give the clean result, or a message that names the cause."""

import csv
import io

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import regnet_fast as rf
from regnet_fast.io import read_labels, read_names, read_network, read_table, safe_name, write_table


def render(rows, delimiter=",", decimal=".", quoting=csv.QUOTE_MINIMAL, end="\n"):
    stream = io.StringIO()
    cells = [
        [str(cell).replace(".", decimal) if isinstance(cell, float) else cell for cell in row] for row in rows
    ]
    csv.writer(stream, delimiter=delimiter, quoting=quoting, lineterminator=end).writerows(cells)
    return stream.getvalue()


def padded(rows, *cells):
    return [*cells, *[""] * (len(rows[0]) - len(cells))]


SAVED = {
    "clean": render,
    "tabs": lambda rows: render(rows, "\t"),
    "semicolons": lambda rows: render(rows, ";"),
    "decimal commas": lambda rows: render(rows, ";", ","),
    "quoted decimal commas": lambda rows: render(rows, ",", ","),
    "tabs and decimal commas": lambda rows: render(rows, "\t", ","),
    "byte-order mark": lambda rows: "\ufeff" + render(rows),
    "crlf": lambda rows: render(rows, end="\r\n"),
    "cr": lambda rows: render(rows, end="\r"),
    "quotes": lambda rows: render(rows, quoting=csv.QUOTE_ALL),
    "empty rows": lambda rows: render([[], rows[0], padded(rows), rows[1], [], *rows[2:], padded(rows)]),
    "title": lambda rows: "Table S1, from the lab\n\n" + render(rows),
    "padded title": lambda rows: render([padded(rows, "Table S1"), padded(rows), *rows], ";"),
    "trailing delimiter": lambda rows: render([[*row, ""] for row in rows]),
    "excel hint": lambda rows: "sep=;\n" + render(rows, ";"),
}


@pytest.fixture(params=SAVED)
def save(request, tmp_path):
    def write(rows):
        (tmp_path / "table.csv").write_bytes(SAVED[request.param](rows).encode())
        return tmp_path / "table.csv"

    return write


def test_table(save):
    rows = [["Sox2", 1200300, 0.5], ["NA", 7, 1.25], ["a;b", 15, -3.0], ["Zic1", 16, 2.0]]
    table = read_table(
        save([["Gene", "TSS", "Score"], *rows]),
        {"gene": str, "tss": int},
        optional={"score": float, "x": str},
    )
    assert table.to_numpy().tolist() == rows


def test_names(save):
    assert read_names(save([["TF"], ["Sox2"], ["Nkx2-1"], ["Sox2"], ["T"]])) == ["Sox2", "Nkx2-1", "T"]
    assert read_names(save([["Sox2"], ["Nkx2-1"], ["T"]])) == ["Sox2", "Nkx2-1", "T"]


@pytest.mark.parametrize("header", [[["Barcode", "Cluster"]], [["", "ident"]], [["name", "kind"]], []])
def test_labels(save, header):
    rows = [["AACC-1", "NK/T"], ["AACG-1", "B cell, naive"], ["AACT-1", "γδ T"], ["AAGG-1", "B"]]
    assert read_labels(save(header + rows)).to_dict() == dict(rows)


@pytest.mark.parametrize("corner", ["", "cell"])
def test_matrix(save, corner):
    rows = [["c1", 0.5, 0, 2], ["c2", 1, 1.25, 0], ["c3", 0, 0, 4]]
    adata = rf.read(save([[corner, "A", "B", "C"], *rows]))
    assert list(adata.var_names) == ["A", "B", "C"]
    assert adata.to_df().reset_index().to_numpy().tolist() == rows


def file_with(tmp_path, text, encoding="utf-8"):
    (tmp_path / "t.txt").write_text(text, encoding=encoding)
    return tmp_path / "t.txt"


def test_files_written_by_r(tmp_path):
    seurat = '"orig.ident" "nCount" "type"\n"AACC-1" "s" 10 "B cell"\n"AACG-1" "s" 12 NA\n'
    labels = read_labels(file_with(tmp_path, seurat), "TYPE")
    assert labels["AACC-1"] == "B cell"
    assert pd.isna(labels["AACG-1"])
    assert read_labels(file_with(tmp_path, '"","cell","type"\n"1","c1","B"\n"2","c2","T"\n'))["c2"] == "T"
    assert read_labels(file_with(tmp_path, "x\nc1\tB\nc2\tT\n")).to_dict() == {"c1": "B", "c2": "T"}
    assert read_names(file_with(tmp_path, '"","x"\n"1","Sox2"\n"2","T"\n')) == ["Sox2", "T"]
    table = read_table(file_with(tmp_path, "gene\ttss\n1\tA\t1e+05\n2\tB\t5\n"), {"gene": str, "tss": int})
    assert table.to_numpy().tolist() == [["A", 100000], ["B", 5]]
    matrix = rf.read(file_with(tmp_path, "c1\tc2\nA\t1\t2\nB\t3\t4\n"), transpose=True)
    assert matrix.to_df().to_dict() == {"A": {"c1": 1, "c2": 2}, "B": {"c1": 3, "c2": 4}}


def test_matrix_without_row_names_and_with_labels(tmp_path):
    adata = rf.read(file_with(tmp_path, "A,B,label\n1,2,x\n3,4,y\n"))
    assert adata.X.toarray().tolist() == [[1, 2], [3, 4]]
    assert list(adata.obs["label"]) == ["x", "y"]


@pytest.mark.parametrize("spelling", ["1,200,000", "1.200.000", "1 200 000", "1200000.0"])
def test_thousands_in_whole_numbers(tmp_path, spelling):
    table = read_table(file_with(tmp_path, f"gene\ttss\nA\t{spelling}\nB\t7\n"), {"gene": str, "tss": int})
    assert table["tss"].tolist() == [1200000, 7]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("gene\ttss\tscore\nA\t1\t1,234\n", r"line 2: 'score' is '1,234'"),
        ("gene;tss;score\nA;1;2\nB;2;1.234\n", r"line 3: 'score' is '1.234'"),
        ("gene,tss\nA,1.23E+08\n", r"line 2: 'tss' is '1.23E\+08'"),
        ("gene,tss\nA,1\n\nB,\n", "line 4: 'tss' is empty"),
        ("gene,tss,score\nA,1,0,5\nB,2,1\n", "line 2 has more fields"),
        ("gene,tss,TSS\nA,1,2\n", "several columns named 'tss'"),
        ("name,start\nA,1\n", "needs the columns gene, tss"),
        ("gene,tss\n", "no rows"),
        ("", "is empty"),
    ],
)
def test_unclear_tables_are_refused(tmp_path, text, message):
    with pytest.raises(ValueError, match=message):
        read_table(file_with(tmp_path, text), {"gene": str, "tss": int}, optional={"score": float})


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (",A,B\nc1,1,2\nc2,3\n", "line 3 has 2 fields"),
        (",A,B\nc1,1,2\nc2,3,\n", "line 3: 'B' is ''"),
        ("c1,0,0\nc2,1,2\n", "no header"),
    ],
)
def test_unclear_matrices_are_refused(tmp_path, text, message):
    with pytest.raises(ValueError, match=message):
        rf.read(file_with(tmp_path, text))


def test_unclear_labels_are_refused(tmp_path):
    with pytest.raises(ValueError, match="differ only in letter case"):
        read_labels(file_with(tmp_path, "cell,type\nc1,Astro\nc2,astro\n"))
    with pytest.raises(ValueError, match="different rows for the same cell"):
        read_labels(file_with(tmp_path, "cell,type\nc1,A\nc1,B\nc2,C\n"))
    with pytest.raises(ValueError, match="not UTF-8"):
        read_labels(file_with(tmp_path, "cell,type\nc1,A\n", "utf-16"))


def test_dates_are_reported(tmp_path, caplog):
    read_names(file_with(tmp_path, "Sox2\n1-Mar\nSep-02\n2024-12-01\nSEPT9\nOct4\n"))
    assert "3 names in the list look like dates (1-Mar, Sep-02, 2024-12-01)" in caplog.text


def test_other_tools_networks():
    scenic = pd.DataFrame({"TF": ["A"], "target": ["b"], "importance": [2.5]})
    assert read_network(scenic).to_dict("list") == {"source": ["A"], "target": ["b"], "weight": [2.5]}


def test_formulas_stay_text(tmp_path):
    labels = ["=1+1", "+x", "-x", "@a", "NK/T", "../x", "<b>", "γδ T", 'a\t"b"', "+", "-1"]
    write_table(pd.DataFrame({"label": labels, "=x": -1.5}), tmp_path / "t.tsv")
    cells = pd.read_csv(tmp_path / "t.tsv", sep="\t")
    assert list(cells.columns) == ["label", "'=x"]
    assert cells["label"].tolist() == ["'" + label for label in labels[:4]] + labels[4:]
    assert read_table(tmp_path / "t.tsv", {"label": str})["label"].tolist() == labels


@settings(derandomize=True, deadline=None, max_examples=200)
@given(st.text(), st.text())
def test_safe_names_stay_in_their_folder_and_apart(first, second):
    assert safe_name(first).replace("-", "a").replace("_", "a").replace("+", "a").isalnum()
    assert (safe_name(first) == safe_name(second)) == (first == second)


def test_written_numbers_keep_seven_digits(tmp_path):
    values = np.random.default_rng(0).lognormal(0, 9, (70000, 2))
    write_table(pd.DataFrame(values), tmp_path / "t.tsv")
    np.testing.assert_allclose(pd.read_csv(tmp_path / "t.tsv", sep="\t"), values, rtol=6e-7)


def test_matrix_with_its_names_last_or_a_row_of_totals(tmp_path):
    assert list(rf.read(file_with(tmp_path, "A,B,cell\n1,2,c1\n3,4,c2\n")).obs_names) == ["c1", "c2"]
    with pytest.raises(ValueError, match="ends with a row 'Total'"):
        rf.read(file_with(tmp_path, "cell,A,B\nc1,1,2\nc2,3,4\nTotal,4,6\n"))


def test_another_column_never_stands_in_for_the_labels(tmp_path):
    with pytest.raises(ValueError, match="no column 'type'"):
        read_labels(file_with(tmp_path, "cell,nCount\nc1,10\nc2,12\n"), "type")


@pytest.mark.parametrize("values", ["1,530.5\nB\t0.5", "1.530,5\nB\t0,5", "1.5305E+03\nB\t5E-1"])
def test_numbers_with_both_marks_are_clear(tmp_path, values):
    table = read_table(file_with(tmp_path, f"tf\tscore\nA\t{values}\n"), {"tf": str, "score": float})
    assert table["score"].tolist() == [1530.5, 0.5]
