"""An encoder with a head for each task."""

from collections.abc import Mapping
from typing import Any

import torch
from peft import LoraConfig, inject_adapter_in_model
from torch import Tensor, nn

from sesgo.errors import RecipeError
from sesgo.recipes.schema import Member
from sesgo.taxonomy import Taxonomy

Logits = dict[str, Tensor]


class Dropout(nn.Dropout):
    """Draws eight elements' chances from each random number. Torch's own takes a fifth of a step on a CPU."""

    def forward(self, input: Tensor) -> Tensor:
        if not (self.training and self.p):
            return input
        numbers = torch.empty(-(-input.numel() // 8), dtype=torch.int64, device=input.device)
        chances = numbers.random_(-(2**63), None).view(torch.uint8)[: input.numel()].view(input.shape)
        dropped = min(round(self.p * 256), 255)
        return input * (chances >= dropped).to(input.dtype).mul_(256 / (256 - dropped))


class Readout(nn.Module):
    """Pools (posts, tokens, width) states and gives each task's logits."""

    def __init__(self, width: int, member: Member, taxonomy: Taxonomy) -> None:
        super().__init__()
        self.pooling = member.encoder.pooling
        self.tasks = [name for name in taxonomy.names if name in member.heads]
        # Names get a suffix, as a module cannot have a child called "type".
        self.heads = nn.ModuleDict()
        self.sums: dict[str, tuple[str, list[list[int]]]] = {}
        for name, head in member.heads.items():
            labels = taxonomy[name].labels
            if head.sum_of:
                within = list(enumerate(taxonomy[head.sum_of].within))
                self.sums[name] = head.sum_of, [[i for i, p in within if p == label] for label in labels]
            else:
                self.heads[f"{name}_head"] = nn.Sequential(
                    nn.Dropout(head.dropout), nn.Linear(width, len(labels))
                )

    def forward(self, hidden: Tensor, mask: Tensor | None = None) -> Logits:
        if self.pooling == "first":
            pooled = hidden[:, 0]
        elif mask is None:
            pooled = hidden.mean(dim=1)
        else:
            pooled = (hidden * mask[..., None]).sum(dim=1) / mask.sum(dim=1, keepdim=True)
        logits = {name.removesuffix("_head"): head(pooled).float() for name, head in self.heads.items()}
        for name, (child, groups) in self.sums.items():
            logits[name] = torch.stack([logits[child][:, group].logsumexp(dim=1) for group in groups], dim=1)
        return {name: logits[name] for name in self.tasks}


class Network(nn.Module):
    """Runs in two halves, so that the output of the frozen lower half can be kept between epochs."""

    def __init__(self, encoder: Any, member: Member, taxonomy: Taxonomy) -> None:
        super().__init__()
        spec = member.encoder
        self.config = encoder.config
        self.embeddings = encoder.embeddings
        self.layers = encoder.encoder.layer
        if max([spec.frozen_layers - 1, *spec.exits]) >= len(self.layers):
            raise RecipeError(
                f"{spec.name} has {len(self.layers)} layers: too few for its exits or frozen_layers."
            )
        for part in [
            self.embeddings,
            *(p for layer in self.layers for p in (layer.attention.output, layer.output)),
        ]:
            part.dropout = Dropout(part.dropout.p)
        self.frozen = spec.frozen_layers
        self.readouts = nn.ModuleDict(
            {
                str(depth): Readout(self.config.hidden_size, member, taxonomy)
                for depth in sorted({*spec.exits, len(self.layers)})
            }
        )
        self.embeddings.requires_grad_(not (spec.frozen_layers or spec.lora))
        self.embeddings.word_embeddings.requires_grad_(
            spec.train_words and not (spec.frozen_layers or spec.lora)
        )
        self.layers[: self.frozen].requires_grad_(False)
        if spec.lora:
            config = LoraConfig(
                r=spec.lora.rank,
                lora_alpha=spec.lora.alpha,
                target_modules=["query", "key", "value", "dense"],
            )
            for layer in self.layers[self.frozen :]:
                inject_adapter_in_model(config, layer)

    def train(self, mode: bool = True) -> "Network":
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

    def forward(self, inputs: Tensor, mask: Tensor) -> list[Logits]:
        """The logits at each exit and then at the top, from token ids or from the output of `lower`."""
        hidden = inputs if inputs.is_floating_point() else self.lower(inputs, mask)
        outputs = []
        for depth in range(self.frozen, len(self.layers) + 1):
            if str(depth) in self.readouts:
                outputs.append(self.readouts[str(depth)](hidden, mask))
            if depth < len(self.layers):
                hidden = self.layers[depth](hidden, _attention_bias(mask))
        return outputs

    def learned(self) -> dict[str, Tensor]:
        """The weights that training changes."""
        return {
            name: weight.detach().cpu() for name, weight in self.named_parameters() if weight.requires_grad
        }

    def load_learned(self, weights: Mapping[str, Tensor]) -> None:
        if weights.keys() != self.learned().keys():
            raise RecipeError("The saved weights do not belong to this recipe's network.")
        self.load_state_dict(weights, strict=False)


def _attention_bias(mask: Tensor) -> Tensor:
    return torch.where(mask, 0.0, -torch.inf)[:, None, None, :]
