"""Tell English from Spanish, and both from the languages that no model here can judge."""

from collections.abc import Sequence
from functools import cache

import numpy as np
import regex
from py3langid.langid import MODEL_FILE, LanguageIdentifier

LANGUAGES = ("en", "es")

_LATIN = regex.compile(r"\p{Latin}")
_OTHER_SCRIPT = regex.compile(r"[^\P{L}\p{Latin}\p{Common}]")
# The identifier's first choice is wrong for about 3% of real posts, mostly short ones and slang,
# so a post in the Latin script is foreign only on strong evidence.
_ENOUGH_LETTERS = 30
_SURELY_FOREIGN = 0.5
_SURELY_NOT_OURS = 0.05


@cache
def identifier() -> LanguageIdentifier:
    """The language identifier, loaded on first use."""
    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)


def identify(text: str, languages: Sequence[str] = LANGUAGES) -> str:
    """One of `languages`, or the ISO 639 code of another language when the text is clearly in it."""
    best, confidence = identifier().classify(text)
    other_script = [] if text.isascii() else _OTHER_SCRIPT.findall(text)
    # One repeated foreign letter is a drawn face rather than a word.
    if len(set(other_script)) > 1 and len(other_script) > len(_LATIN.findall(text)):
        return "und" if best in LANGUAGES else best
    if best in languages:
        return best
    chances = dict(identifier().rank(text))
    ours = [chances[language] for language in languages]
    foreign = confidence >= _SURELY_FOREIGN and sum(ours) < _SURELY_NOT_OURS
    if foreign and sum(map(str.isalpha, text)) >= _ENOUGH_LETTERS:
        return best
    return languages[int(np.argmax(ours))]
