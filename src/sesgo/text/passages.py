"""Cut a long post into overlapping passages, so that all of it is read."""

from bisect import bisect_left, bisect_right
from itertools import accumulate

import regex

# Sizes are UTF-8 bytes: no tokenizer makes more tokens than that, so a passage fits 512 positions.
WHOLE = 450
"""A post up to this size is read in one piece."""
PASSAGE = 240
"""Short enough that one sentence is not drowned by its neighbours."""

_WORD = regex.compile(r"\S{1,25}")


def passages(text: str) -> list[tuple[int, int]]:
    """Spans of normalised text that start and end with a word. Each overlaps the next by about half."""
    if len(text.encode()) <= WHOLE:
        return [(0, len(text))]
    words = list(_WORD.finditer(text))
    before = [0, *accumulate(len(word[0].encode()) + 1 for word in words)]
    spans = []
    first = last = 0
    while last < len(words):
        last = bisect_right(before, before[first] + PASSAGE) - 1
        spans.append((words[first].start(), words[last - 1].end()))
        first = bisect_left(before, before[first] + PASSAGE // 2)
    return spans
