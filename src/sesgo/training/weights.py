"""Files of learned weights. Adapters ship in the package, so they are kept as int8."""

from collections.abc import Mapping
from pathlib import Path

from safetensors.torch import load_file, save_file
from torch import Tensor

from sesgo.training.int8 import quantize_rows

_SCALE = ":scale"


def is_adapter(key: str) -> bool:
    return ".lora_" in key


def save_weights(weights: Mapping[str, Tensor], path: Path) -> None:
    stored = dict(weights)
    for key in filter(is_adapter, weights):
        whole, stored[key + _SCALE] = quantize_rows(weights[key].reshape(1, -1), 127)
        stored[key] = whole.view(weights[key].shape)
    save_file(stored, path)


def load_weights(path: Path) -> dict[str, Tensor]:
    stored = load_file(path)
    return {k: own.float() * stored.get(k + _SCALE, 1) for k, own in stored.items() if not k.endswith(_SCALE)}
