"""How a model wants to be run, as its sentence-transformers files say: the pooling, the length limit and the prompt."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import PurePosixPath

import numpy as np

from stwtools.base.arrays import Floats
from stwtools.base.errors import DataError
from stwtools.features.encoders.sources import ModelFiles

SETTINGS_FILES = ("config.json", "modules.json", "sentence_bert_config.json", "config_sentence_transformers.json")
USUAL_TOKEN_LIMIT = 512

# From tokens x width to one vector. Only its direction matters, so the sums need no divisor.
POOLINGS: dict[str, Callable[[Floats], Floats]] = {
    "cls": lambda tokens: tokens[0],
    "max": lambda tokens: tokens.max(axis=0),
    "mean": lambda tokens: tokens.mean(axis=0),
    "mean_sqrt_len_tokens": lambda tokens: tokens.sum(axis=0),
    "weightedmean": lambda tokens: (tokens * np.arange(1, len(tokens) + 1, dtype=np.float32)[:, None]).sum(axis=0),
    "lasttoken": lambda tokens: tokens[-1],
}


@dataclass(frozen=True)
class Conventions:
    """A model without these files gets the mean of its tokens, as in sentence-transformers."""

    pooling: str | None  # none where the model does more than one of `POOLINGS`
    token_limit: int
    prompt: str
    lower_case: bool


def module_folders(files: ModelFiles) -> dict[str, str]:
    """The folder of each kind of step in the model. A model that brings its own code is refused."""
    modules = files.settings("modules.json")
    has_own_step = any(not module["type"].startswith("sentence_transformers.") for module in modules)
    if has_own_step:
        raise DataError(f"the encoder {files.name} needs code of its own, which is never run; use --embeddings")
    return {module["path"]: module["type"].rpartition(".")[2] for module in modules}


def _pooling(files: ModelFiles) -> str | None:
    steps = module_folders(files)
    if not set(steps.values()) <= {"Transformer", "Pooling", "Normalize"}:
        return None
    folder = next((folder for folder, kind in steps.items() if kind == "Pooling"), None)
    settings = {} if folder is None else files.settings(str(PurePosixPath(folder, "config.json")))
    # Older models have a flag for each mode, such as pooling_mode_cls_token.
    flags = [name.removeprefix("pooling_mode_") for name, on in settings.items() if "pooling_mode_" in name and on]
    modes = settings.get("pooling_mode") or [flag if flag in POOLINGS else flag.partition("_")[0] for flag in flags]
    modes = [modes] if isinstance(modes, str) else modes or ["mean"]
    leaves_prompt_out = not settings.get("include_prompt", True) and bool(_prompt(files))
    return modes[0] if len(modes) == 1 and modes[0] in POOLINGS and not leaves_prompt_out else None


def _prompt(files: ModelFiles) -> str:
    settings = files.settings("config_sentence_transformers.json")
    return str((settings.get("prompts") or {}).get(settings.get("default_prompt_name")) or "")


def _token_limit(files: ModelFiles) -> int:
    if stated := files.settings("sentence_bert_config.json").get("max_seq_length"):
        return int(stated)
    positions = files.settings("config.json").get("max_position_embeddings") or USUAL_TOKEN_LIMIT
    return int(min(positions, files.settings("tokenizer_config.json").get("model_max_length") or positions))


def conventions_of(files: ModelFiles, token_limit: int = 0) -> Conventions:
    """`token_limit` overrides the one in the files."""
    lower_case = bool(files.settings("sentence_bert_config.json").get("do_lower_case"))
    return Conventions(_pooling(files), token_limit or _token_limit(files), _prompt(files), lower_case)
