"""Changes to training posts that keep their labels, made afresh in each epoch."""

import unicodedata
from collections.abc import Callable, Sequence
from random import Random
from string import ascii_lowercase

from sesgo.recipes.members import Augment
from sesgo.taxonomy import SEXIST
from sesgo.training.targets import Lessons

_DIGITS = {"a": "4@", "e": "3", "i": "1!", "o": "0", "s": "5$", "l": "1", "t": "7"}
_CONTEXT_CHARACTERS = 260


def augmented(lessons: Lessons, steps: Sequence[Augment], random: Random) -> list[str]:
    """One epoch's texts, before normalising."""
    texts = [example.text for example in lessons.examples]
    for step in steps:
        if step.kind in _STEPS:
            texts = _STEPS[step.kind](texts, lessons, step.share, random)
    return texts


def misspell(text: str, random: Random) -> str:
    """Typos, missing accents, odd spacing or digits for letters, in one word or a few."""
    if random.random() < 0.4:
        text = "".join(c for c in unicodedata.normalize("NFD", text) if c != "\N{COMBINING ACUTE ACCENT}")
    words = text.split(" ")
    long = [index for index, word in enumerate(words) if len(word) > 3 and word.strip(".,!?").isalpha()]
    gaps = [" "] * len(words)
    for index in random.sample(long, min(len(long), 1 + len(long) // 8)):
        word = words[index]
        at = random.randrange(1, len(word) - 1)
        match random.randrange(8):
            case 0:
                word = word[:at] + word[at + 1] + word[at] + word[at + 2 :]
            case 1:
                word = word[:at] + word[at + 1 :]
            case 2:
                word = (
                    word[:at]
                    + random.choice([word[at], "*", random.choice(ascii_lowercase)])
                    + word[at + 1 :]
                )
            case 3:
                word = word[:at] + random.choice([word[at], " "]) + word[at:]
            case 4:
                word = " ".join(word)
            case 5:
                word = "".join(random.choice(_DIGITS.get(c, c)) if random.random() < 0.5 else c for c in word)
            case 6 if index:
                gaps[index - 1] = ""
            case _:
                gaps[index] = ""
        words[index] = word
    return "".join(word + gap for word, gap in zip(words, gaps, strict=True)).strip()


def _noise(texts: list[str], lessons: Lessons, share: float, random: Random) -> list[str]:
    return [misspell(text, random) if random.random() < share else text for text in texts]


def _context(texts: list[str], lessons: Lessons, share: float, random: Random) -> list[str]:
    """Put harmless posts around a post, as in a passage of a long text."""
    harmless: dict[str, list[str]] = {}
    for example, (no, _) in zip(lessons.examples, lessons.targets.get(SEXIST.name, ()), strict=False):
        # Our own harmless examples are often rebuttals, which would change the meaning of their neighbour.
        if (
            no > 0.97
            and not example.source.startswith("written")
            and len(example.text) < _CONTEXT_CHARACTERS / 2
        ):
            harmless.setdefault(example.language, []).append(example.text)
    padded = []
    for text, example in zip(texts, lessons.examples, strict=True):
        if random.random() < share and example.language in harmless:
            for other in random.choices(harmless[example.language], k=3):
                if len(text) + len(other) < _CONTEXT_CHARACTERS:
                    first, second = random.sample([text, other], 2)
                    text = f"{first}{'.' * first[-1].isalnum()} {second}"
        padded.append(text)
    return padded


_STEPS: dict[str, Callable[[list[str], Lessons, float, Random], list[str]]] = {
    "noise": _noise,
    "context": _context,
}
