"""What a scorer says of a set of documents."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from stwtools.base.arrays import Flags, Floats, Indices, Longs
from stwtools.data.results import Names, Results
from stwtools.native.sparse import Sparse


@dataclass(frozen=True)
class Scale:
    """What a scorer's numbers mean."""

    boundary: float = 0.0  # the score at which the scorer itself is undecided
    margin: float | None = None  # how much of it makes an SVM's margin; None where only tuning can tell
    lowest: float = -np.inf  # the score of a category that is not listed


SVM_MARGINS = Scale(margin=1.0)
VOTE_SHARES = Scale(boundary=0.5)
UNCALIBRATED = Scale()
LOG_ODDS = Scale(margin=4.0, lowest=-20.0)


@dataclass(frozen=True, eq=False)
class Scores:
    """For each document, the scores of all categories or of a shortlist."""

    values: Floats  # documents x categories, or documents x the shortlist's length
    scale: Scale
    category_count: int
    shortlist: Longs | None = None  # the category of each value, rising in each row

    @staticmethod
    def of_all(values: Floats, scale: Scale) -> "Scores":
        """From a column for each category."""
        return Scores(values, scale, values.shape[1])

    @staticmethod
    def of_shortlist(values: np.ndarray, shortlist: Longs, scale: Scale, category_count: int) -> "Scores":
        """From each document's few best categories, in any order."""
        order = np.argsort(shortlist, axis=1)
        listed = np.maximum(np.take_along_axis(values, order, axis=1), scale.lowest).astype(np.float32)
        return Scores(listed, scale, category_count, np.take_along_axis(shortlist, order, axis=1))

    @staticmethod
    def stack(parts: Sequence["Scores"]) -> "Scores":
        """The documents of one part after those of another."""
        shortlists = [part.shortlist for part in parts if part.shortlist is not None]
        if len(shortlists) == len(parts) and len({shortlist.shape[1] for shortlist in shortlists}) == 1:
            values = np.concatenate([part.values for part in parts])
            return replace(parts[0], values=values, shortlist=np.concatenate(shortlists))
        return Scores.of_all(np.concatenate([part.dense() for part in parts]), parts[0].scale)

    def __len__(self) -> int:
        return len(self.values)

    def subset(self, rows: Indices) -> "Scores":
        """These documents, in this order."""
        shortlist = None if self.shortlist is None else self.shortlist[rows]
        return replace(self, values=self.values[rows], shortlist=shortlist)

    def dense(self) -> Floats:
        """Documents x categories."""
        if self.shortlist is None:
            return self.values
        table = np.full((len(self), self.category_count), self.scale.lowest, np.float32)
        np.put_along_axis(table, self.shortlist, self.values, axis=1)
        return table

    def centred(self) -> Floats:
        """Documents x categories, less the scale's boundary."""
        return self.dense() - np.float32(self.scale.boundary)

    def spread(self, by_category: np.ndarray) -> np.ndarray:
        """One number for each category, laid out to go with `values`."""
        return by_category if self.shortlist is None else by_category[self.shortlist]

    def where(self, chosen: Flags) -> Sparse:
        """Documents x categories, with the chosen ones of `values`."""
        rows, places = np.nonzero(chosen)
        categories = places if self.shortlist is None else self.shortlist[rows, places]
        return Sparse.of_entries(rows, categories, self.values[rows, places], (len(self), self.category_count))


def results_of(decisions: Sparse, categories: list[str], ids: list[str], answers: list[Names]) -> Results:
    """From the scores of the assigned categories. Each document's come best first, and ties by name."""
    ranked = decisions.sorted_by(-decisions.values)
    outputs = ranked.split_by_row(tuple(categories[column] for column in ranked.columns.tolist()))
    return Results(ids, outputs, answers, ranked.split_by_row(ranked.values.tolist()))
