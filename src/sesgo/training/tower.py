"""A pretrained encoder, and which of its weights learn."""

from typing import Any

import torch
from peft import LoraConfig, inject_adapter_in_model
from tokenizers import Tokenizer
from torch import Tensor, nn

from sesgo.errors import RecipeError
from sesgo.recipes.members import Encoder


class Dropout(nn.Dropout):
    """Draws eight elements' chances from each random number. Torch's own takes a fifth of a step on a CPU."""

    def forward(self, input: Tensor) -> Tensor:
        if not (self.training and self.p):
            return input
        numbers = torch.empty(-(-input.numel() // 8), dtype=torch.int64, device=input.device)
        chances = numbers.random_(-(2**63), None).view(torch.uint8)[: input.numel()].view(input.shape)
        dropped = min(round(self.p * 256), 255)
        return input * (chances >= dropped).to(input.dtype).mul_(256 / (256 - dropped))


class Tower(nn.Module):
    """Runs in two halves, so that the output of the frozen lower half can be kept between epochs."""

    def __init__(self, encoder: Any, tokenizer: Tokenizer, spec: Encoder) -> None:
        super().__init__()
        self.tokenizer, self.spec, self.width = tokenizer, spec, encoder.config.hidden_size
        self.embeddings = encoder.embeddings
        self.layers = encoder.encoder.layer[: spec.layers]
        depth = len(self.layers)
        self.frozen = int(spec.frozen_layers * depth if spec.frozen_layers < 1 else spec.frozen_layers)
        if max([self.frozen + spec.last_layers - 2, *spec.exits]) >= depth:
            raise RecipeError(
                f"{spec.name} has {depth} layers: too few for its exits, frozen_layers or last_layers."
            )
        if min(spec.exits, default=depth) < self.frozen:
            raise RecipeError("encoder.exits cannot lie among the frozen layers.")
        for part in [
            self.embeddings,
            *(p for layer in self.layers for p in (layer.attention.output, layer.output)),
        ]:
            part.dropout = Dropout(part.dropout.p)
        self.embeddings.requires_grad_(not (self.frozen or spec.lora))
        self.embeddings.word_embeddings.requires_grad_(spec.train_words and not (self.frozen or spec.lora))
        self.layers[: self.frozen].requires_grad_(False)
        if spec.lora:
            config = LoraConfig(
                r=spec.lora.rank,
                lora_alpha=spec.lora.alpha,
                target_modules=["query", "key", "value", "dense"],
            )
            for layer in self.layers[self.frozen :]:
                inject_adapter_in_model(config, layer)

    def train(self, mode: bool = True) -> Tower:
        super().train(mode)
        if self.frozen:
            self.embeddings.eval()
            self.layers[: self.frozen].eval()
        return self

    def lower(self, ids: Tensor, mask: Tensor) -> Tensor:
        hidden = self.embeddings(input_ids=ids)
        for layer in self.layers[: self.frozen]:
            hidden = layer(hidden, _attention_bias(mask))
        return hidden

    def states(self, inputs: Tensor, mask: Tensor) -> list[Tensor]:
        """The output of `lower` and of each layer above it, from token ids or from that output."""
        states = [inputs if inputs.is_floating_point() else self.lower(inputs, mask)]
        for layer in self.layers[self.frozen :]:
            states.append(layer(states[-1], _attention_bias(mask)))
        return states


def top(states: list[Tensor], count: int) -> Tensor:
    """Each token's vectors from the last few layers, side by side."""
    return torch.cat(states[-count:], dim=-1) if count > 1 else states[-1]


def _attention_bias(mask: Tensor) -> Tensor:
    return torch.where(mask, 0.0, -torch.inf)[:, None, None, :]
