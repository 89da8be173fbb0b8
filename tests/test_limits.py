"""Damaged archives and inputs past a limit are refused by every reader, within a cap on memory."""

import bz2
import gzip
import io
import json
import lzma
import random
import tarfile
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import refusal, run, shell, write

from stwtools.base import files
from stwtools.base.errors import DataError
from stwtools.config.reading import Inputs, Reading
from stwtools.workflows.corpus import read_corpus

# The timeout is against a hang. With its 4 GiB, a reader that ignores a limit runs out of memory.
CAPPED = "ulimit -v 4194304; timeout 100 stwtools"
READERS = [
    "extract {}",
    "cats {}",
    "cats -Oupdate {} cats",
    "prf {}",
    "prf results --categories {}",
    "compare {} results",
    "train {} --folds 2",
    "train tickets.csv {}",
    "train tickets.csv --stopwords {} --folds 2",
    "meta --calibration results results --calibration-scores {} --test-scores results",
    "sweep {} -o out",
]


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("limits")
    run("train", write(folder / "tickets.csv", "text,label\nlost card,card\nfee,fees\n"), "--save", folder / "model")
    return folder / "model"


@pytest.fixture
def others(model):
    write("results", "1 : a : a\n"), write("cats", "1 : a\n")
    write("tickets.csv", model.with_name("tickets.csv").read_text())


def bomb(start, unit):
    """Ten gibibytes, as many copies of one gzip member."""
    return gzip.compress(start) + gzip.compress(unit * (2**24 // len(unit))) * 640


@pytest.mark.parametrize("reader", READERS)
def test_a_small_file_that_expands_without_end(others, reader):
    write("bomb.gz", bomb(b"", b"7 : a : a\n"))
    assert "bomb.gz: expands past the limit" in shell(f"{CAPPED} {reader.format('bomb.gz')}", status=1).stderr


@pytest.mark.parametrize(
    ("name", "start", "call"),
    [
        ("v.gz", b"stwtools-vectors 1\n", "train v.gz"),
        ("m.gz", b"stwtools-model 1\n", "predict m.gz results"),
        ("mail/a/1.gz", b"", "train mail --folds 2"),
        ("mail.tar.gz", b"", "train mail.tar.gz --folds 2"),
    ],
)
def test_the_same_in_stored_files_folders_and_archives(others, name, start, call):
    write(name, bomb(start, b"some words\n"))
    assert "limit" in shell(f"{CAPPED} {call}", status=1).stderr


@pytest.mark.parametrize("reader", ["extract", "cats", "prf", "train --folds 2", "predict {}"])
@pytest.mark.parametrize(("source", "cause"), [("yes | tr -d '\\n'", "a line is longer"), ("yes ''", "blank lines")])
def test_an_endless_line_and_endless_blank_lines(model, reader, source, cause):
    assert cause in shell(f"{CAPPED} {reader.format(model)} < <({source})", status=1).stderr


@pytest.mark.parametrize("reader", ["prf", "train --folds 2"])
def test_an_endless_pipe(reader):
    assert "limit of 2 GiB" in shell(f"{CAPPED} {reader} < <(yes 'a : b : c')", status=1).stderr


def test_an_endless_quoted_field_in_a_stream(model):
    source = f"printf 'id\\ttext\\n1\\t\"'; yes {'word' * 50}"
    assert "a quoted field is longer" in shell(f"{CAPPED} predict {model} < <({source})", status=1).stderr


def nested(depth):
    return "[" * depth + '"x"' + "]" * depth


@pytest.mark.parametrize("depth", [32, 600])
def test_deep_json_is_ignored_in_an_unused_field_and_refused_in_a_label(depth):
    write("unused.jsonl", f'{{"text": "card", "label": "a", "extra": {nested(depth)}}}\n')
    assert shell(f"{CAPPED} cats unused.jsonl").stdout == "1 : a\n"
    write("label.jsonl", f'{{"text": "card", "label": {nested(depth)}}}\n')
    assert "line 1" in shell(f"{CAPPED} cats label.jsonl", status=1).stderr


def test_json_of_any_depth_gives_no_traceback():
    for depth in [*range(900, 1010), 5000]:
        write("deep.jsonl", json.dumps({"text": "card", "label": "a"})[:-1] + f', "extra": {nested(depth)}}}\n')
        assert documents_or_none("deep.jsonl") in (None, [("1", "card", ("a",))])


def documents_or_none(path):
    try:
        return [document[:3] for document in read_corpus(Inputs.of([path]), Reading()).train]
    except DataError:
        return None


def mail_archive():
    chance, packed = random.Random(0), io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w") as archive:
        for number in range(40):
            text = " ".join(f"w{chance.randrange(999)}" for _ in range(60)).encode()
            member = tarfile.TarInfo(f"{'ab'[number % 2]}/{number}.txt")
            member.size = len(text)
            archive.addfile(member, io.BytesIO(text))
    return packed.getvalue()


@pytest.mark.parametrize(("ending", "module"), [("gz", gzip), ("bz2", bz2), ("xz", lzma)])
def test_a_flipped_bit_in_an_archive_never_gives_other_documents(ending, module):
    packed, chance = module.compress(mail_archive()), random.Random(1)
    whole = documents_or_none(write(f"mail.tar.{ending}", packed))
    assert len(whole) == 40
    for _ in range(100):
        damaged = bytearray(packed)
        damaged[chance.randrange(len(packed))] ^= 1 << chance.randrange(8)
        assert documents_or_none(write(f"mail.tar.{ending}", bytes(damaged))) in (None, whole)


def test_an_archive_that_is_cut_off_or_has_a_damaged_header_is_refused():
    archive = mail_archive()
    for size in range(0, 40 * 1024 + 1, 256):
        assert documents_or_none(write("mail.tar", archive[:size])) is None
    for header in (b"x" * 512, bytes(512)):
        write("mail.tar", archive[:10240] + header + archive[10752:])
        assert "damaged or cut off" in refusal("train", "mail.tar", "--folds", 2)


@given(st.text("aé𝔸 \r\n\x0c\u2028"), st.integers(1, 5), st.sampled_from(["utf-8", "utf-16"]))
def test_lines_are_pythons_however_the_bytes_arrive(text, piece_size, encoding):
    Path("text").write_bytes(text.encode(encoding))
    with pytest.MonkeyPatch.context() as patch, open("text", encoding=encoding, newline="") as expected:
        patch.setattr(files, "PIECE_SIZE", piece_size)
        assert list(files.InputFile.open("text").lines(encoding)) == expected.readlines()
