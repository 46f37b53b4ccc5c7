"""Export a pretrained text or image encoder that does not learn: CLIP's towers, a BERT, a ViT or a DINOv2."""

import json
from pathlib import Path
from typing import Any

import torch
import transformers
from torch import Tensor, nn
from transformers.utils.hub import cached_file

from sesgo.bundle import Part
from sesgo.recipes.members import Encoder
from sesgo.training.encoders import load_tokenizer, loading
from sesgo.training.graphs import TOKENS, write_graph
from sesgo.training.memo import digest

_SIDE = 224


class _Text(nn.Module):
    """CLIP's own vector, or else the mean of the tokens', as sentence encoders take it."""

    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model = model

    def forward(self, input: Tensor) -> Tensor:
        if self.model.config.model_type == "clip":
            return _scaled(self.model.text_projection(self.model.text_model(input).pooler_output))
        return _scaled(self.model(input).last_hidden_state.mean(dim=1))


class _Image(nn.Module):
    """Takes (pictures, side, side, 3) bytes, and gives CLIP's own vector or else the first token's."""

    def __init__(self, model: Any, preprocessor: dict[str, Any]) -> None:
        super().__init__()
        self.model = model
        self.mean, self.spread = (
            nn.Buffer(torch.tensor(preprocessor[k])) for k in ("image_mean", "image_std")
        )

    def forward(self, input: Tensor) -> Tensor:
        pixels = ((input.float() / 255 - self.mean) / self.spread).permute(0, 3, 1, 2)
        if self.model.config.model_type == "clip":
            return _scaled(self.model.visual_projection(self.model.vision_model(pixels).pooler_output))
        return _scaled(self.model(pixels).last_hidden_state[:, 0])


def text_part(spec: Encoder, folder: Path) -> Part:
    """The part's files are written to `folder`, unless they are there."""
    stem = f"text-{digest(spec.name, spec.revision)}"
    part = Part(kind="text", file=f"{stem}.onnx", tokenizer=f"{stem}-tokenizer.json")
    if not (folder / part.file).exists():
        with loading(spec.name, "encoder.name"):
            model = _load(spec)
            load_tokenizer(spec, model.config.get_text_config()).save(
                str(folder / part.tokenizer), pretty=False
            )
        _write(_Text(model), TOKENS, folder / part.file, free=2)
    return part


def image_part(spec: Encoder, folder: Path) -> Part:
    part = Part(kind="image", file=f"image-{digest(spec.name, spec.revision)}.onnx")
    if not (folder / part.file).exists():
        with loading(spec.name, "meme.image_encoder"):
            model = _load(spec)
            path = cached_file(spec.name, "preprocessor_config.json", revision=spec.revision)
        preprocessor = json.loads(Path(str(path)).read_bytes())
        size = preprocessor.get("crop_size") or preprocessor.get("size", _SIDE)
        side = size if isinstance(size, int) else max(size.values())
        sample = torch.zeros(1, side, side, 3, dtype=torch.uint8)
        _write(_Image(model, preprocessor), sample, folder / part.file, free=0)
    return part


def _load(spec: Encoder) -> Any:
    return transformers.AutoModel.from_pretrained(
        spec.name, revision=spec.revision, dtype="float32", attn_implementation="eager"
    )


def _write(module: nn.Module, sample: Tensor, path: Path, *, free: int) -> None:
    write_graph(module, sample, ["vector"], path.with_suffix(".unfinished"), free=free)
    path.with_suffix(".unfinished").replace(path)


def _scaled(vectors: Tensor) -> Tensor:
    """Each to a root mean square of 1, so that encoders weigh alike."""
    return vectors * vectors.square().mean(dim=1, keepdim=True).rsqrt()
