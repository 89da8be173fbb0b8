import tarfile
from pathlib import Path

import pytest
from support import ROOT, prf, refusal, run, shell, write


def story(number, text, topics="<D>earn</D>", part="TRAIN", tag='TOPICS="YES" LEWISSPLIT="{}" NEWID="{}"'):
    return f"<REUTERS {tag.format(part, number)}>\n<TOPICS>{topics}</TOPICS>\n{text}\n</REUTERS>\n"


def rows(markup, *options):
    lines = run("extract", write("in.sgm", markup), "--split", "modapte", *options).stdout.splitlines()
    assert lines[0] == "id\tsplit\tcategories\ttext"
    return [line.split("\t") for line in lines[1:]]


def test_nothing_carries_over_to_a_story_without_a_body():
    both = "<TEXT>&#2;<TITLE>One</TITLE><DATELINE>ROME - </DATELINE><BODY>Body text.\n Reuter\n&#3;</BODY></TEXT>"
    brief = '<TEXT TYPE="BRIEF">******<TITLE>Two</TITLE>Blah blah blah.</TEXT>'
    unprocessed = '<TEXT TYPE="UNPROC">&#2;All of\nthis, he told Reuters.&#3;</TEXT>'
    texts = [row[3] for row in rows(story(1, both) + story(2, brief) + story(3, unprocessed))]
    assert texts == ["One Body text.", "Two", "All of this, he told Reuters."]


def test_attributes_in_any_order_and_a_repeated_topic():
    tag = 'CSECS="5" LEWISSPLIT="{}" NEWID="{}" TOPICS="YES"'
    found = rows(story(7, "<TEXT><TITLE>a &amp; b</TITLE></TEXT>", "<D>x</D><D>y</D><D>x</D>", "TEST", tag))
    assert found == [["7", "test", "x,y", "a & b"]]


def test_htm_keeps_accents_and_entities():
    write("html/1.htm", "<BODY>Zürich firm &lt;ZF> gains&#3;</BODY>")
    run("extract", "html", "txt")
    assert Path("txt/1.txt").read_text() == "Zürich firm <ZF> gains\n"


@pytest.mark.parametrize("lost", [3, 15, 40])
def test_a_cut_file_is_refused(lost):
    whole = story(1, "<TEXT><BODY>a</BODY></TEXT>") + story(2, "<TEXT><BODY>some more words</BODY></TEXT>")
    message = refusal("extract", write("cut.sgm", whole[:-lost]))
    assert "cut.sgm" in message and "cut off" in message


def test_a_long_file_may_have_an_enclosing_element_and_its_faults_have_their_line():
    markup = "".join(story(number, f"<BODY>{'word ' * 200}</BODY>") for number in range(1, 301))
    assert len(rows(markup)) == 300 and rows(f"<LEWIS>\n{markup}</LEWIS>") == rows(markup)
    line = markup[: markup.index('NEWID="290"')].count("\n") + 1
    assert f"line {line}:" in refusal("extract", stdin=markup.replace('NEWID="290"', ""))


def test_other_encodings_need_the_option():
    markup = story(1, "<TEXT><BODY>Zürich</BODY></TEXT>").encode("latin-1")
    assert "--encoding" in refusal("extract", write("in.sgm", markup))
    assert rows(markup, "--encoding", "latin-1")[0][3] == "Zürich"


def test_entities_from_outside_are_never_read():
    write("secret.txt", "hidden")
    markup = '<!DOCTYPE x [<!ENTITY e SYSTEM "secret.txt">]>\n' + story(1, "<TEXT><BODY>&e;</BODY></TEXT>")
    assert "hidden" not in refusal("extract", write("in.sgm", markup), "--split", "modapte")


def test_folder_file_archive_and_stdin_agree(sample, table):
    with tarfile.open("all.tar.gz", "w:gz") as archive:
        archive.add(sample / "sample.sgm", "sample.sgm")
    assert run("extract", "all.tar.gz").stdout == run("extract", sample / "sample.sgm").stdout == table.read_text()
    assert run("extract", stdin=(sample / "sample.sgm").read_text()).stdout == table.read_text()


def test_htm_never_mixes_splits_and_spares_other_files(sample, single_table):
    run("extract", sample, "--htm", ".", "--split", "modapte")
    write("train-html/notes.txt", "mine")
    run("extract", sample, "--htm", ".", "--split", "r52")
    assert len(list(Path().glob("*-html/*.htm"))) == len(single_table.read_text().splitlines()) - 1
    write("train-html/mine.htm", "<p>mine</p>")
    assert "mine.htm" in refusal("extract", sample, "--htm", ".")
    assert Path("train-html/notes.txt").exists() and Path("train-html/mine.htm").exists()


@pytest.mark.parametrize("origin", ["scripts", "shims"])
def test_the_perl_calls_feed_the_chain(sample, table, origin):
    run("shims", "old perl tools")
    folder = ROOT / "scripts" if origin == "scripts" else "old perl tools"
    report = shell(f"""
        stwtools extract {sample} --split modapte --htm .
        for part in train test; do
            perl -s '{folder}/GetTitleBody.pl' $part-html $part-txt > $part-log.txt
            perl -s '{folder}/GetCat.pl' $part-html > $part-cat.txt
        done
        perl -s '{folder}/GetCat.pl' -Oupdate train-cat.txt test-cat.txt
        perl -s '{folder}/GetCat.pl' -Odump train-cat.txt > dump.txt
        stwtools train train-txt test-txt --cats train-cat.txt --cats test-cat.txt > result.txt
        perl -s '{folder}/prf.pl' -Odetail -OCats=3 -OSort result.txt""")
    assert len(Path("test-log.txt").read_text().splitlines()) == 103
    assert Path("dump.txt").read_text().startswith("earn\t72\nacq\t53\n")
    assert Path("result.txt").read_text() == run("train", table).stdout
    assert "earn" in report.stdout and "coffee" not in report.stdout and "left out 11 texts" in report.stderr
    assert prf(Path("result.txt").read_text(), "--categories", "dump.txt")["micro"]["f1"] > 0.7


def test_installed_perl_names_and_shims_that_spare_real_scripts():
    assert "micro" in shell("echo 'd : a : a' | prf.pl -Odetail=1").stdout
    write("prf.pl", "#!/usr/bin/perl")
    assert "not a shim" in refusal("shims", ".")


def test_update_keeps_shared_categories_and_never_damages():
    (
        write("a", "1 : x\ty\n2 : y\n3 : \n"),
        write("b", "4 : x\tz\n"),
        write("c", "5 : q\n"),
        write("d", "some words\n" * 2),
    )
    assert "no category in common" in refusal("cats", "-Oupdate", "a", "c")
    assert "not a category file" in refusal("cats", "-Oupdate", "a", "d")
    assert Path("a").read_text() == "1 : x\ty\n2 : y\n3 : \n"
    run("cats", "-Oupdate", "a", "b")
    assert (Path("a").read_text(), Path("b").read_text()) == ("1 : x\n", "4 : x\n")


def test_dump_takes_any_labelled_input(table):
    dump = run("cats", "-Odump", table).stdout
    assert dump.startswith("earn\t94\n")
    assert run("cats", "-Odump", stdin=run("weight", table).stdout).stdout == dump
    assert run("cats", "-Odump", write("cats.txt", "test/1 b a\ntraining/2 b\n")).stdout == "b\t2\na\t1\n"


@pytest.mark.parametrize("start", ["perl -w -s", "perl -sw", "perl", "python", ""])
def test_perls_own_switches_do_no_harm(start):
    run("shims", ".")
    write("result.txt", "1 : a : a\n")
    for script in ("./prf.pl", ROOT / "scripts/prf.pl"):
        assert shell(f"{start} {script} -Odetail result.txt").stdout == run("prf", "-Odetail", "result.txt").stdout
