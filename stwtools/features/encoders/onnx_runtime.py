"""Runs a model's ONNX file, without PyTorch."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
import tokenizers

from stwtools.features.encoders.conventions import POOLINGS, Conventions
from stwtools.features.encoders.runtime import Encoded

ONLY_FATAL_MESSAGES = 4


def _tokenizer(path: Path, limit: int) -> Callable[[str], Any]:
    """The file's own padding and length limit are those of the model's training, so both are replaced."""
    tokenizer: Any = tokenizers.Tokenizer.from_file(str(path))
    if not hasattr(tokenizer, "compile"):  # before release 1.0; transformers still installs those
        tokenizer.no_padding()
        tokenizer.enable_truncation(limit)
        return tokenizer.encode
    tokenizer.padding, tokenizer.truncation = None, tokenizers.Truncation(limit)
    return tokenizer.compile().encode


class OnnxRuntime:
    """An 8-bit model scales its activations by the largest in the batch, so even padding would change a vector."""

    def __init__(self, model: Path, tokenizer: Path, conventions: Conventions) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # a thread for each text is faster, and its sums do not vary with --jobs
        options.log_severity_level = ONLY_FATAL_MESSAGES
        self.session = onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
        self.inputs = [given.name for given in self.session.get_inputs()]
        self.tokenize = _tokenizer(tokenizer, conventions.token_limit)
        self.conventions, self.pool = conventions, POOLINGS[conventions.pooling or "mean"]

    def encode(self, text: str) -> Encoded:
        """The first output of an exported transformer is its last layer."""
        text = self.conventions.prompt + text
        encoding = self.tokenize(text.lower() if self.conventions.lower_case else text)
        ids = np.array([encoding.ids or [0]], np.int64)
        known = {
            "input_ids": ids,
            "attention_mask": np.ones_like(ids),
            "token_type_ids": np.zeros_like(ids),
            "position_ids": np.arange(ids.size, dtype=np.int64)[None],
        }
        output = self.session.run(None, {name: known[name] for name in self.inputs})[0][0]
        tokens = np.atleast_2d(output).astype(np.float32, copy=False)  # some exports have pooled already
        return Encoded(self.pool(tokens), tokens)

    def running(self) -> AbstractContextManager[object]:
        """The session holds all settings."""
        return nullcontext()
