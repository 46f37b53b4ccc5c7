"""Read and write the folder of a saved model."""

import hashlib
import json
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from sesgo.bundle.card import write_card
from sesgo.bundle.manifest import Manifest
from sesgo.errors import ModelError

MANIFEST = "manifest.json"
CARD = "README.md"
_FORMAT = Manifest.model_fields["format"].default


@dataclass(frozen=True)
class Bundle:
    """A saved model whose files have been checked."""

    folder: Path
    manifest: Manifest
    checksum: str


def load(folder: Path) -> Bundle:
    """Open a saved model. A missing or altered file is an error."""
    try:
        table = json.loads((folder / MANIFEST).read_bytes())
        if table["format"] > _FORMAT:
            raise ModelError(f"{folder} has model format {table['format']}. Upgrade Sesgo to open it.")
        checksum = table.pop("checksum")
        manifest = Manifest.model_validate(table)
        altered = [
            name for name, saved in manifest.checksums.items() if _file_checksum(folder / name) != saved
        ]
    except FileNotFoundError as error:
        raise ModelError(f"{folder} is not a whole model: {Path(error.filename).name} is missing.") from None
    except ValidationError, ValueError, LookupError, TypeError:
        raise ModelError(f"{folder / MANIFEST} is damaged. Restore it, or remake the model.") from None
    if checksum != _table_checksum(table):
        altered.append(MANIFEST)
    if altered:
        raise ModelError(
            f"{folder / altered[0]} does not match its checksum. Restore it, or remake the model."
        )
    return Bundle(folder, manifest, checksum)


def is_adapters(folder: Path) -> bool:
    """Whether a folder holds only the adapters of a model, whose graphs have yet to be built."""
    return {path.suffix for path in folder.iterdir() if path.name not in (MANIFEST, CARD)} == {".safetensors"}


def save(folder: Path, manifest: Manifest) -> None:
    """Complete a folder of weights and tokenizers with its manifest and card."""
    files = sorted(path for path in folder.iterdir() if path.name not in (MANIFEST, CARD))
    checksums = {path.name: _file_checksum(path) for path in files}
    manifest = manifest.model_copy(update={"format": _FORMAT, "checksums": checksums})
    table = manifest.model_dump(mode="json")
    table["checksum"] = _table_checksum(table)
    (folder / MANIFEST).write_text(json.dumps(table, indent=1) + "\n", encoding="utf-8")
    write_card(folder / CARD, manifest)


def check_replaceable(target: Path) -> None:
    """Refuse a target that holds anything but a saved model."""
    if not target.exists() or (target.is_dir() and not any(target.iterdir())):
        return
    try:
        own = {MANIFEST, CARD, *json.loads((target / MANIFEST).read_bytes())["checksums"]}
    except OSError, ValueError, LookupError, TypeError:
        own = set()
    if not own or any(path.name not in own for path in target.iterdir()):
        raise ModelError(f"{target} holds files that are not part of a model. Choose another folder.")


@contextmanager
def staged(target: Path) -> Iterator[Path]:
    """An empty folder that takes the place of `target` once it is filled, and never before."""
    check_replaceable(target)
    target = target.resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=target.parent, prefix=f".{target.name}-") as scratch:
        folder = Path(scratch, "new")
        folder.mkdir()
        yield folder
        check_replaceable(target)
        if target.exists():
            shutil.move(target, Path(scratch, "old"))
        folder.rename(target)


def _file_checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _table_checksum(table: dict[str, Any]) -> str:
    return hashlib.sha256(json.dumps(table, sort_keys=True).encode()).hexdigest()
