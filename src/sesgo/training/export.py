"""Write a trained network as int8 ONNX graphs, and check them against torch."""

import json
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from copy import copy
from dataclasses import asdict
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import torch
from peft.tuners.lora import LoraLayer
from torch import Tensor, nn

from sesgo import benchmarks
from sesgo.bundle import Part, SavedMember, Stage
from sesgo.decision import probabilities
from sesgo.errors import ModelError
from sesgo.recipes.members import Member
from sesgo.records import Scores
from sesgo.runtime.engine import HIDDEN
from sesgo.taxonomy import SEXIST, Taxonomy
from sesgo.text.lexicon import CATEGORIES
from sesgo.training import int8
from sesgo.training.batches import Feed, pad
from sesgo.training.graphs import TOKENS, Traces, write_graph
from sesgo.training.heads import Factorization, Heads
from sesgo.training.network import Network
from sesgo.training.tower import Tower, top

_SMOOTHING_SAMPLES, _STATIC_SAMPLES = 24, 128
_TOLERANCE = 0.04
"""The mean gap between the export's scores and torch's beyond which finer rounding is worth its cost."""
_BROKEN = 0.1
"""The gap that even the finest rounding of a large, confident network cannot explain."""


class _Layers(nn.Module):
    """A tower from layer `first` (or from the embeddings, if None) to `last`, then a readout or pool."""

    def __init__(self, tower: Tower, first: int | None, last: int, finish: Any, seen: int8.Seen) -> None:
        super().__init__()
        self.embeddings: Any = nn.Identity()
        if first is None:
            self.embeddings = copy(tower.embeddings)
            words = int8.Embedding(tower.embeddings.word_embeddings.weight)
            self.embeddings._modules = tower.embeddings._modules | {"word_embeddings": words}
        self.layers = nn.ModuleList(int8.Layer(layer, tower.spec, seen) for layer in tower.layers[first:last])
        self.finish, self.joined = finish, tower.spec.last_layers

    def forward(self, input: Tensor) -> tuple[Tensor, ...]:
        states = [self.embeddings(input)]
        for layer in self.layers:
            states.append(layer(states[-1]))
        result = self.finish(top(states, self.joined), None)
        return (result,) if isinstance(result, Tensor) else (*map(result.get, self.finish.spoken), states[-1])


class _Answer(nn.Module):
    def __init__(self, heads: Heads | Factorization) -> None:
        super().__init__()
        self.heads = heads

    def forward(self, input: Tensor) -> tuple[Tensor, ...]:
        logits = self.heads.answer(input)
        return tuple(logits[name] for name in self.heads.spoken)


def export(
    network: Network, name: str, member: Member, folder: Path, traces: Traces | None = None
) -> SavedMember:
    network.cpu().eval()
    for module in network.modules():
        if isinstance(module, LoraLayer):
            module.merge()
    saved = SavedMember(name=name, languages=dict(member.languages.items()), view=member.view)
    if member.is_assembled:
        return saved.model_copy(update=_export_parts(network, name, folder))
    seen, stages = _sample_inputs(network), []
    for first, last in pairwise([None, *map(int, network.readouts)]):
        readout: Any = network.readouts[str(last)]
        stages.append(Stage(file=f"{name}-{last}.onnx"))
        sample = TOKENS if first is None else torch.zeros(*TOKENS.shape, network.width)
        graph = _Layers(network, first, last or 0, readout, seen)
        write_graph(graph, sample, [*readout.spoken, HIDDEN], folder / stages[-1].file, traces=traces)
    network.tokenizer.save(str(folder / f"{name}-tokenizer.json"), pretty=False)
    return saved.model_copy(update={"tokenizer": f"{name}-tokenizer.json", "stages": tuple(stages)})


def _export_parts(network: Network, name: str, folder: Path) -> dict[str, Any]:
    readout: Any = network.readouts[str(len(network.layers))]
    pools = [readout.pool, *([network.partner.pool] if network.partner else [])]
    parts = []
    for number, (tower, pool) in enumerate(zip(network.towers, pools, strict=True), 1):
        stem = f"{name}-encoder{number}"
        parts.append(Part(kind="text", file=f"{stem}.onnx", tokenizer=f"{stem}-tokenizer.json"))
        graph = _Layers(tower, None, len(tower.layers), pool, _sample_inputs(tower))
        write_graph(graph, TOKENS, ["vector"], folder / parts[-1].file)
        tower.tokenizer.save(str(folder / parts[-1].tokenizer), pretty=False)
    if network.lexicon:
        parts.append(Part(kind="lexicon", file=f"{name}-lexicon.json"))
        (folder / parts[-1].file).write_text(json.dumps(asdict(network.lexicon)), encoding="utf-8")
    width = sum(pool.width for pool in pools) + (len(CATEGORIES) if network.lexicon else 0)
    return {"parts": tuple(parts), "head": export_heads(readout, width, name, folder)}


def export_heads(heads: Heads | Factorization, width: int, name: str, folder: Path) -> str:
    """Write the graph that takes joined vectors, and return its file's name."""
    write_graph(_Answer(heads), torch.zeros(2, width), heads.spoken, folder / f"{name}-head.onnx", free=1)
    return f"{name}-head.onnx"


def check(
    network: Network, exported: Scores, texts: Sequence[str], languages: Sequence[str], taxonomy: Taxonomy
) -> float:
    """The mean gap between the export's scores of these texts and torch's, on the task where it is widest."""
    feed = Feed(network)
    posts = feed.encode(texts, languages)
    order = sorted(range(len(posts)), key=lambda row: len(posts[row].ids[0]))
    with torch.no_grad():
        batches = ([posts[row] for row in order[at : at + 8]] for at in range(0, len(order), 8))
        outputs = [network(*feed(batch))[-1] for batch in batches]
    expected = {
        task: probabilities(torch.cat([logits[task] for logits in outputs]).numpy(), taxonomy[task])
        for task in exported
    }
    # A post's kind is learned, and shown, only as far as the post is sexist.
    chances = expected[SEXIST.name][:, 1] if SEXIST.name in expected else None
    gaps = [
        np.average(
            np.abs(own[order] - expected[task]).max(axis=1), weights=None if task == SEXIST.name else chances
        )
        for task, own in exported.items()
    ]
    gap = float(np.max(gaps))
    is_finest = all(tower.spec.smooth and not tower.spec.static for tower in network.towers)
    if not gap <= (_BROKEN if is_finest else _TOLERANCE):
        advice = "--set encoder.smooth=true --set encoder.static=false, which needs no new training"
        raise ModelError(
            f"The int8 export differs from the trained network by {gap:.3f} on average. "
            f"Try again with {'a lower schedule.learning_rate' if is_finest else advice}."
        )
    return gap


def _sample_inputs(tower: Tower) -> Mapping[nn.Module, list[Tensor]]:
    """What each linear layer takes in on a few of our own examples, which are at hand wherever this runs."""
    if not (tower.spec.smooth or tower.spec.static):
        return {}
    seen: dict[nn.Module, list[Tensor]] = defaultdict(list)
    examples = benchmarks.load("written", Path(), "train")
    count = _STATIC_SAMPLES if tower.spec.static else _SMOOTHING_SAMPLES
    with ExitStack() as hooks, torch.no_grad():
        for name, module in tower.layers.named_modules():
            if name.endswith(("query", "dense")):
                hooks.enter_context(
                    module.register_forward_pre_hook(lambda own, x: seen[own].append(x[0][0]))
                )
        for example in examples[:: len(examples) // count]:
            tower.states(*pad([torch.tensor(tower.tokenizer.encode(example.text).ids)], torch.device("cpu")))
    return dict(seen)
