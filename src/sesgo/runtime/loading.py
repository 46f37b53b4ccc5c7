"""Find a model by name or folder, and load it once."""

import os
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from pathlib import Path
from threading import Lock

from sesgo import bundle
from sesgo.errors import ModelError, needs_extra
from sesgo.runtime.scorer import Scorer
from sesgo.text.language import identifier

_loading = Lock()


def load_model(model: str | os.PathLike[str]) -> tuple[bundle.Bundle, Scorer]:
    """A shipped model by name, or the model in a folder. Unchanged files are not read again."""
    folder = locate(model)
    state = sorted(
        (entry.name, entry.stat().st_size, entry.stat().st_mtime_ns) for entry in os.scandir(folder)
    )
    with _loading:
        return _load(folder.resolve(), tuple(state))


def saved_folder(model: str | os.PathLike[str]) -> Path:
    shipped = sorted(path.name for path in bundle.SHIPPED.iterdir())
    folder = bundle.SHIPPED / model if model in shipped else Path(model)
    if not folder.is_dir():
        raise ModelError(f"There is no model {str(model)!r}. Use {', '.join(shipped)} or a model's folder.")
    return folder


def locate(model: str | os.PathLike[str]) -> Path:
    """The folder from which a model runs."""
    folder = saved_folder(model)
    return _built(folder) if bundle.is_adapters(folder) else folder


def _built(adapters: Path) -> Path:
    """The folder, in the user's cache, of a model that comes as adapters. It is built on first use."""
    from platformdirs import user_cache_path

    saved = bundle.load(adapters)
    cache = Path(os.environ.get("SESGO_CACHE") or user_cache_path("sesgo"))
    target = cache / f"{adapters.name}-{saved.checksum[:16]}"
    if not target.exists():
        with needs_extra("train"):
            from sesgo.training.adapters import build_from_adapters

        build_from_adapters(saved, target)
    return target


@lru_cache(maxsize=4)
def _load(folder: Path, _state: object) -> tuple[bundle.Bundle, Scorer]:
    with ThreadPoolExecutor(1) as pool:
        languages = pool.submit(identifier)  # It takes as long to unpack as the model does to load.
        saved = bundle.load(folder)
        scorer = Scorer(folder, saved.manifest)
        languages.result()
    return saved, scorer
