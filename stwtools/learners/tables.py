"""Tables of named features, from which the second stage and the meta-classifier learn."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from stwtools.base.arrays import Flags, Floats, Indices
from stwtools.data.state import DamagedState


@dataclass(frozen=True, eq=False)
class FeatureTable:
    """A row for each example, and a named column for each feature."""

    names: list[str]
    values: Floats

    @staticmethod
    def of(features: Mapping[str, np.ndarray], rows: int) -> "FeatureTable":
        """From an array for each name. One with several columns gives the features NAME_1, NAME_2 and so on."""
        names = []
        for name, feature in features.items():
            names += [name] if feature.ndim == 1 else [f"{name}_{place + 1}" for place in range(feature.shape[1])]
        columns = [np.empty((rows, 0)), *(feature.reshape(rows, -1) for feature in features.values() if feature.size)]
        return FeatureTable(names, np.concatenate(columns, axis=1, dtype=np.float32).reshape(rows, len(names)))

    @staticmethod
    def stack(parts: Sequence["FeatureTable"]) -> "FeatureTable":
        """The rows of one table after those of another."""
        return FeatureTable(parts[0].names, np.concatenate([part.values for part in parts]))

    def __len__(self) -> int:
        return len(self.values)

    def subset(self, rows: Indices | Flags) -> "FeatureTable":
        """These rows."""
        return FeatureTable(self.names, self.values[rows])

    def beside(self, other: "FeatureTable") -> "FeatureTable":
        """With another table's features for the same rows."""
        return FeatureTable(self.names + other.names, np.hstack([self.values, other.values]))

    def columns(self, names: list[str]) -> Floats:
        """The features that a model has learned from, in its order. Newer ones are no concern of an older model."""
        if names == self.names:
            return self.values
        if unknown := set(names) - set(self.names):
            raise DamagedState(f"it has learned from the unknown feature {min(unknown)}")
        return self.values[:, [self.names.index(name) for name in names]]
