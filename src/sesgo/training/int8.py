"""The encoder's parts with int8 weights, in terms of ONNX operators. They can be exported, and not run."""

from collections.abc import Mapping
from typing import Any

import torch
from torch import Tensor, nn
from torch.onnx.ops import symbolic

_WEIGHT_LIMIT = 63
"""Seven bits. Without VNNI, x86 adds pairs of 8-bit products in 16 bits, and full weights would overflow."""

Seen = Mapping[nn.Module, list[Tensor]]
"""Sample (tokens, width) inputs of the linear layers that are to be smoothed."""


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


class Linear(nn.Module):
    """One or more linear layers side by side, over (tokens, width) inputs.

    Each token is scaled by its own largest value. One scale for the whole tensor, as in ordinary
    dynamic quantisation, would make a post's score depend on the others in its batch.
    """

    def __init__(self, *layers: nn.Linear, seen: Seen) -> None:
        super().__init__()
        weight = torch.cat([layer.weight.detach() for layer in layers])
        bias = torch.cat([layer.bias.detach() for layer in layers])
        self.smoothed = layers[0] in seen
        if self.smoothed:
            # SmoothQuant (Xiao et al. 2023), after centring: inputs and weights share each channel's range.
            inputs = torch.cat(seen[layers[0]])
            centre = inputs.mean(dim=0)
            ranges = (inputs - centre).abs().amax(dim=0)
            factor = (ranges.clamp(min=ranges.median()) / weight.abs().amax(dim=0).clamp(min=1e-6)).sqrt()
            weight, bias = weight * factor, bias + weight @ centre
            self.centre, self.shrink = nn.Buffer(centre), nn.Buffer(1 / factor)
        rows, scales = quantize_rows(weight, _WEIGHT_LIMIT)
        self.columns, self.scales, self.bias = map(nn.Buffer, (rows.T.contiguous(), scales, bias))
        self.one, self.zero = nn.Buffer(torch.tensor(1.0)), nn.Buffer(torch.tensor(128, dtype=torch.uint8))

    def forward(self, x: Tensor, *, after_gelu: bool = False) -> Tensor:
        if self.smoothed:
            x = (x - self.centre) * self.shrink
        if after_gelu and not self.smoothed:  # GELU never goes below -0.17, which saves a pass.
            steps = x.amax(dim=1).clamp(min=0.17) / 127
        else:
            steps = x.abs().amax(dim=1).clamp(min=1e-6) / 127
        inputs = x, steps, self.zero.expand(steps.shape)
        whole = symbolic("QuantizeLinear", inputs, {"axis": 0}, dtype=torch.uint8, shape=x.shape)
        product = symbolic(
            "com.microsoft::MatMulIntegerToFloat",
            (whole, self.columns, self.one, self.scales, self.zero),
            dtype=x.dtype,
            shape=(x.shape[0], len(self.scales)),
            version=1,
        )
        return product * steps[:, None] + self.bias


class Layer(nn.Module):
    """A BERT layer over posts of equal length, so without a mask."""

    def __init__(self, layer: Any, seen: Seen) -> None:
        super().__init__()
        attention = layer.attention.self
        self.heads = dict.fromkeys(["q_num_heads", "kv_num_heads"], attention.num_attention_heads)
        self.project = Linear(attention.query, attention.key, attention.value, seen=seen)
        self.mix, self.mix_norm = (
            Linear(layer.attention.output.dense, seen=seen),
            layer.attention.output.LayerNorm,
        )
        self.widen = Linear(layer.intermediate.dense, seen=seen)
        self.narrow, self.narrow_norm = Linear(layer.output.dense, seen=seen), layer.output.LayerNorm

    def forward(self, hidden: Tensor) -> Tensor:
        x = hidden.flatten(0, 1)
        parts = self.project(x).unflatten(0, hidden.shape[:2]).chunk(3, dim=-1)
        attended = symbolic("Attention", parts, self.heads, dtype=x.dtype, shape=hidden.shape)
        x = self.mix_norm(x + self.mix(attended.flatten(0, 1)))
        wide = nn.functional.gelu(self.widen(x))
        x = self.narrow_norm(x + self.narrow(wide, after_gelu=True))
        return x.view_as(hidden)
