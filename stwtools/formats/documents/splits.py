"""The standard divisions of Reuters-21578 into training and test parts."""

from collections import Counter
from collections.abc import Callable
from typing import TYPE_CHECKING

from stwtools.base.errors import DataError, SettingError
from stwtools.config.reading import DEFAULT_SPLIT, Reading
from stwtools.data.documents import TEST, TRAIN, Document
from stwtools.formats.categories import largest_first

if TYPE_CHECKING:
    from stwtools.formats.documents.sgml import Story

_PARTS = {"TRAIN": TRAIN, "TEST": TEST, "TRAINING-SET": TRAIN, "PUBLISHED-TESTSET": TEST}


def _part_of(story: "Story", split: str) -> str | None:
    value = story.attributes.get
    if split == "modhayes":
        return _PARTS.get(value("CGISPLIT", "").upper())
    topics = value("TOPICS", "").upper()
    used = topics != "BYPASS" if split == "modlewis" else topics == "YES"
    return _PARTS.get(value("LEWISSPLIT", "").upper()) if used else None


def _sizes(placed: list[tuple["Story", str]], part: str) -> Counter[str]:
    return Counter(label for story, where in placed if where == part for label in story.labels)


def refuse_split(reading: Reading, source: str) -> None:
    """For an input that is no Reuters markup."""
    if reading.split or reading.keep_unlabelled:
        raise SettingError(
            f"--split and --keep-unlabelled divide Reuters SGML, which {source} is not; give them to 'extract'"
        )


def divide(
    stories: list["Story"],
    source: str,
    split: str | None,
    keep_unlabelled: bool = False,
    text_of: Callable[["Story", tuple[str, ...]], str] = lambda story, _: story.text,
) -> list[Document]:
    """The stories of a split, each with its part and with the split's categories."""
    split = split or DEFAULT_SPLIT
    if repeated := [name for name, count in Counter(story.id for story in stories).items() if count > 1]:
        raise DataError(f"{source}: NEWID {repeated[0]} is on two stories; remove the second copy")
    placed = [(story, part) for story in stories if (part := _part_of(story, split))]
    ten_largest = set(largest_first(_sizes(placed, TRAIN))[:10])
    if split in ("r52", "r8"):
        placed = [(story, part) for story, part in placed if len(story.topics) == 1]
    trained, tested = set(_sizes(placed, TRAIN)), set(_sizes(placed, TEST))
    shared = trained & tested
    chosen = {"modapte115": trained, "modapte10": ten_largest, "modapte90": shared, "r52": shared}
    categories = (chosen | {"r8": shared & ten_largest}).get(split, trained | tested)
    drops = split in ("r52", "r8") or (split == "modapte90" and not keep_unlabelled)

    documents = []
    for story, part in placed:
        labels = tuple(label for label in story.labels if label in categories)
        if labels or not drops:
            documents.append(Document(story.id, text_of(story, labels), labels, part))
    if not documents:
        raise DataError(
            f"{source}: none of its {len(stories)} stories is in the split {split}"
            + (", which needs training and test stories; try --split modapte" if placed else "; try another --split")
        )
    return documents
