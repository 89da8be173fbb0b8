"""Pretrained encoders, with the real MiniLM. The tests that need it skip without the extra or the Hub."""

import json
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import numpy as np
import pytest
from sklearn.metrics.pairwise import paired_cosine_distances
from support import ENVIRONMENT, counted, outputs_of, prf, refusal, run, write

from stwtools import DataError, TextClassifier, load_split
from stwtools.base.parallel import threads
from stwtools.config.encoders import SHORT_NAMES
from stwtools.features.encoders.encoder import Encoder
from stwtools.features.encoders.loading import open_encoder
from stwtools.features.encoders.sources import HubUnreachable, in_cache
from stwtools.workflows.dense import name_texts
from stwtools.workflows.sweep.cells import run_here
from stwtools.workflows.sweep.grid import read_grid
from stwtools.workflows.sweep.run import run_sweep

TICKETS = """text,label
my card was stolen,lost_card
I cannot find my card,lost_card
somebody took my wallet,lost_card
what is the fee,charges
why was I billed extra,charges
the commission is too high,charges
it is raining today,weather
will it be sunny,weather
a cold and windy morning,weather
"""
NEW_TICKETS = "text,label\npurse missing,lost_card\nexpensive pricing,charges\nsnow storm forecast,weather\n"
TEXTS = ["My card has not arrived yet.", "Wheat exports rose sharply. " * 30 + "Oil prices fell. " * 90]
# How sentence-transformers 6.3 begins its vectors of these with all-MiniLM-L6-v2. The second is cut at 256 tokens.
THEIR_FIRST_VALUES = [
    [-0.0436, 0.0189, 0.0009, 0.0229, -0.0109, -0.0418, -0.0094, -0.0242],
    [-0.0773, -0.0682, 0.0952, 0.042, 0.0913, 0.0868, -0.0967, 0.0258],
]


def needs_the_extra():
    for module in ("huggingface_hub", "onnxruntime", "tokenizers"):
        pytest.importorskip(module, reason="the extra 'encoder' is not installed")


def opened(name):
    needs_the_extra()
    try:
        return open_encoder(name)
    except HubUnreachable as error:
        pytest.skip(str(error))


@pytest.fixture(scope="session")
def minilm():
    return opened("minilm")


@pytest.fixture
def tickets():
    return write("train.csv", TICKETS), write("test.csv", NEW_TICKETS)


def model_folder(name, **settings):
    """MiniLM's weights and tokenizer, with these JSON files beside them."""
    files = in_cache(SHORT_NAMES["minilm"].source, SHORT_NAMES["minilm"].revision)
    Path(name, "onnx").mkdir(parents=True)
    for own in ("onnx/model_quantized.onnx", "config.json", "tokenizer.json", "tokenizer_config.json"):
        Path(name, own).symlink_to(files.path(own))
    if pooling := settings.pop("pooling", None):
        steps = {"": "Transformer", "1_Pooling": "Pooling"}
        settings["modules"] = [{"path": p, "type": f"sentence_transformers.models.{kind}"} for p, kind in steps.items()]
        settings["1_Pooling/config"] = pooling
    for file, content in settings.items():
        write(f"{name}/{file}.json", json.dumps(content))
    return name


def text_vectors(encoder, texts):
    return encoder.encode(texts)[:, : encoder.space.width] / 2048


def cosines(ours, theirs):
    return 1 - paired_cosine_distances(ours, np.asarray(theirs))


@pytest.fixture
def empty_hub(tmp_path):
    """An environment with an empty cache and a local Hub that has no model; and the requests that this gets."""
    needs_the_extra()
    requests = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            requests.append(self.path)
            self.send_error(404)

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        address = f"http://127.0.0.1:{server.server_port}"
        yield ENVIRONMENT | {"HF_ENDPOINT": address, "HF_HUB_CACHE": str(tmp_path), "no_proxy": "127.0.0.1"}, requests
        server.shutdown()


def test_the_vectors_are_those_of_sentence_transformers(minilm):
    full = text_vectors(opened("minilm-full"), TEXTS)
    np.testing.assert_allclose(full[:, :8], THEIR_FIRST_VALUES, atol=4e-4)
    assert cosines(text_vectors(minilm, TEXTS), full).min() > 0.97


def test_a_model_without_an_onnx_file_runs_through_sentence_transformers(minilm):
    library = pytest.importorskip("sentence_transformers", reason="sentence-transformers is not installed")
    name = "sentence-transformers/all-MiniLM-L6-v2"
    model = library.SentenceTransformer(name)
    model.save("saved")
    encoder = open_encoder("saved")
    assert encoder.record.runtime == "sentence-transformers"
    assert cosines(text_vectors(encoder, TEXTS), model.encode(TEXTS)).min() > 0.9999
    assert cosines(encoder.encode(TEXTS), opened("minilm-full").encode(TEXTS)).min() > 0.9999  # the openings too
    with threads(1):
        alone = [encoder.encode([text])[0] for text in TICKETS.splitlines()]
    assert (encoder.encode(TICKETS.splitlines() + TEXTS * 9 + [*map(str, range(40))])[:10] == alone).all()


def test_a_vector_depends_on_neither_the_batch_nor_the_threads(minilm):
    texts = [*TEXTS, "", "\ud800 \0 名", *(f"{n} bags of " + "rice " * n for n in range(40))]
    with threads(3):
        together = minilm.encode(texts)
    assert (together == [minilm.encode([text])[0] for text in texts]).all()
    assert minilm.encode([]).shape == (0, 768)


@pytest.mark.parametrize(
    ("pooling", "pool"),
    [
        ({"pooling_mode_cls_token": True, "pooling_mode_mean_tokens": False}, lambda tokens: tokens[0]),
        ({"pooling_mode_max_tokens": True}, lambda tokens: tokens.max(axis=0)),
        ({"pooling_mode": "lasttoken"}, lambda tokens: tokens[-1]),
    ],
)
def test_a_folders_pooling_limit_and_prompt_are_followed(minilm, pooling, pool):
    import onnxruntime

    prompts = {"prompts": {"query": "query: ", "other": "x"}, "default_prompt_name": "query"}
    model_folder(
        "own", pooling=pooling, sentence_bert_config={"max_seq_length": 7}, config_sentence_transformers=prompts
    )
    numbers = json.loads(Path("own/tokenizer.json").read_text())["model"]["vocab"]
    ids = np.array([[numbers[token] for token in ["[CLS]", "query", ":", "my", "card", "has", "[SEP]"]]])
    inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
    tokens = onnxruntime.InferenceSession("own/onnx/model_quantized.onnx").run(None, inputs)[0][0]
    whole_and_opening = open_encoder("own").encode(TEXTS[:1]).reshape(2, -1)
    assert cosines(whole_and_opening, [pool(tokens), tokens[3:5].mean(axis=0)]).min() > 0.9999


def test_folders_that_cannot_run_are_refused(minilm):
    model_folder("coded", modules=[{"path": "", "type": "payload.Model"}])
    write("coded/payload.py", "open('ran', 'w')")
    write("pickled/pytorch_model.bin", "")
    write(f"{model_folder('broken')}/onnx/model.onnx", "not a model")
    for folder, message in [("coded", "code of its own"), ("pickled", "is no encoder"), ("broken", "cannot load")]:
        with pytest.raises(DataError, match=message):
            open_encoder(folder)
    assert not Path("ran").exists()


def test_the_command_the_pipe_the_model_and_the_api_agree(minilm, tickets):
    share = ["--dense-share", 0.9]
    direct = run("train", *tickets, "--encoder", "minilm", *share, "--save", "model", "-j", 1).stdout
    assert prf(direct)["micro"]["f1"] == 1  # though the test texts share no word with the training texts
    assert run("train", *share, "-j", 3, stdin=run("weight", *tickets, "--encoder", "minilm").stdout).stdout == direct
    assert run("predict", "model", tickets[1]).stdout == direct
    train, test = load_split(*tickets)
    fitted, loaded = (
        TextClassifier(encoder="minilm", dense_share=0.9).fit(train.texts, train.labels),
        TextClassifier.load("model"),
    )
    assert fitted.predict(test.texts).tolist() == [output.split(":")[0] for output in outputs_of(direct)]
    assert (fitted.decision_function(test.texts) == loaded.decision_function(test.texts)).all()


def test_names_serve_as_examples(minilm):
    assert name_texts(["card_arrival", "LostCard", "17", "網路"]) == ["card arrival", "Lost Card", "", "網路"]
    write("train.csv", "text,label\nhello,0\nthanks,0\nhello there,1\nthank you,1\n")
    write("test.csv", "text,label\na recipe for soup,1\nthe striker scored a goal,0\n")
    call = ["train", "train.csv", "test.csv", "--encoder", "minilm", "--views", "dense", "--label-names", "names"]
    for names in ("football\ncooking\n", "cooking\nfootball\n"):  # the texts say nothing, so the names decide
        write("names", names)
        assert [output.split(":")[0] for output in outputs_of(run(*call).stdout)] == ["cooking", "football"]


def test_a_holdout_from_a_vector_file_keeps_the_names_of_its_categories(minilm):
    write("all.csv", TICKETS + "hello there,a_greeting\n")
    holdout = ["--holdout", 0.1, "--holdout-rows", "last", "--views", "dense"]
    piped = run("train", *holdout, stdin=run("weight", "all.csv", "--encoder", "minilm").stdout).stdout
    assert piped == run("train", "all.csv", "--encoder", "minilm", *holdout).stdout


def test_a_saved_second_stage_decides_as_its_run_did(minilm, table):
    direct = run("train", table, "--encoder", "minilm", "--auto", "--inner-folds", 3, "--save", "model").stdout
    assert b"name_cosine" in Path("model").read_bytes()
    header, *rows = table.read_text().splitlines(keepends=True)
    last_ones = run("predict", "model", write("few.tsv", "".join([header, *rows[-5:]]))).stdout
    assert direct.endswith(last_ones) and len(last_ones.splitlines()) == 5


def test_a_model_refuses_another_encoder_and_takes_a_copy_of_its_own(minilm, tickets):
    direct = run("train", *tickets, "--encoder", "minilm", "--save", "model").stdout
    assert all(own.encode() in Path("model").read_bytes() for own in (minilm.record.revision, minilm.record.checksum))
    assert run("predict", "model", tickets[1], "--encoder", model_folder("copy")).stdout == direct
    opened("minilm-full")
    for other in ("minilm-full", model_folder("changed", pooling={"pooling_mode": "cls"})):
        assert "is not the encoder that the model learned with" in refusal(
            "predict", "model", tickets[1], "--encoder", other
        )

    run("train", tickets[0], "--encoder", "copy", "--save", "model")
    write("copy/sentence_bert_config.json", '{"max_seq_length": 9}')
    assert "checksum" in refusal("predict", "model", tickets[1])


def test_a_model_file_starts_no_download(minilm, tickets, empty_hub):
    environment, requests = empty_hub
    run("train", tickets[0], "--encoder", "minilm", "--save", "model")
    assert "give --encoder minilm to download" in run("predict", "model", tickets[1], env=environment, status=1).stderr
    assert not requests


def test_an_unknown_name_and_no_network_get_one_message_each(tickets, empty_hub):
    environment, _ = empty_hub
    for name, changes, message in [
        ("minlm", {}, "there is no encoder 'minlm'"),
        ("./no/such/folder", {}, "there is no encoder './no/such/folder'"),
        ("minilm", {"HF_HUB_OFFLINE": "1"}, "check the network"),
    ]:
        _, line = run("train", *tickets, "--encoder", name, env=environment | changes, status=1).stderr.splitlines()
        assert message in line


def test_a_downloaded_encoder_needs_no_network(minilm, tickets):
    assert run("train", *tickets, "--encoder", "minilm", env=ENVIRONMENT | {"HF_HUB_OFFLINE": "1"}).stdout


@pytest.mark.parametrize(
    ("missing", "encoder", "message"),
    [
        ("huggingface_hub", "minilm", "[encoder]"),
        ("onnxruntime", "onnx", "[encoder]"),
        ("sentence_transformers", "torch", "pip install sentence-transformers"),
    ],
)
def test_a_missing_library_gets_one_message(tickets, missing, encoder, message):
    for file in ("onnx/model.onnx", "onnx/tokenizer.json", "torch/model.safetensors"):
        write(file, "")
    script = f"import sys; sys.modules['{missing}'] = None; from stwtools.cli import main; main()"
    call = [sys.executable, "-c", script, "train", *tickets, "--encoder", encoder]
    done = subprocess.run(call, capture_output=True, text=True)
    assert (
        done.returncode == 1 and message in done.stderr and len(done.stderr.splitlines()) == 2
    )  # after the note on the input


def test_a_sweep_encodes_each_text_once(minilm, tickets, monkeypatch):
    encoded, encode = [], Encoder.encode
    monkeypatch.setattr(Encoder, "encode", lambda self, texts: encoded.extend(texts) or encode(self, texts))
    axes = '[axes]\nngrams = [1, 2]\nshots = [0, 2]\nviews = ["terms", "both"]\n'
    write("grid.toml", f'inputs = ["train.csv", "test.csv"]\nencoder = "minilm"\n{axes}')
    for _ in range(2):  # the second run finds every cell up to date
        assert not run_sweep(read_grid("grid.toml"), "study", run_here)
    assert len(encoded) == len(set(encoded)) == 9 + 3 + 3
    direct = run("train", *tickets, "--encoder", "minilm", "--ngrams", 1, "--shots", 2).stdout
    assert Path("study/cells/ngrams-1+shots-2+views-both.txt").read_text() == direct


def test_signatures_name_the_dense_settings_only_where_they_bear(minilm, tickets):
    plain, dense = (counted(tickets[0], **options).recipe.signature() for options in ({}, {"encoder": "minilm"}))
    added = {"encoder:minilm", "views:both", "dense_share:auto", "opening:auto", "optimize:both"}
    assert set(dense.split("|")) - set(plain.split("|")) == added and "shots" not in plain


def test_five_examples_of_each_banking_intent(minilm, corpora):
    """Scored on other training documents. Terms alone reach about 60% there."""
    train, _ = load_split(corpora / "banking77/train.csv")
    classifier = TextClassifier(encoder="minilm", shots=5).fit(train.texts[::2], train.labels[::2])
    assert classifier.score(train.texts[1::20], train.labels[1::20]) > 0.76
