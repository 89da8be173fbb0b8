"""No output replaces a file that the run needs, and none is left half written."""

import os
import signal
from pathlib import Path

import pytest
from support import refusal, run, shell, write

from stwtools.base.writing import write_folder


def contents(folder="."):
    return {str(path): path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


@pytest.fixture
def inputs(sample, table):
    write("train.svm", "1 1:3 2:4\n-1 2:1\n"), write("test.svm", "1 1:2\n")
    write("sample/sample.sgm", (sample / "sample.sgm").read_bytes()), write("data.tsv", table.read_bytes())
    for number in range(4):
        write(f"mail/ham/{number}.txt", f"lunch at {number}"), write(f"mail/spam/{number}.txt", f"win {number}")
    write("pages/1.htm", "<BODY>one</BODY>")
    os.link("data.tsv", "same.tsv")


@pytest.mark.parametrize(
    "call",
    [
        "weight train.svm test.svm --norm cosine --format svmlight -o .",
        "extract sample -o sample/sample.sgm",
        "train mail --folds 2 -o mail/ham/0.txt",
        "train mail --folds 2 >> mail/ham/0.txt",
        "train mail --save mail/spam/3.txt",
        "cats mail -o mail/ham/1.txt",
        "extract pages texts -o pages/1.htm",
        "train data.tsv -o same.tsv",
        "train data.tsv >> data.tsv",
        "train data.tsv -o /dev/stdout >> data.tsv",
    ],
)
def test_no_output_is_a_file_that_the_run_reads(inputs, call):
    before = contents()
    assert "is also an input" in shell(f"stwtools {call}", status=2).stderr and contents() == before


def test_the_files_of_an_earlier_export_are_spared_if_they_are_read(table):
    run("weight", table, "--format", "svmlight", "-o", "out")
    before = contents()
    export = ["weight", "out/earn/train.svm", "--format", "svmlight", "-o", "out"]
    assert "out/earn/train.svm is also an input" in refusal(*export, status=2) and contents() == before


def test_results_spares_the_files_of_the_export(single_table):
    run("weight", single_table, "--preset", "tfidf", "--format", "svmlight", "-o", "out")
    write("labels", "1\n" * len(Path("out/test.ids").read_text().split()))
    assert "also an input" in refusal("results", "labels", "out", "-o", "out/test.cats", status=2)


def test_a_file_of_a_folder_is_not_another_output(inputs):
    write("texts/1.txt", "old")
    assert "another output" in refusal("extract", "pages", "texts", "-o", "texts/1.txt", status=2)


@pytest.mark.parametrize(
    ("output", "redirection"), [("/dev/stdout", ">>"), ("/dev/stderr", "2>>"), ("/dev/fd/5", "5>>")]
)
def test_an_open_stream_is_written_to_and_not_replaced(table, output, redirection):
    write("log", "earlier\n")
    shell(f"stwtools train {table} -o {output} {redirection} log")
    log = Path("log").read_text()
    assert log.startswith("earlier\n") and log.endswith(run("train", table).stdout)


def test_two_outputs_on_one_stream_are_both_there(table):
    shell(f"stwtools train {table} --scores /dev/stdout > both")
    results = run("train", table, "--scores", "scores").stdout
    assert Path("both").read_text() == Path("scores").read_text() + results


@pytest.mark.parametrize("redirection", ["> model", "2> model"])
def test_a_model_does_not_replace_the_shells_file(table, redirection):
    done = shell(f"stwtools train {table} --save model {redirection}", status=2)
    assert "model is also where standard" in done.stderr + Path("model").read_text()


INTERRUPTED = """
import os, signal, sys
from stwtools.cli import main

def interrupting(move):
    def moved(*paths, **options):
        move(*paths, **options)
        if any("html" in str(path) for path in paths):
            os.kill(os.getpid(), {number})
    return moved

os.rename, os.replace, os.unlink = map(interrupting, (os.rename, os.replace, os.unlink))
main()
"""


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_while_stories_are_moved_leaves_one_whole_set(sample, number):
    run("extract", sample, "--htm", "pages", "--split", "r8")
    new = contents("pages")
    run("extract", sample, "--htm", "pages", "--split", "modapte")
    old = contents("pages")
    write("stop.py", INTERRUPTED.format(number=int(number)))
    shell(f"python stop.py extract {sample} --htm pages --split r8; exit $?", status=128 + number)
    assert contents("pages") in (old, new)


def test_a_move_that_fails_is_taken_back(monkeypatch):
    write_folder("out", [(f"part/{number}", ["old"]) for number in range(5)])
    before, rename = contents(), os.rename

    def failing(source, target):
        if str(source).endswith("new/part/3"):
            raise PermissionError(13, "Permission denied")
        rename(source, target)

    monkeypatch.setattr(os, "rename", failing)
    with pytest.raises(PermissionError):
        write_folder("out", [(f"part/{number}", ["new"]) for number in range(5)])
    assert contents() == before
