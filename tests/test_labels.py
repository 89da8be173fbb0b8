"""Labels as other programs write them: read right, or refused with an option that then works."""

import csv
import io
import json
import re
import shlex

import numpy as np
import pandas as pd
import pytest
from support import prf, refusal, run, write

from stwtools import DataError, TextClassifier, load_split, score

TEXTS = ["lost card", "high fee", "card fee", "stolen card"]
BOTH = [["card"], ["fees"], ["card", "fees"], ["card"]]


def table(header, *columns, name="in.csv"):
    file = io.StringIO()
    csv.writer(file).writerows([header.split(","), *zip(*columns, strict=True)])
    return write(name, file.getvalue())


def json_lines(*records):
    return write("in.jsonl", "".join(json.dumps(record) + "\n" for record in records))


def labels_of(path, **options):
    return [own if isinstance(own, list) else [own] for own in load_split(path, **options)[0].labels]


def remedies(message):
    """The options that a refusal offers, as keywords."""
    found = re.findall(r"--(label-sep|missing-label|format-in|quote) ('[^']+'|[\w-]+)", message)
    return [{name.replace("-", "_"): shlex.split(value)[0]} for name, value in found]


def asked(path, **options):
    with pytest.raises(DataError) as error:
        load_split(path, **options)
    return str(error.value)


@pytest.mark.parametrize("heading", ["label", "labels"])
@pytest.mark.parametrize(
    ("one", "two"),
    [
        ("['{}']", "['card' 'fees']"),
        ("['{}']", "['card'\n 'fees']"),
        ("('{}',)", "('card', 'fees')"),
        ("[{}]", "[card, fees]"),
        ("{}", "[card, fees]"),
        ("{}", 'c("card", "fees")'),
        ("{{'{}'}}", "{'card', 'fees'}"),
        ("{{{}}}", "{card,fees}"),
        ("[np.str_('{}')]", "[np.str_('card'), np.str_('fees')]"),
        ("array(['{}'], dtype=object)", "array(['card', 'fees'], dtype=object)"),
        ("{}", '{"choices": ["card", "fees"]}'),
    ],
)
def test_list_cells(heading, one, two):
    cells = [two if len(own) > 1 else one.format(own[0]) for own in BOTH]
    assert labels_of(table(f"text,{heading}", TEXTS, cells)) == BOTH


@pytest.mark.parametrize("cells", [["[0]", "[2]", "[0 2]", "[]"], ["(0,)", "(2,)", "(0, 2)", "()"]])
def test_lists_of_numbers(cells):
    assert labels_of(table("text,label", TEXTS, cells)) == [["0"], ["2"], ["0", "2"], []]


HOT = [[1, 0, 0], [0, 1, 0], [1, 0, 1], [0, 0, 0]]
POSITIONS = [["0"], ["1"], ["0", "2"], []]


@pytest.mark.parametrize("heading", ["label", "labels"])
@pytest.mark.parametrize(
    "printed",
    [str, lambda row: str(np.array(row, float)), lambda row: str(np.array(row, bool)), lambda row: str(row)[1:-1]],
)
def test_multi_hot_cells(heading, printed):
    assert labels_of(table(f"text,{heading}", TEXTS, map(printed, HOT))) == POSITIONS


def test_multi_hot_rows_in_json_and_in_python():
    path = json_lines(*({"text": text, "labels": row} for text, row in zip(TEXTS, HOT, strict=True)))
    assert labels_of(path) == POSITIONS
    for rows in (HOT, [np.array(row) for row in HOT], [str(row) for row in HOT]):
        classifier = TextClassifier(c=100).fit(TEXTS, pd.Series(rows))
        assert classifier.predict(TEXTS).tolist() == HOT and classifier.score(TEXTS[::-1], pd.Series(rows)) < 0.5
    assert score(pd.Series(HOT), pd.Series(HOT[::-1]))["micro"]["f1"] == 0
    assert TextClassifier(c=100).fit(TEXTS, [str(own) for own in BOTH]).predict(TEXTS) == BOTH


def test_a_test_set_is_read_as_its_training_set_was():
    write("test.csv", 'text,labels\ncard fee,"[0, 1]"\n')
    for cells, answer in (
        (["[0]", "[1]", "[0, 1]", "[0]"], ["0", "1"]),
        (["[1, 0]", "[0, 1]", "[1, 1]", "[1, 0]"], ["1"]),
    ):
        assert load_split(table("text,labels", TEXTS, cells), "test.csv")[1].labels == [answer]


@pytest.mark.parametrize(
    ("cells", "cause"),
    [
        (["[1, 0, 0]", "[0, 1]", "[1, 0, 1]", "[1]"], "line 2: the label is a list of 0s and 1s"),
        (["[0.9, 0.1]", "[0.2, 0.8]", "[0.5, 0.5]", "[1, 0]"], "scores"),
        (["card", "fees", "['card', 'fe", "card"], "line 4"),
        (["'card'", "'fees'", "'card'", "x"], "left of a list"),
    ],
)
def test_cells_that_are_no_labels(cells, cause):
    assert cause in asked(table("text,label", TEXTS, cells))


def test_a_column_for_each_category():
    path = table("id,comment_text,toxic,threat,insult", "abcd", TEXTS, *zip(*HOT, strict=True))
    expected = [["toxic"], ["threat"], ["toxic", "insult"], []]
    assert labels_of(path) == labels_of(path, label_column=["toxic", "threat", 5]) == expected
    assert labels_of(path, label_column=["toxic", "threat"])[2] == ["toxic"]
    assert labels_of(path, label_column="toxic") == [["1"], ["0"], ["1"], ["0"]]
    results = run("train", path, path, "--save", "model").stdout
    assert run("predict", "model", path).stdout == results and results.endswith(" : \n")
    assert "'c' has mostly 0 and 1" in asked(table("text,a,b,c", TEXTS, "1010", "0101", "0120"))


@pytest.mark.parametrize("header", ["text,label,label2", "text,tag1,tag2", "text,Category 1,Category 2"])
def test_numbered_label_columns(header):
    assert labels_of(table(header, TEXTS, ["card", "fees", "card", "card"], ["", "", "fees", ""])) == BOTH


@pytest.mark.parametrize("mark", [" ", "#", "\n", ";", "|", "/"])
def test_joined_names_are_split_or_kept_as_the_user_says(mark):
    path = table("text,label", TEXTS, map(mark.join, BOTH))
    split, whole = remedies(asked(path))
    assert labels_of(path, **split) == BOTH and labels_of(path, **whole)[2] == [f"card{mark}fees"]
    with pytest.raises(DataError, match="may be several categories"):
        TextClassifier().fit(TEXTS, [*map(mark.join, BOTH)])
    assert TextClassifier(c=100, **split).fit(TEXTS, [*map(mark.join, BOTH)]).predict(TEXTS) == BOTH


@pytest.mark.parametrize(
    "name", ["C++", "R&D", "16:9", "New York", "a, b", "[bug]", "(none)", ":)", "1) yes", '12"', "None", "TCP/IP", "C#"]
)
def test_ordinary_names_pass(name):
    assert labels_of(table("text,label", TEXTS, ["card", name, name, "fees"]))[1] == [name]


def test_a_name_that_looks_like_a_list_passes_with_the_option():
    path = table("text,label", TEXTS, ["(0, 10]", "(10, 20]", "(0, 10]", "(10, 20]"])
    assert labels_of(path, **remedies(asked(path))[0])[0] == ["(0, 10]"]


def test_labels_that_every_document_shares_stop_the_run():
    message = refusal("train", table("text,labels", TEXTS, ["a,b", "b,a", "a,b", "a,b"]), "--folds", 2)
    assert "every training document has the same labels (a, b)" in message and "--label-column" in message


@pytest.mark.parametrize("missing", ["NA", "nan", "#N/A"])
def test_missing_values(missing):
    path = table("text,label", TEXTS, ["card", "fees", missing, "card"])
    message = asked(path)
    leave_out, keep = remedies(message)
    assert "line 4" in message and labels_of(path, **leave_out) == [["card"], ["fees"], ["card"]]
    assert labels_of(path, **keep)[2] == [missing]
    run("train", path, "--missing-label", missing, "--save", "model")
    assert run("predict", "model", path).stdout.splitlines()[2].endswith(" : ")


def test_annif():
    write("in.tsv", "A title\t<http://example.org/p1> <http://example.org/p2>\nB\t<http://example.org/p1>\n")
    train, _ = load_split("in.tsv")
    assert train.texts == ["A title", "B"] and train.labels[0] == ["http://example.org/p1", "http://example.org/p2"]
    write("subjects.tsv", "<http://example.org/p1>\tcards\t1.1\n<http://example.org/p2>\tfees\t\n")
    assert labels_of("in.tsv", label_names="subjects.tsv") == [["cards", "fees"], ["cards"]]


def test_a_title_above_annif_lines_is_no_document():
    lines = "A\t<http://example.org/p1>\t\nB\t<http://example.org/p2>\n"
    assert labels_of(write("in.tsv", lines)) == [["http://example.org/p1"], ["http://example.org/p2"]]
    assert "may be a title" in refusal("weight", write("in.tsv", "Export\t\n" + lines))


def test_columns_of_0_and_1_as_numpy_saves_them():
    rows = [f"x,{1.0:.18e},0,0\n", f"y,{0.0:.18e},1,1\n"]
    assert labels_of(write("in.csv", "text,a,b,c\n" + "".join(rows))) == [["a"], ["b", "c"]]


def test_prodigy():
    def answers(*rows):
        return json_lines(*({"text": "x", "label": label, "answer": answer} for label, answer in rows))

    assert labels_of(answers(("loan", "reject"), ("card", "accept"), ("loan", "ignore"))) == [["card"]]
    assert labels_of(answers(("loan", "reject"), ("loan", "accept"), ("loan", "ignore"))) == [[], ["loan"]]
    chosen = [{"text": "x", "options": [{"id": "card"}], "accept": own, "answer": "accept"} for own in BOTH]
    assert labels_of(json_lines(*chosen)) == BOTH


@pytest.mark.parametrize(
    ("key", "value_of"),
    [
        ("cats", lambda own: {name: float(name in own) for name in ("card", "fees")}),
        ("label", lambda own: [{"label": name, "user": 2} for name in own]),
        ("label", lambda own: {"choices": own}),
    ],
)
def test_labels_as_objects(key, value_of):
    assert labels_of(json_lines(*({"text": "x", key: value_of(own), "meta": {}} for own in BOTH))) == BOTH


@pytest.mark.parametrize("label", [[{"label": "PER", "start": 0, "end": 1}], [[0, 1, "PER"]], {"card": 0.7}])
def test_objects_that_are_no_categories(label):
    assert "line 1: the label" in asked(json_lines({"text": "x", "label": label}))


@pytest.mark.parametrize("joined", ["{0}card,{0}fees", "{0}card {0}fees", "{0}card{0}fees", "{0}card, {0}fees"])
@pytest.mark.parametrize("prefix", ["__label__", "__class__"])
def test_fasttext_labels(prefix, joined):
    labels = [joined.format(prefix) if len(own) > 1 else prefix + own[0] for own in BOTH]
    write("in.txt", "".join(f"{label} {text}\n" for label, text in zip(labels, TEXTS, strict=True)))
    train, _ = load_split("in.txt")
    assert (train.texts, train.labels) == (TEXTS, BOTH)


def test_fasttext_texts_over_several_lines():
    write("in.txt", "__label__card my card\nis lost\nplease\nhelp\n__label__fees why\n")
    assert "line 2" in asked("in.txt") and "--join-lines" in asked("in.txt")
    assert load_split("in.txt", join_lines=True)[0].texts == ["my card\nis lost\nplease\nhelp", "why"]
    assert load_split("in.txt", format_in="fasttext")[0].texts == ["my card", "why"]


def test_an_index_is_never_a_label():
    assert "--label-column" in asked(table("Unnamed: 0,text", range(4), TEXTS))
    assert "--label-column" in asked(table("n,text", range(8), TEXTS * 2))
    assert labels_of(table("Unnamed: 0,text,queue", range(4), TEXTS, "abab"))[0] == ["a"]


def test_sparse_tags_beside_a_full_column():
    path = table("text,tags,type", TEXTS, ["", "urgent", "", ""], ["card", "fees", "fees", "card"])
    assert "'type' may be the label" in asked(path) and labels_of(path, label_column="type")[0] == ["card"]


def test_predictions_are_not_taken_for_answers():
    run("train", table("text,label", TEXTS, "abba"), "--save", "model")
    run("predict", "model", "--format", "csv", "-o", "filed.csv", stdin="\n".join(TEXTS))
    assert "holds the predictions" in asked("filed.csv") and labels_of("filed.csv", label_column="category")[0] == ["a"]
    assert run("predict", "model", "filed.csv").stdout.count(" : \n") == 4
    assert labels_of(table("text,category,score", TEXTS, "abba", ["4", "3.5", "1", "2"]))[0] == ["a"]


@pytest.mark.parametrize("heap", ["unsup", "later"])
def test_a_folder_of_unlabelled_texts(heap):
    for folder in ("train/pos", "train/neg", f"train/{heap}", "test/pos", "test/neg"):
        for number in range(5):
            write(f"data/{folder}/{number}.txt", f"{folder} {number}")
    leave_out, keep = remedies(asked("data"))
    assert (
        set(load_split("data", **leave_out)[0].labels) == {"pos", "neg"}
        and heap in load_split("data", **keep)[0].labels
    )


@pytest.mark.parametrize(
    "names",
    [
        "card\nfee\n",
        "1\tfee\r\n0\tcard\r\n",
        "id,name\n0,card\n1,fee\n",
        '{"0": "card", "1": "fee"}',
        '"card"\n"fee"\n\n',
    ],
)
def test_with_names_numbers_learn_as_words_do(names):
    worded, numbered = table("text,label", TEXTS, ["card", "fee", "fee", "card"], name="words.csv"), "in.csv"
    table("text,label", TEXTS, [0, 1, 1, 0])
    named = run("train", numbered, numbered, "--label-names", write("names", names), "--save", "model").stdout
    assert named == run("train", worded, worded).stdout == run("predict", "model", numbered).stdout
    assert set(prf(named, "-Odetail")["per_category"]) == {"card", "fee"}


def test_names_for_a_model_that_has_codes():
    run("train", table("text,label", TEXTS, [0, 1, 1, 0]), "--save", "model")
    results = run("predict", "model", "in.csv", "--label-names", write("names", "card\nfee\n")).stdout
    assert prf(results, "-Odetail")["per_category"]["fee"]["f1"] == 1


def test_names_that_would_mislead():
    path = table("text,label", TEXTS, [1, 2, 2, 1])
    assert "the labels go from 1 to 2" in asked(path, label_names=write("names", "card\nfee\n"))
    assert "names none of the labels" in asked(path, label_names=write("names", "a\tcard\n"))
    assert "a header" in asked(path, label_names=write("names", "name\ncard\nfee\n"))
    assert labels_of(path, label_names=write("names", "1\tsame\n2\tsame\n"))[:2] == [["same (1)"], ["same (2)"]]
