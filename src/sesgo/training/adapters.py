"""Build a runnable model from its adapters and their public base weights."""

import shutil
import sys
from pathlib import Path

from filelock import FileLock

from sesgo import bundle
from sesgo.recipes.schema import Recipe
from sesgo.training.export import export
from sesgo.training.members import build
from sesgo.training.trainer import load_learned
from sesgo.training.weights import load_weights


def build_from_adapters(adapters: bundle.Bundle, target: Path) -> None:
    """Download each base encoder and export the model. `target` appears whole or not at all."""
    recipe = Recipe.model_validate(
        {k: v for k, v in adapters.manifest.recipe.items() if k in Recipe.model_fields}
    )
    target.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(target.with_name(f"{target.name}.lock")):
        if target.exists():  # Another process built it while this one waited.
            return
        with bundle.staged(target) as folder:
            for name, member in recipe.saved.items():
                print(
                    f"Building {recipe.name} from {member.encoder.name}, once, in {target}", file=sys.stderr
                )
                network = build(recipe, name)
                load_learned(network, load_weights(adapters.folder / f"{name}.safetensors"))
                export(network, name, member, folder)
                del network
            bundle.save(folder, adapters.manifest)
            shutil.copyfile(adapters.folder / bundle.CARD, folder / bundle.CARD)
