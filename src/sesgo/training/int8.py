"""The encoder's parts with int8 weights, in terms of ONNX operators. They can be exported, and not run."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn
from torch.onnx.ops import symbolic

from sesgo.recipes.members import Encoder

_WEIGHT_LIMIT = 63
"""Seven bits. Without VNNI, x86 adds pairs of 8-bit products in 16 bits, and full weights would overflow."""

Seen = Mapping[nn.Module, list[Tensor]]
"""Sample (tokens, width) inputs of linear layers."""


def quantize_rows(weights: Tensor, limit: int) -> tuple[Tensor, Tensor]:
    """Whole numbers within the limit, and each row's scale."""
    scales = weights.detach().abs().amax(dim=1).clamp(min=1e-12) / limit
    return (weights.detach() / scales[:, None]).round().to(torch.int8), scales


class Embedding(nn.Module):
    def __init__(self, weights: Tensor) -> None:
        super().__init__()
        self.rows, self.scales = map(nn.Buffer, quantize_rows(weights, 127))

    def forward(self, ids: Tensor) -> Tensor:
        return nn.functional.embedding(ids, self.rows).float() * nn.functional.embedding(
            ids, self.scales[:, None]
        )


class _Product(nn.Module):
    """Whole numbers around 128, times int8 weights."""

    def __init__(self, weight: Tensor, bias: Tensor | None = None) -> None:
        super().__init__()
        rows, scales = quantize_rows(weight, _WEIGHT_LIMIT)
        self.columns, self.scales = nn.Buffer(rows.T.contiguous()), nn.Buffer(scales)
        self.bias = None if bias is None else nn.Buffer(bias.detach())

    def forward(self, whole: Tensor) -> Tensor:
        inputs = whole, self.columns, torch.tensor(1.0), self.scales, _zero()
        return symbolic(
            "com.microsoft::MatMulIntegerToFloat",
            inputs if self.bias is None else (*inputs, None, self.bias),
            dtype=self.scales.dtype,
            shape=(whole.shape[0], len(self.scales)),
            version=1,
        )


class Linear(nn.Module):
    """One or more linear layers over the same (tokens, width) input.

    Each token is scaled by its own largest value. One scale for the whole tensor, as in ordinary
    dynamic quantisation, would make a post's score depend on the others in its batch.
    """

    def __init__(self, *layers: nn.Linear, seen: Seen, after_gelu: bool = False) -> None:
        super().__init__()
        weight = torch.cat([layer.weight.detach() for layer in layers])
        bias = torch.cat([layer.bias.detach() for layer in layers])
        self.count, self.smoothed, self.after_gelu = len(layers), layers[0] in seen, after_gelu
        if self.smoothed:
            inputs = torch.cat(seen[layers[0]])
            centre = inputs.mean(dim=0)
            factor = _smoothing((inputs - centre).abs().amax(dim=0), weight)
            weight, bias = weight * factor, bias + weight @ centre
            self.centre, self.shrink = nn.Buffer(centre), nn.Buffer(1 / factor)
        self.product, self.bias = _Product(weight), nn.Buffer(bias)

    def forward(self, x: Tensor) -> Sequence[Tensor]:
        if self.smoothed:
            x = (x - self.centre) * self.shrink
        if self.after_gelu and not self.smoothed:  # GELU never goes below -0.17, which saves a pass.
            steps = x.amax(dim=1).clamp(min=0.17) / 127
        else:
            steps = x.abs().amax(dim=1).clamp(min=1e-6) / 127
        joined = self.product(_rounded(x, steps)) * steps[:, None] + self.bias
        return joined.chunk(self.count, dim=1) if self.count > 1 else [joined]


class StaticLinear(nn.Module):
    """The same with one scale, fixed on the samples. The product then needs no further pass."""

    def __init__(self, *layers: nn.Linear, seen: Seen) -> None:
        super().__init__()
        ranges = torch.cat(seen[layers[0]]).abs().amax(dim=0)
        factor = _smoothing(ranges, torch.cat([layer.weight.detach() for layer in layers]))
        factor *= (ranges / factor).max() / 127
        self.shrink = nn.Buffer(1 / factor)
        self.products = nn.ModuleList(_Product(layer.weight * factor, layer.bias) for layer in layers)

    def forward(self, x: Tensor) -> Sequence[Tensor]:
        whole = _rounded(x * self.shrink, torch.tensor(1.0))
        return [product(whole) for product in self.products]


class Layer(nn.Module):
    """A BERT layer over posts of equal length, so without a mask."""

    def __init__(self, layer: Any, spec: Encoder, seen: Seen) -> None:
        super().__init__()
        attention, output = layer.attention.self, layer.attention.output
        self.heads = dict.fromkeys(["q_num_heads", "kv_num_heads"], attention.num_attention_heads)
        linear = partial(StaticLinear if spec.static else Linear, seen=seen)
        self.project = linear(attention.query, attention.key, attention.value)
        self.mix, self.mix_norm = linear(output.dense), output.LayerNorm
        self.widen = linear(layer.intermediate.dense)
        # GELU's peaks differ too much from token to token for one scale.
        self.narrow = Linear(layer.output.dense, seen=seen if spec.smooth else {}, after_gelu=True)
        self.narrow_norm = layer.output.LayerNorm

    def forward(self, hidden: Tensor) -> Tensor:
        x = hidden.flatten(0, 1)
        parts = [part.view_as(hidden) for part in self.project(x)]
        attended = symbolic("Attention", parts, self.heads, dtype=x.dtype, shape=hidden.shape)
        x = self.mix_norm(x + self.mix(attended.flatten(0, 1))[0])
        x = self.narrow_norm(x + self.narrow(nn.functional.gelu(self.widen(x)[0]))[0])
        return x.view_as(hidden)


def _smoothing(ranges: Tensor, weight: Tensor) -> Tensor:
    """SmoothQuant (Xiao et al. 2023): the factors by which inputs and weights share each channel's range."""
    return (ranges.clamp(min=ranges.median()) / weight.abs().amax(dim=0).clamp(min=1e-6)).sqrt()


def _rounded(x: Tensor, steps: Tensor) -> Tensor:
    """Whole numbers of steps. There is one step for each token, or one for all."""
    inputs = x, steps, _zero().expand(steps.shape)
    return symbolic("QuantizeLinear", inputs, {"axis": 0}, dtype=torch.uint8, shape=x.shape)


def _zero() -> Tensor:
    return torch.tensor(128, dtype=torch.uint8)
