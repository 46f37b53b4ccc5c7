"""Networks over the frozen vectors of a meme's caption, picture and annotator."""

import json
import shutil
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path

import numpy as np

from sesgo.bundle import Part, SavedMember
from sesgo.recipes.members import Member, Meme
from sesgo.records import Example, Panel
from sesgo.runtime.panels import TRAITS, describe
from sesgo.runtime.parts import Batch, open_part
from sesgo.runtime.posts import example_post
from sesgo.taxonomy import Taxonomy
from sesgo.text import Normalizer
from sesgo.training.export import export_heads
from sesgo.training.frozen import image_part, text_part
from sesgo.training.heads import Factorization, Heads
from sesgo.training.memo import digest, remembered
from sesgo.training.scoring import each_example

_SEATS = 6


def parts_of(member: Member, meme: Meme, examples: Sequence[Example], work: Path) -> tuple[Part, ...]:
    """The member's sources of vectors, with their files in `work`."""
    parts = []
    if "text" in meme.inputs:
        parts.append(text_part(member.encoder, work))
    if member.sees_pictures:
        parts.append(image_part(member.image_encoder, work))
    if meme.annotator == "sentence":
        parts.append(text_part(member.encoder, work).model_copy(update={"kind": "sentence"}))
    elif meme.annotator == "traits":
        known = json.dumps(traits_of(examples))
        parts.append(Part(kind="traits", file=f"traits-{digest(known)}.json"))
        (work / parts[-1].file).write_text(known, encoding="utf-8")
    return tuple(parts)


def vectors_of(
    parts: Sequence[Part], examples: Sequence[Example], normalizer: Normalizer, work: Path
) -> np.ndarray:
    """A row for each example, from the same code that will run the model. An encoder sees each input once."""
    return np.hstack([_vectors(part, examples, normalizer, work) for part in parts]).astype(np.float32)


def _vectors(part: Part, examples: Sequence[Example], normalizer: Normalizer, work: Path) -> np.ndarray:
    source = cache(lambda: open_part(work, part))

    def compute(chunk: Sequence[Example]) -> list[np.ndarray]:
        posts = [example_post(example, with_picture=part.kind == "image") for example in chunk]
        texts = [normalizer(example.text) for example in chunk]
        return list(
            source()(Batch(texts, [e.language for e in chunk], posts, [post.panel for post in posts]))
        )

    def key(example: Example) -> str:
        if part.kind == "image" and example.image and example.image.exists():
            return digest(example.image.resolve(), example.image.stat().st_mtime_ns)
        return digest(
            describe(example.votes[0].annotator) if part.kind == "sentence" else normalizer(example.text)
        )

    def work_out(new: list[Example]) -> Iterator[dict[str, list[float]]]:
        source()
        return (
            {"vector": own.astype(float).round(5).tolist()} for own in each_example(compute, new, "Vectors")
        )

    if part.kind == "traits":
        return np.array(compute(examples))
    rows = remembered((work / part.file).with_suffix(".jsonl"), list(map(key, examples)), examples, work_out)
    return np.array([row["vector"] for row in rows], np.float32)


def build_heads(width: int, member: Member, taxonomy: Taxonomy) -> Heads | Factorization:
    factors = member.meme and member.meme.factors
    return Factorization(width, factors, member, taxonomy) if factors else Heads(width, member, taxonomy)


def export_meme(
    heads: Heads | Factorization,
    width: int,
    parts: tuple[Part, ...],
    name: str,
    member: Member,
    work: Path,
    folder: Path,
) -> SavedMember:
    for file in {file for part in parts for file in (part.file, part.tokenizer) if file}:
        if not (folder / file).exists():
            shutil.copyfile(work / file, folder / file)
    head = export_heads(heads, width, name, folder)
    return SavedMember(
        name=name, parts=parts, head=head, languages=dict(member.languages.items()), view=member.view
    )


def traits_of(examples: Sequence[Example]) -> list[tuple[str, str]]:
    return sorted(
        {pair for e in examples for vote in e.votes for pair in vote.annotator.items() if pair[0] in TRAITS}
    )


def usual_panel(examples: Sequence[Example]) -> Panel:
    """The three commonest profiles of each gender among the annotators."""
    counts = Counter(
        tuple((trait, vote.annotator[trait]) for trait in TRAITS if trait in vote.annotator)
        for example in examples
        for vote in example.votes
    )
    by_gender: dict[str | None, list[dict[str, str]]] = {}
    for profile, _ in counts.most_common():
        by_gender.setdefault(dict(profile).get("gender"), []).append(dict(profile))
    return tuple(profile for own in by_gender.values() for profile in own[: _SEATS // len(by_gender)])
