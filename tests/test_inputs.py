import contextlib
import csv
import gzip
import io
import json
import tarfile

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import outputs_of, prf, refusal, run, tsv, write

from stwtools.base.errors import DataError
from stwtools.config.reading import Inputs, Reading
from stwtools.workflows.corpus import read_corpus
from stwtools.workflows.load import load

CLEAN = [("card lost", ("card",)), ("any fee?", ("fees",)), ("new card", ("card",))]


def read(content, name="in.txt", **options):
    corpus = read_corpus(Inputs.of([write(name, content)]), Reading(**options))
    return [(document.text.strip(), document.labels) for document in corpus.train]


@pytest.mark.parametrize(
    "content",
    [
        "text,label\ncard lost,card\nany fee?,fees\nnew card,card",
        "\ufeff Label , TEXT ,notes\r\ncard,card lost,x\r\n,,\r\n\r\n fees ,any fee?,\r\ncard,new card,\r\n",
        "text;label\rcard lost;card\rany fee?;fees\rnew card;card\r",
        'Tickets, March\n\n"text","label"\n"card lost", "card"\nany fee?,fees\ntext,label\nnew card,card\n',
        "sep=;\ncategory;message\ncard;card lost\nfees;any fee?\ncard;new card\n",
        'text\tlabel\n"card lost"\tcard\nany fee?\tfees\nnew card\tcard\n',
        ",text,queue\n0,card lost,card\n1,any fee?,fees\n2,new card,card\n",
        "card\tcard lost\n\nfees\tany fee?\ncard\tnew card\n",
        "card card lost\nfees  any fee?\r\ncard new card\n",
        "__label__card card lost\nany fee? __label__fees\n__label__card\tnew card\n",
        '{"text": "card lost", "label": "card"}\n{"label": ["fees"], "text": "any fee?"}\n\n'
        '{"text": "new card", "label": "card", "x": 1}\n{"text": "unlabelled", "label": null}',
    ],
)
@pytest.mark.parametrize("packed", [False, True])
def test_every_form_gives_the_clean_result(content, packed):
    assert read(*((gzip.compress(content.encode()), "in.gz") if packed else (content,))) == CLEAN


def test_quote_marks_in_tab_separated_lines_are_text():
    body = 'ham\t"see you at six\nspam\twin a prize\nham\tthe 12" one\n'
    expected = ['"see you at six', "win a prize", 'the 12" one']
    assert [text for text, _ in read(body)] == [text for text, _ in read("label\ttext\n" + body)] == expected


def test_a_line_break_inside_a_field():
    found = read(b'\xef\xbb\xbftext,label\r\n"card lost\nhelp, now",card\r\nfee?,fees\r\n')
    assert found == [("card lost\nhelp, now", ("card",)), ("fee?", ("fees",))]


@given(st.lists(st.text(st.sampled_from(list('ab ,;"\n'))), min_size=1, max_size=6), st.sampled_from(",;\t"))
def test_what_a_spreadsheet_writes_is_read_back(texts, delimiter):
    file = io.StringIO()
    csv.writer(file, delimiter=delimiter).writerows([["text", "label"], *([text, "x"] for text in texts)])
    assert [text for text, _ in read(file.getvalue())] == [text.strip() for text in texts]


def test_a_long_field_is_read_whole():
    assert len(read(f"text,label\n{'x' * 200_000},a\n")[0][0]) == 200_000


def test_a_line_past_the_limit_is_refused():
    assert "limit" in refusal("train", write("in.txt", "a " + "x" * 50_000_001), "--folds", 2)


def test_columns_by_name_and_number():
    body = "1,card,card,lost\n2,fees,any,fee?\n3,card,new,card\n"
    expected = [(text.replace(" ", "\n"), labels) for text, labels in CLEAN]
    assert read(body, "in.csv", label_column=("2",), text_column=("3", "4")) == expected
    assert read("n,Kind,p,q\n" + body, label_column=("kind",), text_column=("p", "q")) == expected
    assert read("n,class,title,body\n" + body) == expected


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ('text,label\nx,a\ny,b\nz,"a,b"\n', "--label-sep ','"),
        ("text,labels\nx,a;b\n", "--label-sep ';'"),
        ("text,label\nx, y,a\n", "line 2: 3 fields"),
        ("text,label\nx,a\ny", "line 3: 1 field"),
        ('text,label\nx,a\n"y,b\nz,c\n', "line 3: a quoted field"),
        ("p,q,r\n1,2,3\n", "--text-column"),
        ("text,label,category\nx,a,b\n", "--label-column"),
        ("1\ta\tx\n2\tb\ty\n", "--label-column"),
        ("".join(f"a long text of its own {n}\tlabel{n % 2}\n" for n in range(12)), "do not seem to start with labels"),
        ("My questions\n" + "a x\nb y\n" * 5, "line 1: this may be a title"),
        ("Title\na\tx\nb\ty\n", "line 1: there is no tab"),
        ('{"text": "x", "label": "a"}\n{"text": "y", "la', "line 2: not a JSON object"),
        ("text,label\n", "no documents"),
        ("text,label,split\nx,a,other\n", "the split is 'other'"),
        ("1 1:2\n2 1:x\n", "line 2: a feature"),
        ("1 1:2 1:3\n", "occurs twice"),
        ("text,label\ncafé,a\n".encode("cp1252"), "--encoding"),
        ("text,label\ncafe,a\n".encode("utf-16-le"), "--encoding"),
    ],
)
def test_a_doubtful_file_is_refused_with_the_cause(content, cause):
    with pytest.raises(DataError, match="in.txt") as error:
        load(Inputs.of([write("in.txt", content)]), Reading(), {})
    assert cause in str(error.value)


def test_the_encoding_option():
    assert read("text,label\ncafé,a\n".encode("cp1252"), encoding="cp1252") == [("café", ("a",))]


def test_cells_are_split_only_when_asked():
    body = '\nx,a\ny,"a, b"\nz,\n'
    split = [("a",), ("a", "b"), ()]
    assert [labels for _, labels in read("text,labels" + body)] == split
    assert [labels for _, labels in read("text,label" + body, label_sep=",")] == split
    assert [labels for _, labels in read("text,label" + body, label_sep="none")] == [("a",), ("a, b",)]
    assert read("text,tags\nx,\"['a', 'b']\"\n")[0][1] == ("a", "b")


def test_a_blank_label_is_left_out_and_the_data_stays_single_label():
    write("train.csv", "text,label\ncard lost,card\nwhat,\nany fee,fees\n"), write("test.csv", "text,label\nzzz,\n")
    done = run("train", "train.csv", "test.csv", "--preset", "tfidf")
    assert "1 unlabelled" in done.stderr and outputs_of(done.stdout)[0].count(":") == 1


def test_odd_labels_stay_distinct_through_every_stage(tmp_path):
    labels = ["real estate", "real_estate", "a, b", "why?", "../up", "=1+1", "Why?", "100%", "16:9"]
    with open("in.csv", "w", newline="") as file:
        csv.writer(file).writerows([["text", "label"], *([f"word{n}", label] for n, label in enumerate(labels * 1))])
    vectors = run("augment-vsv", stdin=run("weight", "in.csv", "in.csv").stdout).stdout
    results = run("train", "--scores", "scores.tsv", "--save", "model", stdin=vectors).stdout
    found = prf(results, "-Odetail")
    assert set(found["per_category"]) == set(labels) and found["exact_match"] == 1
    assert "real estate" in run("prf", "-Odetail", stdin=results).stdout
    assert not any(name[0] == "=" for name in tsv("scores.tsv")[0])
    filed = list(csv.reader(io.StringIO(run("predict", "model", "in.csv", "--format", "csv").stdout)))
    assert filed[6][1:3] == ["'=1+1", "'=1+1"] and filed[3][2] == "a, b"
    run("weight", "in.csv", "in.csv", "--format", "svmlight", "-o", "deep/out")
    folders = {path.parent.name.casefold() for path in tmp_path.glob("deep/out/*/train.svm")}
    assert len(folders) == len(labels) and [path.name for path in (tmp_path / "deep").iterdir()] == ["out"]


def test_repeated_ids_are_made_distinct():
    corpus = read_corpus(Inputs.of([write("in.csv", "id,text,label\n7,x,a\n7,y,b\n7#2,z,b\n")]), Reading())
    assert len({document.id for document in corpus.train}) == 3


def test_folders_merge_copies_and_ignore_clutter():
    files = {"C01/7": "same", "C04/7": "same", "C01/8": "one", "C04/8": "other"}
    for name, text in (files | {"C01/.DS_Store": "\0", ".ipynb_checkpoints/x": "x"}).items():
        write(f"data/{name}", text)
    with tarfile.open("data.tar.xz", "w:xz") as archive:
        archive.add("data")
    for source in ("data", "data.tar.xz"):
        found = [(d.id, d.text, d.labels) for d in read_corpus(Inputs.of([source]), Reading()).train]
        assert found == [("7", "same", ("C01", "C04")), ("C01/8", "one", ("C01",)), ("C04/8", "other", ("C04",))]


def test_the_nltk_folder():
    write("nltk/cats.txt", "test/3 b\ntraining/1 a b\n"), write("nltk/README", "about")
    write("nltk/training/1", "one"), write("nltk/test/3", b"growth.\xfc\x05side")
    corpus = read_corpus(Inputs.of(["nltk"]), Reading())
    assert [(d.id, d.labels) for d in corpus.train + corpus.test] == [("training/1", ("a", "b")), ("test/3", ("b",))]


def test_two_folders_may_use_the_same_ids():
    write("p/1.txt", "x"), write("q/1.txt", "y"), write("p.cats", "1 : a\n"), write("q.cats", "1 : b\n")
    corpus = read_corpus(Inputs.of(["p", "q"]), Reading(cats=("p.cats", "q.cats")))
    assert (corpus.train[0].labels, corpus.test[0].labels) == (("a",), ("b",))


def test_svmlight_rows_keep_their_place_and_values():
    train = load(Inputs.of([write("in", "0,2 1:1 3:1\n 2:1 3:2\n1 1:4 # note\n")]), Reading(), {}).train
    assert train.answers == [("0", "2"), (), ("1",)]
    assert train.counts.dense().tolist() == [[1, 0, 1], [0, 1, 2], [4, 0, 0]]


def test_svmlight_files_agree_on_labels_and_columns():
    split = load(
        Inputs.of([write("a", "1 0:1 2:5\n-1 0:2\n"), write("b", "+1 qid:3 2:5 9:1\n")]),
        Reading(),
        {"preset": "debole"},
    )
    assert split.test.answers == [("1",)] and split.test.counts.dense().tolist() == [[0, 5]]
    assert (split.recipe.scheme, split.recipe.tf, split.recipe.norm) == ("none", "raw", "none")


pieces = [
    "text",
    "label",
    "id",
    ",",
    ";",
    "\t",
    "\n",
    "\r\n",
    '"',
    " ",
    "a",
    "1",
    "1:2",
    "__label__",
    "#",
    "[",
    "]",
    "é",
]
pieces += ['{"text":', '"label":', "}", "<REUTERS NEWID='1'>", "</REUTERS>", "split", "stwtools-vectors 1\n", "\x1c"]


@given(st.lists(st.sampled_from(pieces), max_size=25).map("".join), st.sampled_from(["in.txt", "in.csv", "in.jsonl"]))
def test_any_file_is_read_or_refused(content, name):
    with contextlib.suppress(DataError):
        train = load(Inputs.of([write(name, content)]), Reading(), {}).train
        assert len(train.counts) == len(train.answers) > 0


@given(st.lists(st.text(), min_size=1, max_size=5))
def test_any_text_survives_json_lines(texts):
    content = "".join(json.dumps({"text": text, "label": 1}) + "\n" for text in texts)
    assert read(content) == [(text.strip(), ("1",)) for text in texts]


@pytest.mark.parametrize(("usual", "stray"), [("card", "CARD"), ("card", "card."), ("card", "ｃａｒｄ"), ("1", "1.0")])
def test_a_stray_spelling_of_a_label_is_never_a_category_in_silence(usual, stray):
    rows = "text,label\nlost card,{0}\nstolen card,{0}\nhigh fee,fees\nnew card,{1}\n"
    clean, typed = write("clean.csv", rows.format(usual, usual)), write("typed.csv", rows.format(usual, stray))
    for inputs in ([typed, clean], [clean, typed]):
        assert f"typed.csv, line 5: the label {stray!r}" in refusal("train", *inputs)
        assert run("train", *inputs, "--label-spelling", "merge").stdout == run("train", clean, clean).stdout
    assert f" : {stray}\n" in run("train", typed, typed, "--label-spelling", "exact").stdout


def test_two_spellings_in_regular_use_are_two_categories():
    done = run("train", write("a.csv", "text,label\nbig,A\nsmall,a\n"), "a.csv")
    assert "count as two categories" in done.stderr and done.stdout.startswith("1 : A:")


def test_labelled_lines_that_a_spreadsheet_quoted():
    write("plain.txt", 'a\tsay "hi"\nb\tbye\na\thi\nb\tso long\n')
    write("quoted.txt", '"a"\t"say ""hi"""\n"b"\t"bye"\n"a"\t"hi"\n"b"\t"so long"\n')
    assert run("weight", "quoted.txt").stdout == run("weight", "plain.txt").stdout


def test_numbered_columns_do_not_make_a_header_a_document():
    write("own.csv", "No,Customer Complaint,Department\n" + "".join(f"{n},text {n},d{n % 2}\n" for n in range(9)))
    assert "may be a title or header" in refusal("weight", "own.csv", "--text-column", 2, "--label-column", 3)


def test_a_longer_column_is_not_left_out_for_one_with_a_usual_name():
    write(
        "a.csv", "subject,details,category\nhelp,my card was lost on the bus today,a\nhi,what is the fee for this,b\n"
    )
    assert "details holds far more words" in refusal("weight", "a.csv")
    assert "bus" not in run("weight", "a.csv", "--text-column", "subject", "--stem", "none").stdout


def test_a_table_with_colons_is_no_category_file():
    assert run("cats", "-Odump", write("a.csv", "text,label\nRe : lost,a\nRe : fee,a\n")).stdout == "a\t2\n"
