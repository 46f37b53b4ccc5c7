"""Start a network from the adapters of a saved model."""

import sys
from pathlib import Path

from torch import nn

from sesgo import bundle
from sesgo.recipes.members import Encoder
from sesgo.runtime.loading import saved_folder
from sesgo.training.weights import is_adapter, load_weights


class Start:
    """The adapters that the members of `model` learned over the same encoder as `spec`."""

    def __init__(self, model: str, spec: Encoder) -> None:
        saved = bundle.load(saved_folder(model))
        self._model, self.checksum = model, saved.checksum
        self._files: list[Path] = [
            saved.folder / f"{name}.safetensors"
            for name, member in saved.manifest.recipe.get("members", {}).items()
            if f"{name}.safetensors" in saved.manifest.checksums
            and (own := Encoder.model_validate(member["encoder"])).name == spec.name
            and own.lora == spec.lora
        ]

    def apply(self, network: nn.Module, name: str) -> None:
        """The heads start afresh, as the labels may be others."""
        wanted = {key for key, _ in network.named_parameters() if is_adapter(key)}
        for file in self._files:
            adapters = {key: own for key, own in load_weights(file).items() if is_adapter(key)}
            if adapters.keys() == wanted:
                network.load_state_dict(adapters, strict=False)
                return
        print(
            f"{name}: {self._model} has no adapters for this encoder and these layers, so it starts afresh.",
            file=sys.stderr,
        )
