"""The encoders that have a short name."""

from dataclasses import dataclass


@dataclass(frozen=True)
class EncoderChoice:
    """A model on the Hugging Face Hub or in a folder, and what its own files leave open."""

    source: str
    revision: str = ""  # none takes the latest
    onnx_file: str = ""
    token_limit: int = 0


# The ONNX copy of MiniLM lacks the file in which the original states its limit of 256 tokens.
_MINILM = ("Xenova/all-MiniLM-L6-v2", "751bff37182d3f1213fa05d7196b954e230abad9")
SHORT_NAMES = {
    "minilm": EncoderChoice(*_MINILM, "onnx/model_quantized.onnx", 256),
    "minilm-full": EncoderChoice(*_MINILM, "onnx/model.onnx", 256),
    "mpnet": EncoderChoice("sentence-transformers/all-mpnet-base-v2", "e8c3b32edf5434bc2275fc9bab85f82640a19130"),
    "multilingual": EncoderChoice(
        "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2", "e8f8c211226b894fcb81acc59f3b34ba3efd5f42"
    ),
}
