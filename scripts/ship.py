"""Put a trained model in the package: python scripts/ship.py MODEL_FOLDER NAME

A model that was trained with LoRA ships as its adapters alone.
"""

import shutil
import sys
from pathlib import Path

from sesgo import bundle


def ship(source: Path, target: Path) -> None:
    saved = bundle.load(source)
    adapters = [name for name in saved.manifest.checksums if name.endswith(".safetensors")]
    with bundle.staged(target) as folder:
        for name in adapters or saved.manifest.checksums:
            shutil.copyfile(source / name, folder / name)
        bundle.save(folder, saved.manifest)
        shutil.copyfile(source / bundle.CARD, folder / bundle.CARD)


if __name__ == "__main__":
    ship(Path(sys.argv[1]), bundle.SHIPPED / sys.argv[2])
