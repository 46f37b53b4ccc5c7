"""The encoder's parts as ONNX Runtime's fused int8 operators. They can be exported, and not run."""

from typing import Any

import torch
from torch import Tensor, nn

_MICROSOFT = "com.microsoft::"
_WEIGHT_LIMIT = 63
"""Seven bits. Without VNNI, x86 adds pairs of 8-bit products in 16 bits, and full weights would overflow."""


def _operator(
    name: str, *inputs: Tensor, shape: Any, dtype: torch.dtype = torch.float32, **attributes: Any
) -> Tensor:
    version = 1 if name.startswith(_MICROSOFT) else None
    return torch.onnx.ops.symbolic(name, inputs, attributes, dtype=dtype, shape=shape, version=version)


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


class Product(nn.Module):
    """A linear layer without its bias, which the next operator adds.

    Each token is scaled by its own largest value. One scale for the whole tensor, as in ordinary
    dynamic quantisation, would make a post's score depend on the others in its batch.
    """

    def __init__(self, *layers: nn.Linear) -> None:
        super().__init__()
        rows, scales = quantize_rows(torch.cat([layer.weight for layer in layers]), _WEIGHT_LIMIT)
        self.columns, self.scales = nn.Buffer(rows.T.contiguous()), nn.Buffer(scales)
        self.bias = nn.Buffer(torch.cat([layer.bias.detach() for layer in layers]))
        self.step, self.zero = (
            nn.Buffer(torch.tensor(1 / 127)),
            nn.Buffer(torch.tensor(128, dtype=torch.uint8)),
        )

    def forward(self, x: Tensor) -> Tensor:
        peak = x.abs().amax(dim=-1, keepdim=True).clamp(min=1e-6)
        whole = _operator("QuantizeLinear", x / peak, self.step, self.zero, shape=x.shape, dtype=torch.uint8)
        inputs = whole, self.columns, self.step, self.scales, self.zero
        shape = (*x.shape[:-1], len(self.scales))
        return _operator(f"{_MICROSOFT}MatMulIntegerToFloat", *inputs, shape=shape) * peak


class Layer(nn.Module):
    """A BERT layer over posts of equal length, so without a mask."""

    def __init__(self, layer: Any) -> None:
        super().__init__()
        attention = layer.attention.self
        self.heads = attention.num_attention_heads
        self.project = Product(attention.query, attention.key, attention.value)
        self.mix, self.mix_norm = Product(layer.attention.output.dense), layer.attention.output.LayerNorm
        self.widen = Product(layer.intermediate.dense)
        self.narrow, self.narrow_norm = Product(layer.output.dense), layer.output.LayerNorm

    def forward(self, x: Tensor) -> Tensor:
        inputs = *self.project(x).chunk(3, dim=-1), self.project.bias
        attended = _operator(f"{_MICROSOFT}MultiHeadAttention", *inputs, shape=x.shape, num_heads=self.heads)
        x = _add_and_normalize(x, attended, self.mix, self.mix_norm)
        wide = self.widen(x)
        wide = _operator(f"{_MICROSOFT}BiasGelu", wide, self.widen.bias, shape=wide.shape)
        return _add_and_normalize(x, wide, self.narrow, self.narrow_norm)


def _add_and_normalize(skip: Tensor, x: Tensor, product: Product, norm: nn.LayerNorm) -> Tensor:
    inputs = product(x), skip, norm.weight, norm.bias, product.bias
    return _operator(f"{_MICROSOFT}SkipLayerNormalization", *inputs, shape=skip.shape, epsilon=norm.eps)
