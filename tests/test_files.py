"""Containers and file formats, the layout that a model keeps, and the line that says how an input was read."""

import bz2
import csv
import gzip
import io
import json
import lzma
import pickle
import shutil
import sys
import zipfile
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import prf, refusal, run, shell, write

from stwtools import DataError, load_split

FRAME = pd.DataFrame({"text": ["lost card", 'a "high" fee, é', "stolen\ncard"], "label": ["card", "fees", "card"]})
CSV = FRAME.to_csv(index=False).encode()


def read(*paths, **options):
    train, _ = load_split(*paths, **options)
    return train.texts, train.labels


def is_frame(*paths, **options):
    return read(*paths, **options) == (FRAME.text.tolist(), FRAME.label.tolist())


@pytest.mark.parametrize(
    ("name", "save"),
    [
        ("a.xlsx", pd.DataFrame.to_excel),
        ("a.ods", pd.DataFrame.to_excel),
        ("a.xlsx", lambda frame, path: frame.to_excel(path, index=False, startrow=3, startcol=2)),
        ("a.parquet", pd.DataFrame.to_parquet),
        ("a.json", lambda frame, path: frame.to_json(path, orient="records", indent=2)),
        *[("a.json", lambda frame, path, o=o: frame.to_json(path, orient=o)) for o in ("records", "columns", "split")],
        *[("a.json", lambda frame, path, o=o: frame.to_json(path, orient=o)) for o in ("index", "table")],
        *[(f"a.csv.{ending}", pd.DataFrame.to_csv) for ending in ("zip", "bz2", "xz", "gz", "tar.gz")],
    ],
)
def test_what_pandas_saves_is_read_under_any_name(name, save):
    save(FRAME, name)
    assert is_frame(name) and is_frame(shutil.copy(name, "data"))
    assert shell(f"stwtools cats < {name}").stdout == "1 : card\n2 : fees\n3 : card\n"


@pytest.mark.parametrize("module", [gzip, bz2, lzma])
def test_compressed_standard_input(module):
    write("packed", module.compress(CSV))
    assert shell("cat packed | stwtools weight").stdout == run("weight", write("a.csv", CSV)).stdout


def test_archives_are_read_as_their_folders_are():
    write("nltk/cats.txt", "test/3 b\ntraining/1 a b\ntraining/2 a\n"), write("nltk/README", "about")
    write("nltk/training/1", "one"), write("nltk/training/2.gz", gzip.compress(b"two")), write("nltk/test/3", "three")
    write("mail/ham/1.txt.gz", gzip.compress(b"lunch")), write("mail/spam/2.txt", "win"), write("mail/.DS_Store", "\0")
    for folder in ("nltk", "mail"):
        for kind in ("zip", "gztar"):
            assert load_split(shutil.make_archive("packed", kind, ".", folder)) == load_split(folder)
    assert read("mail") == (["lunch", "win"], ["ham", "spam"])


def test_a_zip_of_one_table_or_of_several():
    with zipfile.ZipFile("a.zip", "w") as archive:
        archive.writestr("data/tickets", CSV), archive.writestr("data/README.md", "about")
        archive.writestr("__MACOSX/data/._tickets", "\0")
    assert is_frame("a.zip")
    with zipfile.ZipFile("a.zip", "a") as archive:
        archive.writestr("data/test.csv", CSV)
    assert "test.csv, tickets" in refusal("weight", "a.zip")
    damaged = Path("a.zip").read_bytes().replace(b"lost card", b"last card", 1)
    assert "damaged" in refusal("weight", write("b.zip", damaged))


def test_packed_tables_are_held_to_the_limits():
    with zipfile.ZipFile("a.zip", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("a.csv", b"a,b\n" * 2**26 + b"a,b\n")
    assert "expands past the limit" in refusal("weight", "a.zip")
    book = openpyxl.Workbook()
    book.active["A1"], book.active["XFD1048576"] = "text", "stray"
    book.save("a.xlsx")
    assert "XFD1048576" in refusal("weight", "a.xlsx")


def test_a_sheet_is_chosen_and_remembered():
    with pd.ExcelWriter("a.xlsx") as book:
        FRAME.assign(label=[1, 2, 1]).to_excel(book, sheet_name="old", index=False)
        FRAME.to_excel(book, sheet_name="New", index=False)
    assert "has the sheets old, New; choose one with --sheet" in refusal("weight", "a.xlsx")
    assert is_frame("a.xlsx", sheet="new") and read("a.xlsx", sheet="old")[1] == ["1", "2", "1"]
    run("train", "a.xlsx", "--sheet", "New", "--save", "model")
    assert prf(run("predict", "model", "a.xlsx").stdout)["exact_match"] == 1


def test_hugging_faces_class_names():
    import pyarrow.parquet

    features = {"text": {"dtype": "string"}, "label": {"names": ["card", "fees"], "_type": "ClassLabel"}}
    table = pyarrow.table({"text": [*FRAME.text, "unlabelled"], "label": [0, 1, 0, -1]})
    metadata = {"huggingface": json.dumps({"info": {"features": features}})}
    pyarrow.parquet.write_table(table.replace_schema_metadata(metadata), "a.parquet")
    assert is_frame("a.parquet")


def test_parquet_names_its_extra(monkeypatch):
    FRAME.to_parquet("a.parquet")
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    with pytest.raises(DataError, match=r"pip install '\.\[parquet\]'"):
        load_split("a.parquet")


def test_arff():
    body = "@data\n'lost card',card\n'a \"high\" fee, é',fees\n% note\n'stolen\\ncard',card\n'what',?\n"
    assert is_frame(write("a", "% Weka\n@relation t\n\n@attribute Story string\n@attribute @@c@@ {card,fees}\n" + body))
    assert "line 6" in refusal("weight", write("a", "@relation t\n@attribute t string\n@attribute c {card}\n" + body))
    assert "no string attribute" in refusal("weight", write("a.arff", "@relation t\n@attribute n numeric\n@data\n1\n"))


@pytest.mark.parametrize("types", ["d\tstring\td", "card fees\ts\tdiscrete"])
def test_orange(types):
    rows = "card\tlost card\tx\nfees\thigh fee\ty\n"
    assert read(write("a.tab", f"Kind\tStory\ttopic\n{types}\nclass\tinclude=True\t\n{rows}")) == (
        ["lost card", "high fee"],
        ["card", "fees"],
    )


def test_orange_with_blank_lines_or_without_flags():
    expected = (["lost card", "high fee"], ["card", "fees"])
    rows = "card\tlost card\nfees\thigh fee\n"
    assert read(write("a.tab", f"Kind\tStory\n\nd\ts\n \nclass\tmeta\n\n{rows}")) == expected
    assert read(write("b.tab", f"label\tStory\nd\ts\n\t\n{rows}")) == expected


@pytest.mark.parametrize("separator", [" ", "\t"])
def test_mallet(separator):
    rows = [["doc1", "card", "my card is lost"], ["doc2", "fees", "why"], ["doc3", "card", "stolen"]]
    write("a.txt", "".join(separator.join(row) + "\n" for row in rows))
    assert "--format-in mallet" in refusal("weight", "a.txt")
    train, _ = load_split("a.txt", format_in="mallet")
    assert [[*row] for row in zip(train.ids, train.labels, train.texts, strict=True)] == rows
    results = run("train", "a.txt", "a.txt", "--format-in", "mallet", "--save", "model").stdout
    assert run("predict", "model", "a.txt").stdout == results


def test_single_quotes():
    rows = "Web;Kurz, und gut\nSport;'Er sagte \"ja\"; dann ging er'\nWeb;\"Nein\" sagte sie\nSport;'It''s over'\n"
    assert "--text-column" in refusal("weight", write("a.csv", rows))
    expected = ["Kurz, und gut", 'Er sagte "ja"; dann ging er', '"Nein" sagte sie', "It's over"]
    assert read("a.csv", label_column=1, text_column=2)[0] == read(write("b.csv", "label;text\n" + rows))[0] == expected
    write("late.csv", "label;text\n" + "Web;gut\n" * 100 + rows)
    assert "--quote single" in refusal("weight", "late.csv") and read("late.csv", quote="single")[0][100:] == expected


@pytest.mark.parametrize("empty_row", [" \n", "\n"])
def test_svmlight_rows_with_a_cost_or_with_nothing(empty_row):
    write("a", f"1,2 cost:2 1:1\n{empty_row}2 qid:1 cost:0.5 2:1\n\n")
    done = run("train", "a", "a")
    assert [line.rpartition(" : ")[2] for line in done.stdout.splitlines()] == ["1\t2", "", "2"]
    assert "SVMlight" in done.stderr and "cost: factors are not used" in done.stderr


def test_an_undecodable_byte_has_its_encoding_and_line():
    message = refusal("weight", write("a.csv", b"text,label\nx,a\n\x81,b\n"), "--encoding", "cp1252")
    assert "a.csv, line 3: this is not cp1252 text" in message and "such as latin-1" in message


@pytest.mark.parametrize(
    ("content", "kind"),
    [
        (b"%PDF-1.7\n", "a PDF"),
        (pickle.dumps([]), "pickle"),
        (b"\x28\xb5\x2f\xfd\x00", "Zstandard"),
        (b"<!DOCTYPE html>\n<p>a b</p>\n", "a web page"),
        (b'<?xml version="1.0"?>\n<a>b c</a>\n', "an XML file"),
        (b"version https://git-lfs.github.com/spec/v1\n", "Git LFS"),
        (b"PAR1\x15 cut off", "Parquet file is damaged"),
        (b"\xd0\xcf\x11\xe0 cut off", "no spreadsheet, or a damaged one"),
    ],
)
def test_a_file_that_we_cannot_read_is_named(content, kind):
    assert kind in refusal("weight", write("data.csv", content))


def test_the_reading_note():
    write("seed.csv", CSV), write("more.csv", "id;Message;Intent\n7;any loan;loan\n8;new loan;loan\n9;loan rate;loan\n")
    note = run("train", "seed.csv", "more.csv", "--save", "model").stderr.splitlines()[0]
    assert note == (
        "stwtools: read seed.csv: CSV, text in 'text', labels in 'label'; 3 training and 3 test documents (more.csv is "
        "only tested on; to train on it too, give it with --train); 2 categories, the largest card (2), fees (1)"
    )
    both = run("train", "--train", "seed.csv", "--train", "more.csv", "--save", "model").stderr
    assert both.count("\n") == 1 and "6 training and 0 test documents; 3 categories, the largest loan (3)" in both
    assert (
        "read standard input: vector file; 3 training" in shell("stwtools weight seed.csv -q | stwtools weight").stderr
    )
    assert run("train", "seed.csv", "more.csv", "--quiet").stderr == ""


def test_several_files_make_one_part(sample):
    for part in ("train", "test"):
        frame = pd.read_csv(sample / f"{part}.csv").drop(columns="id")
        frame.to_csv(f"{part}.csv", index=False)
        frame[:40].to_csv(f"{part}-1.csv", index=False), frame[40:].to_excel(f"{part}-2.xlsx")
    options = [f"--{part}={part}-{name}" for part in ("train", "test") for name in ("1.csv", "2.xlsx")]
    whole = run("train", "train.csv", "test.csv").stdout
    assert run("train", *options).stdout == run("train", stdin=run("weight", *options).stdout).stdout == whole
    assert load_split(["train-1.csv", "train-2.xlsx"], ["test.csv"]) == load_split("train.csv", "test.csv")
    run("sweep", write("grid.toml", 'train = ["train-1.csv", "train-2.xlsx"]\ntest = "test.csv"\n'), "-o", "out")
    assert Path("out/cells/cell.txt").read_text() == whole
    assert "also an input" in refusal("train", *options, "-o", "test-2.xlsx", status=2)


@pytest.mark.parametrize("first_stage", ["train", "weight"])
def test_a_model_follows_columns_by_number_with_their_separators_and_encoding(first_stage):
    rows = "n;card|fees;card fee é\nm;card;lost card, é\nn;fees;high fee é\nm;card;stolen card é\n"
    write("a.csv", rows.encode("cp1252"))
    options = ["--label-column", 2, "--text-column", 3, "--label-sep", "|", "--encoding", "cp1252"]
    if first_stage == "weight":
        run("train", "--save", "model", stdin=run("weight", "a.csv", *options).stdout)
    else:
        run("train", "a.csv", *options, "--save", "model")
    expected = run("train", "a.csv", "a.csv", *options).stdout
    assert run("predict", "model", "a.csv").stdout == run("predict", "model", stdin=rows).stdout == expected
    header, first, *_ = csv.reader(
        io.StringIO(run("predict", "model", "a.csv", "--format", "csv").stdout), delimiter=";"
    )
    assert header[2:] == ["column 3", "category", "score"] and sorted(first[3].split("|")) == ["card", "fees"]
    unlabelled = run("predict", "model", "--format", "csv", stdin="n;card fee\nm;lost card\n").stdout
    assert "\nm;lost card;card;" in unlabelled
    assert "\n1;lost card;card;" in run("predict", "model", "--format", "csv", stdin="lost card\n").stdout


NAMES = ["card", "fees", "New York", "R&D", "C++", "it's", "a, b", "16:9", "é", "7", "x", "y", "NA", "card fees"]
collections = st.lists(
    st.tuples(
        st.lists(st.sampled_from(["lost", "card,", '"fee"', "it's;", "é|", "1\n2", "[x]"]), min_size=1, max_size=4).map(
            " ".join
        ),
        st.lists(st.sampled_from(NAMES), unique=True, max_size=3),
    ),
    min_size=2,
    max_size=8,
).filter(lambda rows: len({name for _, names in rows for name in names}) > 2)


def laid_out(layout, label_lists, names):
    """Columns of labels, and the name that each category should come back under."""
    hot = [[int(name in own) for name in names] for own in label_lists]
    numbers = [[names.index(name) for name in own] for own in label_lists]
    by_number = {name: str(number) for number, name in enumerate(names)}
    cells = {
        "lists": label_lists,
        "tuples": [tuple(own) for own in label_lists],
        "arrays": [np.array(own, str) for own in label_lists],
        "cats": [dict(zip(names, row, strict=True)) for row in hot],
        "objects": [[{"label": name, "user": 1} for name in own] for own in label_lists],
        "hot": hot,
        "hot arrays": [np.array(row) for row in hot],
        "numbers": numbers,
        "number arrays": [np.array(own, int) for own in numbers],
    }
    if layout == "columns":
        return dict(zip(names, zip(*hot, strict=True), strict=True)), {}
    if layout == "numbered":
        return {f"tag{n + 1}": [[*own, "", "", ""][n] for own in label_lists] for n in range(3)}, {}
    return {"labels": cells[layout]}, by_number if layout.startswith(("hot", "number")) else {}


def words_of(text):
    """Where a writer never quotes, quotes around a whole text cannot be told from a spreadsheet's."""
    return text.strip('"').split()


def as_json(value):
    return value.tolist()


def save_with_csv(frame, path):
    with open(path, "w", newline="") as file:
        csv.writer(file, delimiter=";").writerows([frame.columns, *frame.itertuples(index=False)])


def save_with_openpyxl(frame, path):
    book = openpyxl.Workbook()
    for row in [frame.columns, *frame.itertuples(index=False)]:
        book.active.append([cell if isinstance(cell, int) else str(cell) for cell in row])
    book.save(path)


def save_with_numpy(frame, path):
    cells = [[" ".join(str(cell).split()) for cell in row] for row in frame.itertuples(index=False)]
    np.savetxt(path, cells, "%s", "\t", header="\t".join(frame.columns), comments="", encoding="utf-8")


WRITERS = {
    "pandas.csv": pd.DataFrame.to_csv,
    "pandas.tsv": lambda frame, path: frame.to_csv(path, sep="\t", index=False),
    "pandas.jsonl": lambda frame, path: frame.to_json(path, orient="records", lines=True),
    "pandas.json": pd.DataFrame.to_json,
    "pandas.parquet": pd.DataFrame.to_parquet,
    "json.json": lambda frame, path: write(path, json.dumps(frame.to_dict("records"), default=as_json)),
    "csv.csv": save_with_csv,
    "numpy.txt": save_with_numpy,
    "openpyxl.xlsx": save_with_openpyxl,
}
LAYOUTS = ["lists", "tuples", "arrays", "cats", "objects", "hot", "hot arrays", "numbers", "number arrays"]


@pytest.mark.parametrize("layout", [*LAYOUTS, "columns", "numbered"])
@settings(max_examples=15)
@given(collections)
def test_a_collection_comes_back_the_same_or_is_refused(layout, rows):
    texts, label_lists = [text for text, _ in rows], [names for _, names in rows]
    columns, renamed = laid_out(layout, label_lists, sorted({name for names in label_lists for name in names}))
    frame = pd.DataFrame({"text": texts} | {name: pd.Series(list(cells)) for name, cells in columns.items()})
    expected = [(words_of(text), {renamed.get(name, name) for name in names}) for text, names in rows]
    for path, save in WRITERS.items():
        save(frame, path)
        try:
            train, _ = load_split(path)
        except DataError as error:
            assert "--missing-label" in str(error) or "--label-sep" in str(error)
            continue
        found = [{own} if isinstance(own, str) else set(own) for own in train.labels]
        assert [*zip(map(words_of, train.texts), found, strict=True)] == expected, path
