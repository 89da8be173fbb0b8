"""Code points to words, and words to counted terms.

Strings live in a table: `letters` holds them one after another, each closed by a line feed; string n starts at
`offsets[n]`; `slots` is an open-addressing index of hash << 32 | n + 1; `sizes` is indexed by the constants below.
"""

from stwtools.native.declare import Bytes, Floats, Ints, Longs, helper, kernel

STRINGS, SLOT_MASK, LETTER_ROOM, FROZEN = 0, 1, 2, 3
UNKNOWN, FULL, NOT_LOOKED_UP = -1, -2, -3
SEPARATOR, LETTER, APOSTROPHE, UNSPACED = 0, 1, 2, 3
LINE_FEED, SPACE, LEAD_MARK, GRAM_MARK, WORD_START, WORD_END = map(ord, "\n ^#<>")
SHORTEST_GRAM = 3


@helper
def hash_of(text: Ints, start: int, stop: int) -> int:
    value = 2166136261
    for j in range(start, stop):
        value = ((value ^ text[j]) * 16777619) & 0xFFFFFFFF
    return (value ^ (value >> 15)) & 0x7FFFFFFF


@helper
def intern(text: Ints, start: int, stop: int, slots: Longs, offsets: Longs, letters: Ints, sizes: Longs) -> int:
    """The number of text[start:stop], which is added unless the table is frozen (UNKNOWN) or out of room (FULL)."""
    hashed, length = hash_of(text, start, stop), stop - start
    slot = hashed & sizes[SLOT_MASK]
    while slots[slot] != 0:
        if slots[slot] >> 32 == hashed:
            number = (slots[slot] & 0xFFFFFFFF) - 1
            same = 0
            while same < length and letters[offsets[number] + same] == text[start + same]:
                same += 1
            if same == length and letters[offsets[number] + same] == LINE_FEED:
                return number
        slot = (slot + 1) & sizes[SLOT_MASK]
    if sizes[FROZEN]:
        return UNKNOWN
    number = sizes[STRINGS]
    if 2 * number >= sizes[SLOT_MASK] or offsets[number] + length >= sizes[LETTER_ROOM]:
        return FULL
    offsets[number + 1] = append(text, start, stop, letters, offsets[number]) + 1
    letters[offsets[number + 1] - 1] = LINE_FEED
    slots[slot] = hashed << 32 | (number + 1)
    sizes[STRINGS] = number + 1
    return number


@helper
def append(text: Ints, start: int, stop: int, target: Ints, end: int) -> int:
    while start < stop:
        target[end] = text[start]
        start += 1
        end += 1
    return end


@kernel
def index_strings(slots: Longs, offsets: Longs, letters: Ints, sizes: Longs) -> int:
    for number in range(sizes[STRINGS]):
        hashed = hash_of(letters, offsets[number], offsets[number + 1] - 1)
        slot = hashed & sizes[SLOT_MASK]
        while slots[slot] != 0:
            slot = (slot + 1) & sizes[SLOT_MASK]
        slots[slot] = hashed << 32 | (number + 1)
    return 0


@kernel
def scan_words(
    first: int, slots: Longs, offsets: Longs, letters: Ints, sizes: Longs,
    text: Ints, text_starts: Longs, documents: int, classes: Bytes, words: Ints, word_starts: Longs,
) -> int:  # fmt: skip
    """Lists each document's words by number, and returns how many documents are done when the table fills up.

    Every document ends in a separator. An unspaced script gives each character and each pair of characters.
    """
    for document in range(first, documents):
        filled = word_starts[document]
        start = text_starts[document]
        pair_is_due = False
        while start < text_starts[document + 1]:
            kind = classes[text[start]]
            stop = following = start + 1
            if kind == LETTER:
                while classes[text[stop]] == LETTER or (
                    classes[text[stop]] == APOSTROPHE and classes[text[stop + 1]] == LETTER
                ):
                    stop += 1
                following = stop
            elif kind != UNSPACED:
                start += 1
                continue
            elif pair_is_due:
                stop += 1
                pair_is_due = False
            elif classes[text[stop]] == UNSPACED:
                following = start
                pair_is_due = True
            words[filled] = intern(text, start, stop, slots, offsets, letters, sizes)
            if words[filled] == FULL:
                return document
            filled += 1
            start = following
        word_starts[document + 1] = filled
    return documents


@helper
def tally(term: int, row_start: int, filled: int, places: Ints, columns: Ints, counts: Floats) -> int:
    """Counts a term in the current row. A stale entry of `places` shows by not pointing at its term."""
    if term < 0:
        return filled
    place = places[term]
    if row_start <= place < filled and columns[place] == term:
        counts[place] += 1
        return filled
    places[term], columns[filled], counts[filled] = filled, term, 1
    return filled + 1


@kernel
def count_terms(
    first: int, slots: Longs, offsets: Longs, letters: Ints, sizes: Longs, places: Ints,
    words: Ints, word_starts: Longs, documents: int, spellings: Ints, spelling_offsets: Longs,
    stems: Ints, stem_offsets: Longs, spaced: Bytes, word_terms: Ints,
    ngrams: int, lead: int, longest_gram: int, scratch: Ints, starts: Longs, columns: Ints, counts: Floats,
) -> int:  # fmt: skip
    """Counts words, phrases, their marked twins among the first `lead` words, and character n-grams.

    Returns as `scan_words` does. `word_terms` remembers each word's term, and starts as NOT_LOOKED_UP.
    """
    for document in range(first, documents):
        row_start = filled = starts[document]
        for position in range(word_starts[document], word_starts[document + 1]):
            word = words[position]
            if word_terms[word] < UNKNOWN:
                word_terms[word] = intern(
                    stems, stem_offsets[word], stem_offsets[word + 1] - 1, slots, offsets, letters, sizes
                )
                if word_terms[word] == FULL:
                    return document
            filled = tally(word_terms[word], row_start, filled, places, columns, counts)

            leading = word_starts[document] + lead - position
            if ngrams > 1 or leading > 0:
                scratch[0] = LEAD_MARK
                end = 1
                for extra in range(min(ngrams, word_starts[document + 1] - position)):
                    last = words[position + extra]
                    if extra > 0 and not (spaced[word] and spaced[last]):
                        break
                    end = append(stems, stem_offsets[last], stem_offsets[last + 1], scratch, end)
                    scratch[end - 1] = SPACE
                    # From 0 the term has the lead mark, from 1 it has not; the bare word is already counted.
                    for begin in range(0 if extra < leading else 1, 2 if extra > 0 else 1):
                        term = intern(scratch, begin, end - 1, slots, offsets, letters, sizes)
                        if term == FULL:
                            return document
                        filled = tally(term, row_start, filled, places, columns, counts)

            if longest_gram > 0 and spaced[word]:
                scratch[1] = WORD_START
                end = append(spellings, spelling_offsets[word], spelling_offsets[word + 1], scratch, 2)
                scratch[end - 1] = WORD_END
                for mark in range(end - SHORTEST_GRAM):
                    scratch[mark] = GRAM_MARK
                    for stop in range(mark + 1 + SHORTEST_GRAM, min(mark + 1 + longest_gram, end) + 1):
                        term = intern(scratch, mark, stop, slots, offsets, letters, sizes)
                        if term == FULL:
                            return document
                        filled = tally(term, row_start, filled, places, columns, counts)
        starts[document + 1] = filled
    return documents
