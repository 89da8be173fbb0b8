"""The arguments that are made of several arrays, as the kernels see them."""

from dataclasses import dataclass

from stwtools.base.arrays import Floats, Ints, Longs
from stwtools.native.declare import AtLeast, Record, Sizes


@dataclass(frozen=True, eq=False)
class Rows(Record):
    """Compressed sparse rows: row i has the entries from `starts[i]` up to `starts[i + 1]`."""

    starts: Longs
    columns: Ints
    values: Floats
    width: int

    @property
    def row_count(self) -> int:
        """The number of rows."""
        return len(self.starts) - 1

    def array_sizes(self) -> Sizes:
        """A column and a value for each entry."""
        return {"columns": AtLeast(self.starts[-1]), "values": self.columns.size}


def output_sizes(row_count: int, entries: int) -> Sizes:
    """The sizes of the rows `out`, which a kernel fills with up to this many entries."""
    return {"out.starts": row_count + 1, "out.columns": AtLeast(entries)}


@dataclass(frozen=True, eq=False)
class PackedStrings(Record):
    """Code points of strings, one after another. String n starts at `offsets[n]`, and a line feed closes it."""

    letters: Ints
    offsets: Longs

    def array_sizes(self) -> Sizes:
        """The letters of every string."""
        return {"letters": AtLeast(self.offsets[-1])}


class HashTable(Record):
    """Packed strings with spare capacity, and an index of them by open addressing."""

    letters: Ints
    offsets: Longs
    slots: Longs  # hash << 32 | n + 1 for string n, or 0; a power of two of them
    string_count: Longs  # one element, so that a kernel can change it
    frozen: bool

    @property
    def slot_mask(self) -> int:
        """The bits of a hash that choose its slot."""
        return len(self.slots) - 1

    @property
    def letter_capacity(self) -> int:
        """How many letters fit, with the line feeds."""
        return len(self.letters)

    def array_sizes(self) -> Sizes:
        """Places for the strings that are there, and for those that may come until half of the slots are taken."""
        count = self.string_count[0]
        most_strings = count if self.frozen else len(self.slots) // 2
        return {
            "string_count": 1,
            "slots": AtLeast(max(2 * count, 1)),
            "offsets": AtLeast(most_strings + 1),
            "letters": AtLeast(self.offsets[count]),
        }
