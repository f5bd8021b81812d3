import gzip
import re
import sys
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_iris

from hcl import load_dataset, load_rows
from hcl.own_data.files import table as limits
from hcl.study import catalogue
from hcl.study.datasets import read, read_many

CLEAN = pd.DataFrame(
    {
        "age": [31, 45, 27, 52, 45, 60, 38, 29],
        "income": [1200.5, 980.25, 15000.0, 2300.75, -40.5, 870.0, 3100.5, 4000.25],
        "city": ["Zürich", "New York", "Oslo", "Oslo", "Zürich", "Oslo", "New York", "Oslo"],
        "diagnosis": ["ill"] * 4 + ["well"] * 4,
    }
)
CSV = CLEAN.to_csv(index=False)
LINES = CSV.splitlines()


def incomes(form, sep=","):
    return CLEAN.assign(income=CLEAN["income"].map(form)).to_csv(index=False, sep=sep)


SAME = {
    "clean": CSV,
    "tabs": CLEAN.to_csv(index=False, sep="\t"),
    "bars": CLEAN.to_csv(index=False, sep="|"),
    "spaces": CLEAN.to_csv(index=False, sep=" "),
    "decimal commas": CLEAN.to_csv(index=False, sep=";", decimal=","),
    "quoted decimal commas": CLEAN.to_csv(index=False, decimal=","),
    "thousands": incomes("{:,.2f}".format),
    "European thousands": incomes(lambda v: f"{v:,.2f}".translate({44: ".", 46: ","}), ";"),
    "spaced thousands": incomes(lambda v: f"{v:,.2f}".replace(",", "\u00a0")),
    "currency": incomes("${:.2f}".format),
    "unit": incomes("{} kr".format),
    "exponents": incomes("{:.6E}".format),
    "true minus": CSV.replace("-", "−"),
    "byte-order mark": "\ufeff" + CSV,
    "Windows line ends": CSV.replace("\n", "\r\n"),
    "old Mac line ends": CSV.replace("\n", "\r"),
    "title": "Patients, 2024\nExported today\n\n" + CSV,
    "padded title": "Patients,,,\n,,,\n" + CSV,
    "separator hint": "sep=;\n" + CSV.replace(",", ";"),
    "blank rows": "\n" + CSV.replace("\n", "\n\n") + ",,,\n",
    "stray spaces": CSV.replace(",", " , "),
    "all quoted": CLEAN.to_csv(index=False, quoting=1),
    "trailing separators": CSV.replace("\n", ",\n"),
    "trailing separators in the rows": LINES[0] + "\n" + ",\n".join(LINES[1:]) + ",\n",
    "footer": CSV + "Source: the clinic\n",
    "padded footer": CSV + "Source: the clinic,,,\n",
    "rule": CSV.replace("\n", "\n--,--,--,--\n", 1),
    "total": CSV + "Total,27412.75,,\n",
    "labelled total": CSV + "327,27412.75,,Total\n",
    "attached unit": incomes("{}°C".format),
    "two rows per patient": CLEAN.assign(patient=[1, 1, 2, 3, 4, 5, 6, 6]).to_csv(index=False),
    "row of units": "\n".join([LINES[0], "years,kr,,", *LINES[1:]]),
    "repeated header": "\n".join([*LINES[:5], LINES[0], *LINES[5:]]),
    "letter case": CSV.replace("ill", "ILL", 1).replace("Oslo", "oslo", 1),
    "separate accent": CSV.replace("ü", "u\u0308", 1),
    "no-break space": CSV.replace("New York", "New\u00a0York", 1),
    "label first": CLEAN[["diagnosis", "age", "income", "city"]].to_csv(index=False),
    "pandas index": CLEAN.to_csv(),
    "R row names": "\n".join([LINES[0], *(f"r{i},{line}" for i, line in enumerate(LINES[1:]))]),
    "row numbers": CLEAN.assign(n=range(11, 19)).to_csv(index=False),
    "named ID": CLEAN.assign(PatientID=[5, 90, 17, 5, 300, 41, 8, 2]).to_csv(index=False),
    "Windows-1252": CSV.encode("cp1252"),
    "Excel's Unicode text": CLEAN.to_csv(index=False, sep="\t", quoting=1).encode("utf-16"),
    "title with commas": "Data from Smith, Jones, Lee, and Wu\n" + CSV,
    "title with numbers": "Wards, 2, 3, clinic\n" + CSV,
    "second header": "\n".join([LINES[0], "How old?,What pay?,Where?,Ill?", *LINES[1:]]),
    "total in another language": CSV + "327,27412.75,Summe:,\n",
    "total with no word": CSV + "327,27412.75,,8\n",
    "ARFF": "% Note\n@RELATION r\n@attribute age integer\n@attribute 'income' real\n"
    "@attribute city string\n@attribute diagnosis{ill,well}\n@DATA\n%\n"
    + CLEAN.to_csv(index=False, header=False, quoting=2, quotechar="'"),
    "text ID": CLEAN.assign(who=[f"P{i}" for i in range(8)]).to_csv(index=False),
}


def check_same(path):
    X, y = read(path, "Diagnosis")
    assert X.to_dict("list") == CLEAN.drop(columns="diagnosis").to_dict("list")
    assert y.tolist() == CLEAN["diagnosis"].tolist()


@pytest.fixture
def saved(tmp_path):
    def save(content, name="data.csv"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return save


@pytest.mark.parametrize("kind", SAME)
def test_a_file_as_people_save_it(kind, saved):
    check_same(saved(SAME[kind]))


def test_other_formats(tmp_path, saved):
    check_same(saved(gzip.compress(CSV.encode()), "data.csv.gz"))
    CLEAN.set_index("age").astype({"city": "category"}).to_parquet(tmp_path / "data.parquet")
    check_same(tmp_path / "data.parquet")
    with pd.ExcelWriter(tmp_path / "DATA.xlsx") as book:
        pd.DataFrame(np.ones((4, 2))).to_excel(book, sheet_name="other")
        CLEAN.to_excel(book, sheet_name="patients", startrow=3, startcol=2)
        book.sheets["patients"]["A1"] = "A title"
    check_same(tmp_path / "DATA.xlsx")
    with pytest.raises(ValueError, match="one sheet"):
        read(tmp_path / "DATA.xlsx")


@pytest.mark.filterwarnings("ignore:The xlrd engine is deprecated")
def test_an_old_workbook_with_a_title_merged_cells_and_a_hidden_sheet():
    X, y = read(Path(__file__).with_name("trial.xls"), keep="visit")
    assert X["site"].tolist() == ["north"] * 3 + ["south"] * 3
    assert X["dose"].fillna(-1).tolist() == [1.5, 2, -1, 4.25, 3, 1]
    assert X["visit"].tolist() == [0, 1, 2, 14, 15, 16]
    assert y.tolist() == ["ill", "well"] * 3


REFUSED = {
    "line 3 has 'unknown'": CSV.replace("980.25", "unknown"),
    "line 2 has 'inf'": CSV.replace("1200.5", "inf"),
    "decimal mark of the column 'income'": CSV.replace("980.25", '"980,25"'),
    "decimal mark of the column 'a'": "a;target\n1,234;x\n2,500;x\n987;y\n3,100;y\n",
    "decimal mark of the column 'b'": "b;target\n1.234;x\n2.500;x\n987;y\n3.100;y\n",
    "line 1 or line 2 could be the header": "\n".join([LINES[0], "years,kr,text,text", *LINES[1:]]),
    "line 4 has '#DIV/0!'": "x,y\n1.5,0\n2.5,1\n3.5,#DIV/0!\n4.5,0\n5.5,1\n",
    "has no header": "6.1,4.2,rare\n" + "1.5,2.5,a\n1.6,2.7,b\n" * 5,
    "mixes the units": CSV.replace("980.25", "980.25 kr"),
    "line 3 has 5 cells": CSV.replace("980.25", "980,25"),
    "line 3 has 3 cells": CSV.replace("980.25,", ""),
    "quotation mark": CSV.replace("New York", '"New York', 1),
    "no header": "\n".join(LINES[1:]),
    "no table": LINES[0],
    "two columns are called 'age'": CSV.replace("income", "age"),
    "not text": CSV.encode("utf-16-le"),
    "label 'NA' on line 6.*keep": CSV.replace("ill", "EU")
    .replace("well", "NA", 2)
    .replace("well", "AS"),
    "sparse ARFF": "@relation r\n@attribute a real\n@attribute b {x,y}\n@data\n{0 1, 1 y}\n",
    "continuous": CLEAN[["age", "income"]].to_csv(index=False),
    "1 class": CSV.replace("well", "ill"),
    "could be the label": CSV.replace("city", "class").replace("diagnosis", "label"),
    "no feature": CLEAN[["age", "diagnosis"]].rename(columns={"age": "id"}).to_csv(),
    "limit is 100": "a,target\n" + "".join(f"0.5,c{i // 2}\n" for i in range(300)),
    "10,000 columns": ("1," * 10_000 + "1\n") * 3,
}


@pytest.mark.parametrize("cause", REFUSED)
def test_an_unclear_file_is_refused_with_its_cause(cause, saved):
    with pytest.raises(ValueError, match=cause):
        read(saved(REFUSED[cause]))


def test_too_many_rows(saved, monkeypatch):
    monkeypatch.setattr(limits, "MAX_ROWS", 8)
    check_same(saved(SAME["blank rows"]))
    with pytest.raises(ValueError, match="8 rows"):
        read(saved(CSV + LINES[1]))


def test_misspellings_get_a_suggestion(saved):
    with pytest.raises(ValueError, match="Did you mean 'diagnosis'"):
        read(saved(CSV), "diagnosys")
    with pytest.raises(ValueError, match="Did you mean 'iris'"):
        read("irsi")


def test_missing_values_stay_and_drops_are_reported(saved):
    content = (
        SAME["pandas index"].replace("980.25", "?").replace("29,4000.25,Oslo,well", "29,1,Oslo,")
    )
    with pytest.warns(UserWarning, match="1 row.*no label.*'Unnamed: 0'"):
        X, y = load_dataset(saved(content))
    assert X["income"].isna().tolist() == [False, True] + [False] * 5 and len(y) == 7


@pytest.mark.parametrize(
    "labels", [["+", "-"], ["None", "Mild"], ["Aa", "AA"], [-1, 1], [True, False], ["01", "1"]]
)
def test_labels_are_kept(labels, saved):
    content = CLEAN.assign(diagnosis=labels * 4).to_csv(index=False)
    assert read(saved(content))[1].tolist() == labels * 4


@pytest.mark.parametrize(
    "header",
    [
        "400,410,420,kind",
        "4nm,5nm,6nm,kind",
        "gain,2019,2020,kind",
        "0,1,2,3",
        "By,Jan,in,Oslo\n4,9,5,class",
    ],
)
def test_numbers_as_column_names(header, saved):
    X, y = read(saved(header + "\n" + "0.5,1.5,2.5,7\n0.25,1.25,2.25,8\n" * 3))
    assert list(X) == header.split()[-1].split(",")[:3] and y.tolist() == [7, 8] * 3


@pytest.mark.parametrize("mark", ["NA", "?", ""])
def test_a_first_row_of_missing_values_is_no_header(mark, saved):
    X, y = read(saved(f"x,z,y\n{mark},{mark},a\n" + f"1.5,1,b\n{mark},{mark},a\n2.5,7,a\n" * 3))
    assert list(X) == ["x", "z"] and y.name == "y" and len(y) == 10


@pytest.mark.parametrize("mark", [".", "-", "na", "missing"])
def test_missing_marks_among_numeric_labels(mark, saved):
    assert read(saved(f"x,y\n1.5,0\n2.5,1\n3.5,{mark}\n4.5,0\n5.5,1.0\n"))[1].tolist() == [0, 1] * 2


def test_numbered_categories_durations_and_ignored_columns(saved, tmp_path):
    frame = CLEAN.assign(risk=["1 low", "2 high"] * 4, kids=list("0120120") + ["3+"])
    X, _ = read(saved(frame.to_csv(index=False)), "diagnosis", ignore="kids")
    assert X["risk"].tolist() == ["1 low", "2 high"] * 4 and "kids" not in X
    CLEAN.assign(stay=pd.to_timedelta([1, 2] * 4, "min")).to_parquet(tmp_path / "stay.parquet")
    assert read(tmp_path / "stay.parquet", "diagnosis")[0]["stay"].tolist() == [60, 120] * 4


def lines(header, *rows, times=5):
    return "\n".join([header, *rows * times]) + "\n"


@pytest.mark.parametrize(
    "values",
    [
        ["0", "1", "2", "3+"],
        ["1a", "1b", "2a", "2b"],
        ["1,2", "3,1", "2,3", "1"],
        ["EU", "NA", "AS", "EU"],
        ["AABB", "aabb", "AaBb", "AABB"],
    ],
)
def test_categories_that_look_like_something_else(values, saved):
    rows = [f'1.{i}34,"{value}",{"ab"[i % 2]}' for i, value in enumerate(values)]
    X, _ = read(saved(lines("density,kind,class", *rows)))
    assert X["kind"].tolist() == values * 5 and X["density"][2] == 1.234


def test_keep_takes_a_column_as_it_is(saved):
    path = saved(lines("x,z,y", "1.5,7,NA", "2.5,8,EU", "3.5,9,AS") + "4.5,many,EU\n")
    X, y = read(path, keep="y, Z")
    assert set(y) == {"NA", "EU", "AS"} and X["z"].iloc[-1] == "many"


def test_thousands_that_other_columns_settle_are_reported(saved):
    with pytest.warns(UserWarning, match="decimal mark for 'a'"):
        X, _ = load_dataset(saved(lines("a;b;y", "1.250;0,25;p", "980;1,5;q")))
    assert X.iloc[0].tolist() == [1250, 0.25]


def test_rows_that_only_look_like_totals_or_headers_stay(saved):
    assert len(read(saved(lines("0,1,2", "1,1,0", "0,1,2", "2,0,1")))[0]) == 15
    rated = lines("rating,x,y", "good,1.5,a", "poor,2.5,b") + "average,2.0,a\n"
    assert len(read(saved(rated))[0]) == 11


def test_a_row_of_means_goes(saved):
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(20, 3))).assign(y=[0.0, 1] * 10)
    frame.loc[20], frame.loc[21] = frame.sum(), frame.mean()
    assert len(read(saved(frame.add_prefix("c").round(3).to_csv(index=False)))[0]) == 20


def test_headers_of_a_table_of_words(saved):
    body = lines("Q1,Q2,Q3", "blue,L,no", "red,S,yes", times=10)
    assert list(read(saved("# From Smith, Jones, Lee\n" + body))[0]) == ["Q1", "Q2"]
    assert len(read(saved("Why is that?,Did you buy?\nprice,no\nsize,yes\nluck,no\n"))[0]) == 3
    survey = saved(body.replace("\n", "\nYour colour?,Your size?,Did you buy?\n", 1))
    assert read(survey)[1].tolist() == ["no", "yes"] * 10


@pytest.mark.parametrize("target", [0, "0", -3])
def test_a_file_with_no_header_is_read_by_position(target, saved):
    X, y = read(saved("0,0.5,2.5\n1,1.5,3.5\n" * 4), target)
    assert X.iloc[0].to_dict() == {"x1": 0.5, "x2": 2.5} and y.tolist() == [0, 1] * 4


def test_keel_declares_its_label(saved):
    declared = "@relation r\n@attribute k {a, b}\n@attribute x real [0, 9]\n@outputs k\n@data"
    X, y = read(saved(lines(declared, "a, 1.5", "b, <null>"), "data.dat"))
    assert y.name == "k" and X["x"].isna().tolist() == [False, True] * 5


def test_guesses_are_reported_and_can_be_overruled(saved):
    path = saved(lines("Class,x,city", "1,0.5,Москва", "2,1.5,Омск").encode("cp1251"))
    with pytest.warns(UserWarning, match="windows-1252.*Chose 'Class'.*'city'"):
        load_dataset(path)
    assert load_dataset(path, "city", encoding="cp1251")[1][0] == "Москва"
    with pytest.raises(ValueError, match="encoding 'utf-8' does not fit"):
        read(path, encoding="utf-8")


def test_lines_are_counted_past_titles_gaps_and_cells_of_two_lines(saved):
    data = read(saved('Title\nx,note,y\n1.5,"a\nb",p\n\n2.5,c,q\n3.5,c,\n4.5,c,p\n'))
    assert data.lines.tolist() == [3, 6, 8]


def test_what_lies_far_down_a_file_is_seen(saved):
    body = lines("x,y", "1.5,a", "2.5,b", times=400)
    assert read(saved(body + '"1,200.5",a\n'))[0]["x"].iloc[-1] == 1200.5
    for ending, cause in ("oops,a", "line 802 has 'oops'"), ("1,a,2", "line 802 has 3 cells"):
        with pytest.raises(ValueError, match=cause):
            read(saved(body + ending))


def test_words_far_down_an_empty_column_keep_their_spelling(saved):
    content = lines("x,smokes,y", "1.5,,a", "2.5,,b", times=200) + "1.5,TRUE,a\n2.5,FALSE,b\n" * 2
    assert read(saved(content)).X["smokes"].dropna().tolist() == ["TRUE", "FALSE"] * 2


def test_a_common_word_among_mostly_different_numbers_is_refused(saved):
    rows = [f"{i}.5,a\npending,b\npending,a" for i in range(30)]
    with pytest.raises(ValueError, match="line 3 has 'pending'"):
        read(saved(lines("x,y", *rows, times=1)))


def test_workbooks_with_merged_cells_hidden_sheets_and_typed_numbers(tmp_path):
    frame = pd.DataFrame({"x": [1.234, "2,5"] * 3, "z": "1,5 mg", "y": ["a", "", "", "b", "", ""]})
    with pd.ExcelWriter(tmp_path / "book.xlsx") as book:
        CLEAN.to_excel(book, sheet_name="old", index=False)
        frame.to_excel(book, sheet_name="new", index=False)
        book.sheets["old"].sheet_state, book.book.active = "hidden", 1
        book.sheets["new"].merge_cells("C2:C4")
        book.sheets["new"].merge_cells("C5:C7")
    X, y = read(tmp_path / "book.xlsx")
    assert X["x"].tolist() == [1.234, 2.5] * 3 and y.tolist() == list("aaabbb")


def test_damaged_files_and_missing_packages_are_named(saved, tmp_path, monkeypatch):
    packed = gzip.compress(CSV.encode())
    CLEAN.to_excel(tmp_path / "whole.xlsx")
    whole, cut = zipfile.ZipFile(tmp_path / "whole.xlsx"), tmp_path / "cut.xlsx"
    with whole, zipfile.ZipFile(cut, "w") as archive:
        for name in whole.namelist():
            archive.writestr(name, whole.read(name)[: -200 if "sheet1" in name else None])
    old_excel = saved(bytes.fromhex("d0cf11e0a1b11ae1") + bytes(600), "old.xls")
    for path in saved(packed[:12] + bytes(30), "a.gz"), cut, old_excel, saved("x", "a.parquet"):
        with pytest.raises(ValueError, match=f"{path.name}: it is damaged"):
            read(path)
    monkeypatch.setitem(sys.modules, "openpyxl", None)
    with pytest.raises(ValueError, match="pip install openpyxl"):
        read(tmp_path / "whole.xlsx")


def test_series(saved, tmp_path):
    rows = "1\t0.5\t0.7\t0.1\n2\t0.1\t0.2\t0.9\n" * 3
    for name in "Walk_TRAIN.tsv", "Walk_TEST.tsv", "walk.tsv":
        X, y = read(saved(rows, name))
        assert X.iloc[0].tolist() == [0.5, 0.7, 0.1] and y.tolist() == [1, 2] * 3
    X, y = load_dataset(tmp_path / "Walk")
    assert len(X) == 12 and X.attrs["n_train"] == 6
    saved(rows.replace("\n", "\t0.3\n"), "Walk_TEST.tsv")
    with pytest.raises(ValueError, match="different lengths"):
        read(tmp_path / "Walk")


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "name", sorted({p.stem for p in catalogue.DATA.glob("*.csv")} - {"credits", "test_sets"})
)
def test_bundled_files_read_alike_by_name_and_by_path(name):
    (X, y), (X2, y2) = load_dataset(name), load_dataset(catalogue.DATA / f"{name}.csv")
    assert X.shape == X2.shape and (X == X2).all(axis=None) and y.tolist() == y2.tolist()


def test_named_datasets(monkeypatch, saved, tmp_path):
    assert (load_dataset("IRIS")[0].to_numpy() == load_iris().data).all()
    assert load_dataset("Computers")[0].shape == (500, 720)
    assert load_dataset("glass_binary")[1].value_counts().tolist() == [163, 51]
    assert (load_dataset("iris-n")[0] != load_dataset("iris")[0]).sum().tolist() == [15] * 4
    monkeypatch.setenv("HCL_DATA", str(tmp_path))
    data, notes = read_many("iris,coimbra")
    assert list(data) == ["iris"] and "coimbra.csv" in notes[0]
    saved(CSV, "coimbra.csv")
    assert len(load_dataset("coimbra")[0]) == 8


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-32", "cp1252"])
def test_usual_encodings_need_no_name(encoding, saved):
    assert set(read(saved(lines("x,y", "1.5,Öl", "2.5,€").encode(encoding))).y) == {"Öl", "€"}


@pytest.mark.parametrize("guess", [None, "shift_jis", "cp1251", "utf-16le"])
def test_other_bytes_are_refused_whatever_a_detector_would_guess(guess, saved, monkeypatch):
    monkeypatch.setattr("bs4.dammit._chardet_dammit", lambda raw: guess)
    japanese = lines("x,y", "1.5,赤", "2.5,青", "3.5,緑").encode("shift_jis")
    for content in japanese, CSV.encode("utf-8-sig") + b"1,2.5,Z\xfcrich,ill\n":
        with pytest.raises(ValueError, match="Name its encoding"):
            read(saved(content))
    assert set(read(saved(japanese), encoding="shift_jis").y) == set("赤青緑")


def test_merged_spellings_give_a_warning(saved):
    with pytest.warns(UserWarning, match="read 'ILL' as 'ill'"):
        load_dataset(saved(SAME["letter case"]))


def workbook(path, **cells):
    """CLEAN under a title and beside an empty column, with some ``cells`` replaced."""
    with pd.ExcelWriter(path) as book:
        CLEAN.to_excel(book, sheet_name="s", index=False, startrow=1, startcol=1)
        for place, value in cells.items():
            book.sheets["s"][place] = value
    return path


@pytest.mark.parametrize(
    "value, cause, place, column",
    [
        ("=B4*2", "no stored value", "C4", "income"),
        ("=B4*2", "no stored value", "E3", "diagnosis"),
        ("#DIV/0!", "#DIV/0!", "D10", "city"),
        ("#REF!", "#REF!", "C4", "income"),
    ],
)
def test_cells_that_excel_did_not_compute_are_named(value, cause, place, column, tmp_path):
    path, message = workbook(tmp_path / "a.xlsx", **{place: value}), f"{place}.*{cause}.*{column}"
    with pytest.raises(ValueError, match=message):
        read(path)
    if column != "diagnosis":
        assert len(read(path, ignore=column).X) == 8
        with pytest.raises(ValueError, match=message):
            load_rows(path, like=CLEAN[["income", "city"]])


def test_formulas_that_give_a_value_or_a_gap_are_read(tmp_path):
    path = workbook(tmp_path / "a.xlsx", C3="=1+1", C4="=T(1)", C5="#N/A", C11="=SUM(C3:C10)")
    with zipfile.ZipFile(path) as before, zipfile.ZipFile(tmp_path / "b.xlsx", "w") as after:
        for name in before.namelist():
            content = re.sub(rb"(1\+1</f>)<v.*?</c>", rb"\1<v>2</v></c>", before.read(name))
            after.writestr(name, content.replace(b'r="C4"', b'r="C4" t="str"'))
    assert read(tmp_path / "b.xlsx").X["income"][:4].fillna(0).tolist() == [2, 0, 0, 2300.75]


def test_an_error_code_in_a_text_file_is_no_category(saved):
    with pytest.raises(ValueError, match="line 4 has '#REF!'.*'x'.*ignore"):
        read(saved(lines("x,y", "0,a", "1,b", "#REF!,a")))


@pytest.mark.parametrize("late", ["01067", '"01067"', " 01067"])
@pytest.mark.parametrize("form", ["{},1.5,{}", "1.5;{};{}"])
def test_leading_zeros_make_categories_wherever_they_first_appear(late, form, saved):
    rows = form.format("10115", "a"), form.format("20095", "b"), form.format("", "b")
    header = form.format("zip", "y").replace("1.5", "x")
    path = saved(lines(header, *rows, times=200) + form.format(late, "a"))
    X, _ = read(path)
    assert X["zip"][-4:].fillna("gap").tolist() == ["10115", "20095", "gap", "01067"]
    pd.testing.assert_frame_equal(load_rows(path, like=X), X)


def test_a_leading_zero_may_be_the_first_character_of_a_file(saved):
    X, _ = read(saved("01067,1.5,a\n" + "10115,2.5,b\n20095,1.5,a\n" * 4), -1)
    assert X["x1"][:2].tolist() == ["01067", "10115"]


@pytest.mark.parametrize("cells", ["0 10 200", "0.5 00.5 0", "08 08.5 10", "-01 01 10"])
def test_other_zeros_leave_numbers_alone(cells, saved):
    X, _ = read(saved(lines("x,y", *map(",".join, zip(cells.split(), "aba")))))
    assert X["x"][:3].tolist() == [float(cell) for cell in cells.split()]


def test_a_workbook_that_shows_leading_zeros_has_categories(tmp_path):
    with pd.ExcelWriter(tmp_path / "a.xlsx") as book:
        CLEAN.assign(age=[1067, 10115] * 4).to_excel(book, sheet_name="s", index=False)
        for cell in book.sheets["s"]["A"]:
            cell.number_format = "00000"
    assert read(tmp_path / "a.xlsx").X["age"].tolist() == ["01067", "10115"] * 4


@pytest.mark.parametrize("header, form", [("dose,y", "{0},{1}"), ("dose,half,y", "{0},{2},{1}")])
@pytest.mark.parametrize("first", [1, 2])
def test_a_labelled_row_that_sums_the_others_is_asked_about(header, form, first, saved):
    doses = [first, *(2**k for k in range(1, 14))]
    path = saved(lines(header, *(form.format(d, d > 99, d / 2) for d in doses), times=1))
    with pytest.raises(ValueError, match="line 1[34] could be a sample.*'dose' in keep"):
        read(path)
    X, _ = read(path, keep=header.removesuffix(",y"))
    with pytest.warns(UserWarning, match="Kept every row"):
        assert X["dose"].tolist() == load_rows(path, like=X)["dose"].tolist() == doses


def test_a_new_label_and_one_sum_do_not_make_a_total(saved):
    rows = [f"{2**k},{'aaaaaaabbbbbbc'[k]}" for k in range(14)]
    assert len(read(saved(lines("dose,y", *rows, times=1)), keep="dose").X) == 14


@pytest.mark.parametrize("factor, n_rows", [(1.004, 10), (0.996, 10), (1.01, 11), (0.9, 11)])
def test_a_total_is_off_by_no_more_than_rounding(factor, n_rows, saved):
    content = lines("a,b,y", "1.5,7.5,p", "2.5,4.5,q") + f"{20 * factor},{60 * factor},other\n"
    assert len(read(saved(content)).X) == n_rows


@pytest.mark.parametrize("value, n_rows", [(2.002, 10), (2.05, 11)])
def test_a_mean_is_off_by_no_more_than_rounding(value, n_rows, saved):
    content = lines("a,b,c,y", "1.5,1.5,2.5,p", "2.5,2.5,1.5,q") + f"{value},{value},2,other\n"
    assert len(read(saved(content)).X) == n_rows


def test_one_sum_with_a_new_label_and_an_empty_cell_is_a_total(saved):
    assert len(read(saved(lines("a,b,y", "1.5,red,p", "2.5,blue,q") + "20,,Total\n")).X) == 10


def test_a_total_under_new_rows_is_dropped(saved):
    with pytest.warns(UserWarning, match="Dropped line 10"):
        assert len(load_rows(saved(SAME["total in another language"]), like=CLEAN[["age"]])) == 8


def test_the_split_of_series_counts_only_rows_that_stay(saved, tmp_path):
    rows = "1\t0.5\t0.7\n2\t0.1\t0.2\n" * 3
    saved(rows + "?\t0.5\t0.2\n", "Walk_TRAIN.tsv"), saved(rows, "Walk_TEST.tsv")
    assert read(tmp_path / "Walk").n_train == 6
