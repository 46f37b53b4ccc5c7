"""Undo the ways in which people disguise words. Each step is a pattern and its replacement."""

import unicodedata
from collections.abc import Callable
from functools import lru_cache

import regex

Step = tuple[regex.Pattern[str], Callable[[regex.Match[str]], str]]

_INVISIBLE = regex.compile(r"[\p{Default_Ignorable_Code_Point}\p{Cf}\p{Cs}\p{Cc}\p{Emoji_Modifier}]")
_ORNAMENT = regex.compile(r"(?<=[\p{Latin}\p{Common}])\p{M}+")
_FANCY_LETTER = regex.compile(
    r"(?:LATIN LETTER SMALL CAPITAL|(?:NEGATIVE \w+|PARENTHESIZED) LATIN \w+ LETTER) ([A-Z])"
)
# The dotted capital I is the one letter whose lower case is longer, which would shift offsets.
_PUNCTUATION = str.maketrans("‘’´“”«»–—İ\u2800", '\'\'\'""""--I ')
_LOOK_ALIKES = dict(
    zip(
        "аеорсухіјѕԁһкмтпгԝԛАВЕКМНОРСТХУІЈЅαεικνορτυωχΑΒΕΖΗΙΚΜΝΟΡΤΥΧɑɡı",
        "aeopcyxijsdhkmtnrwqABEKMHOPCTXYIJSaeikvoptuwxABEZHIKMNOPTYXagi",
        strict=True,
    )
)
_TO_LATIN = str.maketrans(_LOOK_ALIKES)
_LATIN = regex.compile(r"\p{Latin}")
_TO_LETTERS = str.maketrans("013457@$", "oieastas")
_ONE_LETTER_WORDS = frozenset("aeiouyrcnqxkd ")
# Years, model numbers, ordinals and measures.
_NUMBER = regex.compile(
    r".*\d{3}.*|\d\d.*|\D*\d\d|4\D*|\d(?:st|nd|rd|th|[ap]m|k[mg]|[mg]b|min|h|yr|er[oa]?)s?"
)


@lru_cache(maxsize=4096)
def _plain(character: str) -> str:
    """The ordinary form of one character and the marks that follow it."""
    if character[0].isspace():
        return " "
    if fancy := _FANCY_LETTER.fullmatch(unicodedata.name(character[0], "")):
        return fancy[1].lower()
    visible = _INVISIBLE.sub("", character).translate(_PUNCTUATION)
    return _ORNAMENT.sub("", unicodedata.normalize("NFKC", visible)).translate(_PUNCTUATION)


def _latin(match: regex.Match[str]) -> str:
    word = match[0]
    return word.translate(_TO_LATIN) if _LATIN.search(word) else word


def _joined(match: regex.Match[str]) -> str:
    letters = match[0][::2]
    ordinary = set(match[0].lower()) <= _ONE_LETTER_WORDS  # "u r a", "y a"
    return match[0] if ordinary or sum(map(str.isalpha, letters)) * 2 <= len(letters) else letters


def _spelled(match: regex.Match[str]) -> str:
    word = match[0]
    if sum(map(str.isalpha, word)) < 2 or len(word) < 4 or _NUMBER.fullmatch(word.lower()):
        return word
    plain = word.translate(_TO_LETTERS)
    return plain.upper() if word.isupper() else plain


CHARACTERS: tuple[Step, ...] = (
    (regex.compile(r"[^ -~]\p{M}{0,30}|[ -~]\p{M}{1,30}"), lambda match: _plain(match[0])),
    (regex.compile(rf"\b(?=\w*?[{''.join(_LOOK_ALIKES)}])\w+"), _latin),
)
"""Invisible, decorative and look-alike letters. Printable ASCII needs neither step."""

SPELLING: tuple[Step, ...] = (
    (regex.compile(r"(?<![\w'@])[\p{L}\d]([ .*_-])[\p{L}\d](?:\1[\p{L}\d](?![^\W_]|'))+"), _joined),
    (regex.compile(r"(?<![\w@$])(?=\p{L}*+(?:[\d$]|(?<=\w)@))[\p{L}013457@$]++(?!\w)"), _spelled),
    (regex.compile(r"(?i)!(?<=\b[b-df-hj-np-tv-z]{1,2}!)(?=\p{L})"), lambda _: "i"),
    (regex.compile(r"([^\d\s])\1\1+"), lambda match: match[1] * 2),
)
"""Spaced-out words, digits and signs for letters, and stretched letters."""
