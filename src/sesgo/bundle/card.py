"""The card that goes with every saved model."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from sesgo.bundle.manifest import Manifest


def write_card(path: Path, manifest: Manifest) -> None:
    recipe = manifest.recipe
    tasks = manifest.taxonomy.tasks
    members = recipe.get("members", {})
    sections = [
        f"# {manifest.name}",
        recipe.get("description", ""),
        recipe.get("source", ""),
        '## What "sexist" means here',
        manifest.taxonomy.meaning,
        f"A post is flagged when its score is {manifest.decision.threshold:.4g} or more.",
        _list(f"`{task.name}`: {', '.join(task.labels)}" for task in tasks[1:]),
        "## Training",
        _list(f"`{name}` starts from {' and '.join(_encoders(own))}." for name, own in members.items()),
        _list(recipe.get("departures", ())),
        _table(
            ["Data", "Posts", "Credit", "Terms"],
            (
                [use.name, f"{use.posts:,}" if use.posts else "", use.credit, use.terms]
                for use in manifest.data
            ),
        ),
        "`manifest.json` holds the whole recipe.",
        "## Development scores",
        "Macro-F1 of the exported model. Its threshold and calibration were chosen on these same posts.",
        _table(
            ["Data", *manifest.taxonomy.names],
            (
                [name, *(f"{scores[task.name]:.3f}" if task.name in scores else "" for task in tasks)]
                for name, scores in manifest.development.items()
            ),
        ),
        "## Limits",
        _list(
            ["It makes mistakes. Have a person review a flag before acting on it.", *recipe.get("limits", ())]
        ),
    ]
    path.write_text("\n\n".join(filter(None, sections)) + "\n", encoding="utf-8")


def _encoders(member: Mapping[str, Any]) -> list[str]:
    names = [member[key]["name"] for key in ("encoder", "paired") if member.get(key)]
    meme = member.get("meme") or {"inputs": ()}
    return names + ([meme["image_encoder"]] if "image" in meme["inputs"] and meme["image_encoder"] else [])


def _list(items: Iterable[str]) -> str:
    return "\n".join(f"- {item}" for item in items)


def _table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in [header, ["---"] * len(header), *rows])
