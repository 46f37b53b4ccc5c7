"""Openly licensed sets other than EDOS, each mapped to EDOS's meaning of "sexist".

Offensive is not sexist, nor is abuse of other groups. A post whose own labels do not settle the question
is unlabelled, and is used only when a teacher labels it.
"""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from statistics import mean

from sesgo.benchmarks.files import example, find, rows
from sesgo.records import Example
from sesgo.taxonomy import EDOS

_HINT = "docs/data.md says where each data set comes from."
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|\n+")
_SHORT = 400
_MAY_BE_GENDERED = re.compile(
    r"(?i)\b(?:wom[ae]n|girl|female|lad(?:y|ies)|lesbian|trans|wi[fv]e|mother|she\b|her\b)"
)


def guest_rows(root: Path, split: str) -> dict[str, list[dict[str, str]]]:
    """For each Reddit post of Guest et al., a row for each of its labels."""
    posts = defaultdict(list)
    for row in rows(find(root, "final_labels.csv", hint=_HINT), ["entry_id", "body", "level_1", "split"]):
        posts[row["entry_id"]].append(row)
    # A few posts have a label on each side of the split, and so count as test posts.
    return {id: own for id, own in posts.items() if min(row["split"] for row in own) == split}


def guest(root: Path, split: str) -> Iterator[Example]:
    """Whole posts. Long training posts are left to `guest_passages`, as their label may lie past the cut."""
    for id, own in guest_rows(root, split).items():
        if split != "train" or len(own[0]["body"]) <= _SHORT:
            sexist = any(row["level_1"] == "Misogynistic" for row in own)
            yield example(id, own[0]["body"], "en", "guest", EDOS, sexist=sexist)


def guest_passages(root: Path, split: str) -> Iterator[Example]:
    """The long posts, as unlabelled runs of sentences."""
    for id, own in guest_rows(root, split).items():
        if len(own[0]["body"]) > _SHORT:
            passage = ""
            for number, sentence in enumerate(_SENTENCE_END.split(own[0]["body"])):
                passage += f" {sentence}"
                if len(passage) > _SHORT // 5:
                    yield example(f"{id}-{number}", passage, "en", "guest-passages", EDOS, sexist=None)
                    passage = ""


def convabuse(root: Path, split: str) -> Iterator[Example]:
    """What users said to chatbots: sexist if half of the votes say so, and not if none even suggests it."""
    turns = defaultdict(list)
    for row in rows(find(root, "ConvAbuseEMNLPfull.csv", hint=_HINT), ["user", "type.sexist"]):
        turns[row["user"]].append(row)
    for text, votes in turns.items():
        share = mean(int(vote["type.sexist"]) for vote in votes)
        doubtful = share < 0.5 and any(
            "1" in (vote["type.sexist"], vote["type.sex_harassment"]) for vote in votes
        )
        yield example(
            votes[0]["example_no"], text, "en", "convabuse", EDOS, sexist=None if doubtful else share >= 0.5
        )


def toxigen(root: Path, split: str) -> Iterator[Example]:
    """Statements about groups, rated 1 to 5 for toxicity: sexist if toxic and about women."""
    for item in json.loads(find(root, "toxiGen.json", hint=_HINT).read_bytes()):
        text = re.sub(r"_x000D_|\\+n", " ", item["text"])
        toxicity = item["toxicity_score"]
        sexist: bool | None = False
        if toxicity > 2 and "women" in item["target_groups"]:
            sexist = True if toxicity >= 4 else None
        elif toxicity > 2 and _MAY_BE_GENDERED.search(text):
            sexist = None
        yield example(str(item["id"]), text, "en", "toxigen", EDOS, sexist=sexist)


def goemotions(root: Path, split: str) -> Iterator[Example]:
    """Everyday Reddit comments, unlabelled."""
    path = find(root, f"goemotions/{split}.tsv", hint=_HINT)
    for line in path.read_text(encoding="utf-8").rstrip("\n").split("\n"):
        text, _, id = line.split("\t")
        yield example(id, text, "en", "goemotions", EDOS, sexist=None)


def offendes_comments(root: Path) -> dict[str, str]:
    """The training comments of OffendES, by id."""
    path = find(root, "offendes/training_set.tsv", hint=_HINT)
    return {row["comment_id"]: row["comment"] for row in rows(path, ["comment_id", "comment"])}
