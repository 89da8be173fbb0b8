"""Pretrained encoders beside their peers, as Markdown tables. `make benchmark-encoders` sets it up and runs it."""

import statistics

from run import HERE, REPORT, main, once, row, table, timed

from stwtools.base.writing import write_file
from stwtools.config.reading import Inputs, Reading
from stwtools.config.recipe import Recipe
from stwtools.data.documents import TEST, TRAIN
from stwtools.formats.documents.delimited import table_lines
from stwtools.workflows.corpus import read_corpus
from stwtools.workflows.sampling import sampled

PEER = f"$PEER_PYTHON {HERE}/encoder_peers.py"
WITH_TORCH = "$PEER_PYTHON -m stwtools"  # for the encoders that have no ONNX file
SEEDS = range(5)


def accuracy():
    table("Collection", "Encoder", "Terms alone", "With the encoder", "With `--auto` too")
    runs = [(name, "minilm") for name in ("banking", "trec", "cooking", "ohsumed", "reuters")]
    for name, encoder in [*runs, ("pcweb", "multilingual"), ("banking", "mpnet")]:
        program = "stwtools" if encoder == "minilm" else WITH_TORCH
        options = ("", f"--encoder {encoder}", f"--encoder {encoder} --auto")
        row(name, encoder, *(once(f"{program} train {name}.tsv {own} | {REPORT}").figure for own in options))


def reliability():
    coverage = """2>&1 > /dev/null | awk '/^meta-classifier/ {print "figure", $NF}'"""
    table("Banking77, `meta`", "Best coverage at 98%")
    for encoder in ("none", "minilm"):
        row(f"`--encoder {encoder}`", once(f"stwtools meta banking.tsv --encoder {encoder} {coverage}").figure)


def few_shots(shots, seed, options):
    return once(f"stwtools train banking.tsv --shots {shots} --seed {seed} {options} | {REPORT}")


def micro_f1(timing):
    return float(timing.figure.split()[0])


def shots():
    table("Banking77, `--shots`", "Terms alone", "`--encoder minilm`", "By seed")
    for count in (2, 5, 10):
        terms, both = ([micro_f1(few_shots(count, seed, own)) for seed in SEEDS] for own in ("", "--encoder minilm"))
        row(count, f"{statistics.fmean(terms):.2f}", f"{statistics.fmean(both):.2f}", both)


def setfit():
    """On the very documents that --shots draws, with one seed, as each run takes minutes."""
    corpus = read_corpus(Inputs(("banking.tsv",)), Reading())
    table("Banking77, `--shots`", "`--encoder minilm`", "Time", "SetFit", "Time")
    for count in (5, 10):
        parts = {TRAIN: sampled(corpus, Recipe(shots=count)), TEST: corpus.test}
        write_file("few.tsv", table_lines([own._replace(split=name) for name in parts for own in parts[name]]))
        ours, theirs = few_shots(count, 0, "--encoder minilm"), once(f"{PEER} setfit few.tsv 0")
        row(count, micro_f1(ours), ours, theirs.figure, theirs)


def speed():
    table("Collection", "`--encoder minilm`", "sentence-transformers and logistic regression", "Its F1", "Ratio")
    for name in ("banking", "reuters"):
        ours, theirs = timed(f"stwtools train {name}.tsv --encoder minilm -o {name}.out", f"{PEER} logistic {name}.tsv")
        row(name, ours, theirs, theirs.figure, f"{theirs.seconds / ours.seconds:.2f}")


def agreement():
    table("Training texts", "Mean cosine with sentence-transformers: `minilm` / `minilm-full`")
    for name, step in (("banking", 20), ("reuters", 40)):
        row(f"{name}, every {step}th", once(f"{PEER} agreement {name}.tsv {step}").figure)


if __name__ == "__main__":
    main([accuracy, reliability, shots, setfit, speed, agreement], __doc__)
