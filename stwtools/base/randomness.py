"""Random numbers that depend on the seed and their purpose alone."""

import numpy as np


def random_stream(seed: int, *purpose: int | str) -> "np.random.Generator":
    """Independent random numbers for each purpose, whatever the order in which threads ask for them."""
    words = [int.from_bytes(part.encode(), "big") if isinstance(part, str) else part for part in purpose]
    return np.random.default_rng([seed, *words])
