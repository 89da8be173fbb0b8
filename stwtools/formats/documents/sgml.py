"""Reuters-21578 markup: the .sgm files, and the .htm files with one story each that the Perl tools use."""

import re
from collections.abc import Iterator
from html import escape
from typing import Any, NamedTuple

from lxml import etree

from stwtools.base.errors import DataError, listed
from stwtools.base.files import InputFile, decoded, display_name
from stwtools.base.guard import PathLike
from stwtools.base.parallel import parallel_map
from stwtools.config.reading import Reading
from stwtools.data.documents import clean_labels
from stwtools.formats.documents.trees import Tree, Workbook, open_input

SGML_ENDINGS, HTML_ENDINGS = (".sgm", ".sgml"), (".htm", ".html")
STRETCH = 100_000  # characters
# Story 17980 has the collection's one non-ASCII byte, in a burst of control codes.
_STRAY_BYTE = re.compile(rb"\xfc(?=&#5;|\x05)")
_CONTROL_REFERENCE = re.compile(r"&#0*(?:[0-8]|1[124-9]|2[0-9]|3[01]|127);")
_CONTROL_BYTES = bytes([*range(9), 11, 12, *range(14, 32), 127])
_CONTROLS_TO_SPACES = bytes.maketrans(_CONTROL_BYTES, b" " * len(_CONTROL_BYTES))
_DECLARATION = re.compile(r"<(?:!DOCTYPE|!doctype|\?xml)[^>\n]*>")
# Matched on the reversed end of a body, which is three times as fast as a search: "REUTER", "\n reuters...^M".
_SIGN_OFF = re.compile(r"(?:M\^)?(?:\.\.\.)?(?:(?i:s?retuer)\s*\n|(?:RETUER|retueR)(?:\s|$))")


class Story(NamedTuple):
    """One <REUTERS> element."""

    id: str
    attributes: dict[str, str]
    topics: list[str]  # as written, so with any repeats
    labels: tuple[str, ...]
    title: str
    signed_body: str

    @property
    def body(self) -> str:
        """Without the closing "Reuter"."""
        sign_off = _SIGN_OFF.match(self.signed_body[:-41:-1])
        return self.signed_body[: -sign_off.end()].rstrip() if sign_off else self.signed_body

    @property
    def text(self) -> str:
        """The title, then the body."""
        return "\n".join(filter(None, [self.title, self.body]))

    def markup(self, labels: tuple[str, ...]) -> str:
        """The story as a file of its own, with these topics."""
        attributes = "".join(f' {name}="{escape(value)}"' for name, value in self.attributes.items())
        topics = "".join(f"<D>{escape(label, False)}</D>" for label in labels)
        # The sign-off is put back so that reading the story again removes no word of the body.
        body = f"<BODY>{escape(self.body, False)}\n Reuter\n</BODY>" if self.body else ""
        title = f"<TITLE>{escape(self.title, False)}</TITLE>"
        return f"<REUTERS{attributes}>\n<TOPICS>{topics}</TOPICS>\n<TEXT>\n{title}\n{body}</TEXT>\n</REUTERS>\n"


def decoded_story(data: bytes, name: str, encoding: str | None) -> str:
    """As `decoded`, without the stray byte that every copy of the collection has."""
    if encoding is None and b"\xfc" in data:
        data = _STRAY_BYTE.sub(b" ", data)
    return decoded(data, name, encoding)


def _parse(text: str, name: str) -> etree._Element:
    """Strictly: the recovering parsers lose text without a word."""
    cleaned = _CONTROL_REFERENCE.sub(" ", _DECLARATION.sub("", text)).encode().translate(_CONTROLS_TO_SPACES)
    parser = etree.XMLParser(resolve_entities=False, no_network=True, huge_tree=True, remove_comments=True)
    try:
        return etree.fromstring(b"<file>" + cleaned + b"</file>", parser)
    except etree.XMLSyntaxError as error:
        cut = text.count("<REUTERS") > text.count("</REUTERS>")
        cause = "the file is cut off inside a story" if cut else f"the markup is broken ({error.msg})"
        raise DataError(f"{name}, line {error.lineno}: {cause}; mend it or get it again") from None


def _text_of(element: etree._Element | None) -> str:
    if element is None:
        return ""
    return ("".join(map(str, element.itertext())) if len(element) else element.text or "").strip()


Parts = dict[str, etree._Element]  # a story's elements by tag


def _parts_by_story(root: etree._Element) -> list[Parts]:
    """First what stands before any <REUTERS> tag. One walk over the file is twice as fast as one per story."""
    found: list[Parts] = [{}]
    for element in root.iter("REUTERS", "TOPICS", "TEXT", "TITLE", "BODY", "title", "body"):
        if (tag := element.tag) == "REUTERS":
            found.append({})
        found[-1][tag] = element
    return found


def _story(parts: Parts, fallback_id: str) -> Story:
    title, body = parts.get("TITLE", parts.get("title")), parts.get("BODY", parts.get("body"))
    if title is None and body is None:
        body = parts.get("TEXT")
    tag: Any = parts.get("REUTERS", {})
    attributes = dict(zip(map(str.upper, tag.keys()), map(str.strip, tag.values()), strict=True))
    topics = [_text_of(topic) for topic in parts.get("TOPICS", ())]
    name = fallback_id or attributes.get("NEWID", "")
    return Story(name, attributes, topics, clean_labels(*topics), _text_of(title), _text_of(body))


def _stretches(text: str) -> Iterator[str]:
    """Of whole stories. Small trees reuse their memory, which makes reading a quarter faster."""
    start = 0
    while end := text.find("\n<REUTERS ", start + STRETCH) + 1:
        yield text[start:end]
        start = end
    yield text[start:]


def _stories(text: str, name: str) -> Iterator[Story]:
    for parts in _parts_by_story(_parse(text, name))[1:] if "<REUTERS" in text else ():
        if not (story := _story(parts, "")).id:
            raise DataError(f"{name}, line {parts['REUTERS'].sourceline}: this <REUTERS> tag has no NEWID; give it one")
        yield story


def stories_in(text: str, name: str) -> list[Story]:
    """Of one file's text, which must have at least one."""
    try:
        stories = [story for stretch in _stretches(text) for story in _stories(stretch, name)]
    except DataError:  # an element may enclose all the stories, and a true fault needs the file's line number
        stories = list(_stories(text, name))
    if not stories:
        cause = "holds no <REUTERS> story; give Reuters-21578's folder, archive or .sgm files"
        raise DataError(f"{name} {cause if text.strip() else 'is empty'}")
    return stories


def has_ending(tree: Tree, endings: tuple[str, ...]) -> list[str]:
    """The files that have one of these endings."""
    return [name for name in tree if name.lower().endswith(endings)]


def stories_of_file(file: InputFile, encoding: str | None) -> list[Story]:
    """Of one .sgm file."""
    return stories_in(decoded_story(file.undecoded_text(), file.name, encoding), file.name)


def stories_of_tree(tree: Tree, source: str, encoding: str | None) -> list[Story]:
    """Of all the .sgm files, read side by side."""

    def read(name: str) -> list[Story]:
        return stories_of_file(tree[name](), encoding)

    names = has_ending(tree, SGML_ENDINGS)
    if not names:
        raise DataError(f"{source} holds no .sgm file (it has {listed(tree, 3)}); see 'stwtools extract --help'")
    return [story for stories in parallel_map(read, names) for story in stories]


def read_stories(path: PathLike, encoding: str | None) -> list[Story]:
    """Of a folder, an archive or one file."""
    name, opened = display_name(path), open_input(path, Reading())
    if isinstance(opened, Workbook):
        raise DataError(f"{name} is a spreadsheet, and no Reuters markup; give it to 'weight' or 'train' as it is")
    return (
        stories_of_tree(opened, name.rstrip("/"), encoding)
        if isinstance(opened, dict)
        else stories_of_file(opened, encoding)
    )


def pages_of_tree(tree: Tree, source: str, encoding: str | None) -> Iterator[Story]:
    """The story of each .htm file, under the file's name."""
    names = has_ending(tree, HTML_ENDINGS)
    if not names or any("/" in name for name in names):
        raise DataError(f"{source} is not a folder of .htm files; give one that 'extract --htm' made, like train-html")
    for name in names:
        path = f"{source}/{name}"
        root = _parse(decoded_story(tree[name]().document(), path, encoding), path)
        loose, *found = _parts_by_story(root)
        if len(found) > 1 or not len(root):
            raise DataError(f"{path} holds {len(found)} stories, where one is expected")
        yield _story(found[0] if found else loose, name.rpartition(".")[0])
