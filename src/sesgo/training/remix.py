"""Unlabelled posts made of pieces of others, which show a student more of how its teacher judges."""

from collections import defaultdict
from collections.abc import Sequence
from random import Random

from sesgo.records import Example

_SHORTEST = 4
_SWAPPED = 0.2


def remixed(examples: Sequence[Example], per_post: float, random: Random) -> list[Example]:
    """Up to `per_post` new posts for each one. A repeat, or a copy of a given post, is dropped."""
    if not per_post:
        return []
    new, seen = [], {example.text for example in examples}
    for language in sorted({example.language for example in examples}):
        own = [e for e in examples if e.language == language and len(e.text.split()) >= _SHORTEST]
        mixer = _Mixer([example.text.split() for example in own], random)
        for number, example in enumerate(random.choices(own, k=round(per_post * len(own)))):
            change = random.choice([mixer.cut, mixer.splice, mixer.swap])
            if (text := " ".join(change(example.text.split()))) not in seen:
                seen.add(text)
                new.append(Example(f"{example.id}~{number}", text, language, example.source))
    return new


class _Mixer:
    def __init__(self, posts: Sequence[list[str]], random: Random) -> None:
        self._random = random
        self._places: dict[str, list[tuple[list[str], int]]] = defaultdict(list)
        self._between: dict[tuple[str, str], list[str]] = defaultdict(list)
        for words in posts:
            for at, word in enumerate(words):
                self._places[word.lower()].append((words, at))
                self._between[_neighbours(words, at)].append(word)

    def cut(self, words: list[str]) -> list[str]:
        """A stretch of the post."""
        length = self._random.randint(max(_SHORTEST, len(words) // 3), len(words))
        start = self._random.randint(0, len(words) - length)
        return words[start : start + length]

    def splice(self, words: list[str]) -> list[str]:
        """The start of the post, carried on from a word that they share by another post."""
        at = self._random.randrange(1, len(words) - 1)
        other, place = self._random.choice(self._places[words[at].lower()])
        return words[:at] + other[place:]

    def swap(self, words: list[str]) -> list[str]:
        """Some words give way to ones that other posts have between the same neighbours."""
        choices = (
            [
                other
                for other in self._random.choices(self._between[_neighbours(words, at)], k=4)
                if other != word
            ]
            for at, word in enumerate(words)
        )
        open_ = {at: others[0] for at, others in enumerate(choices) if others}
        chosen = self._random.sample(sorted(open_), min(len(open_), 1 + int(_SWAPPED * len(words))))
        return [open_[at] if at in chosen else word for at, word in enumerate(words)]


def _neighbours(words: list[str], at: int) -> tuple[str, str]:
    return "".join(words[at - 1 : at]).lower(), "".join(words[at + 1 : at + 2]).lower()
