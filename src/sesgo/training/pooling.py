"""From (posts, tokens, width) states to one vector a post.

`mask` marks the real tokens, and padding never changes a result. An exported graph has no padding or mask.
"""

from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.nn.utils.rnn import pack_padded_sequence
from torch.onnx.ops import symbolic_multi_out

from sesgo.errors import RecipeError
from sesgo.recipes.members import Encoder

_WINDOWS = (3, 4, 5)
_PEAKS = 64


class Mean(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.width = width

    def forward(self, hidden: Tensor, mask: Tensor | None) -> Tensor:
        if mask is None:
            return hidden.mean(dim=1)
        return (hidden * mask[..., None]).sum(dim=1) / mask.sum(dim=1, keepdim=True)


class First(nn.Module):
    """The first token's vector, through the encoder's own pooler if one is given."""

    def __init__(self, width: int, pooler: nn.Module | None = None) -> None:
        super().__init__()
        self.width, self.pooler = width, pooler

    def forward(self, hidden: Tensor, mask: Tensor | None) -> Tensor:
        return self.pooler(hidden) if self.pooler else hidden[:, 0]


class Peaks(Mean):
    """The mean, and the highest value of a few learned features. In a low layer, a mean drowns one word."""

    def __init__(self, width: int) -> None:
        super().__init__(width + _PEAKS)
        self.features = nn.Linear(width, _PEAKS)

    def forward(self, hidden: Tensor, mask: Tensor | None) -> Tensor:
        return torch.cat([super().forward(hidden, mask), _highest(self.features(hidden), mask)], dim=1)


class Convolutions(nn.Module):
    """TextCNN (Kim 2014). A window may run over the end, so a post of one word has some."""

    def __init__(self, width: int, filters: int) -> None:
        super().__init__()
        self.width = filters * len(_WINDOWS)
        # Each window's convolution as one product and shifted sums: several times faster to train on a CPU.
        self.taps = nn.Linear(width, filters * sum(_WINDOWS), bias=False)
        self.bias = nn.Parameter(torch.zeros(len(_WINDOWS), filters))

    def forward(self, hidden: Tensor, mask: Tensor | None) -> Tensor:
        products = self.taps(hidden if mask is None else hidden * mask[..., None])
        taps = iter(F.pad(products, (0, 0, 0, max(_WINDOWS))).chunk(sum(_WINDOWS), dim=-1))
        sums = [
            sum((next(taps)[:, shift : shift - max(_WINDOWS)] for shift in range(size)), bias)
            for size, bias in zip(_WINDOWS, self.bias, strict=True)
        ]
        return _highest(torch.cat(sums, dim=-1), mask)


class Recurrent(nn.Module):
    """The last state of each direction of an LSTM."""

    def __init__(self, width: int, units: int) -> None:
        super().__init__()
        self.width = 2 * units
        self.lstm = nn.LSTM(width, units, batch_first=True, bidirectional=True)

    def forward(self, hidden: Tensor, mask: Tensor | None) -> Tensor:
        if mask is None:
            last = self._as_onnx(hidden)
        else:
            packed = pack_padded_sequence(hidden.float(), mask.sum(dim=1).cpu(), True, enforce_sorted=False)
            with torch.autocast(hidden.device.type, enabled=False):
                _, (last, _) = self.lstm(packed)
        return torch.cat([last[0], last[1]], dim=1)

    def _as_onnx(self, hidden: Tensor) -> Tensor:
        """The exporter would unroll torch's LSTM to one length."""

        def stacked(name: str) -> Tensor:
            # Torch orders the gates input, forget, cell, output; ONNX puts output second.
            both = [getattr(self.lstm, f"{name}_l0{direction}").chunk(4) for direction in ("", "_reverse")]
            return torch.stack([torch.cat([gates[n] for n in (0, 3, 1, 2)]) for gates in both])

        posts, tokens, units = *hidden.shape[:2], self.lstm.hidden_size
        bias = torch.cat([stacked("bias_ih"), stacked("bias_hh")], dim=1)
        return symbolic_multi_out(
            "LSTM",
            (hidden.transpose(0, 1), stacked("weight_ih"), stacked("weight_hh"), bias),
            {"direction": "bidirectional", "hidden_size": units},
            dtypes=[hidden.dtype] * 2,
            shapes=[(tokens, 2, posts, units), (2, posts, units)],
        )[1]


class Attention(nn.Module):
    """A task's own weighted mean (El Mahdaouy et al. 2021): a token's score is q · tanh(W h + b)."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.key, self.query = nn.Linear(width, width), nn.Linear(width, 1, bias=False)
        nn.init.xavier_normal_(self.key.weight)
        nn.init.zeros_(self.key.bias)

    def forward(self, hidden: Tensor, mask: Tensor | None) -> Tensor:
        scores = self.query(self.key(hidden).tanh())
        if mask is not None:
            scores = scores.masked_fill(~mask[..., None], -torch.inf)
        return (scores.softmax(dim=1) * hidden).sum(dim=1)


Pool = Mean | First | Convolutions | Recurrent


def pool_for(encoder: Any, spec: Encoder) -> Pool:
    width = encoder.config.hidden_size * spec.last_layers
    match spec.pooling:
        case "mean":
            return Mean(width)
        case "first":
            return First(width)
        case "pooler":
            if spec.last_layers > 1 or encoder.pooler is None:
                raise RecipeError(
                    "The pooling `pooler` needs a pretrained encoder, and its last layer alone."
                )
            return First(width, encoder.pooler)
        case "cnn":
            return Convolutions(width, spec.units)
        case "lstm":
            return Recurrent(width, spec.units)


def _highest(features: Tensor, mask: Tensor | None) -> Tensor:
    """Each feature's largest value over the tokens, through a ReLU."""
    return (features if mask is None else features * mask[..., None]).amax(dim=1).relu()
