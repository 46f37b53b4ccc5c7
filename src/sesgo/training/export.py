"""Write a trained network as int8 ONNX graphs, and check them against torch."""

import logging
import warnings
from collections import defaultdict
from collections.abc import Sequence
from contextlib import ExitStack
from copy import copy
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import torch
from peft.tuners.lora import LoraLayer
from tokenizers import Tokenizer
from torch import Tensor, nn

from sesgo import benchmarks
from sesgo.bundle import SavedMember, Stage
from sesgo.decision import probabilities
from sesgo.errors import ModelError
from sesgo.recipes.schema import Member
from sesgo.runtime.engine import HIDDEN, INPUT, Engine
from sesgo.taxonomy import Taxonomy
from sesgo.training import int8
from sesgo.training.batches import pad
from sesgo.training.network import Network

_SAMPLES = 24
_TOLERANCE = 0.04
"""The largest mean gap between the export's scores and torch's that rounding can explain."""


class _Stage(nn.Module):
    """The layers between two exits, and the readout after them."""

    def __init__(self, network: Network, first: int, last: int, seen: int8.Seen) -> None:
        super().__init__()
        self.embeddings: Any = nn.Identity()
        if first == 0:
            self.embeddings = copy(network.embeddings)
            words = int8.Embedding(network.embeddings.word_embeddings.weight)
            self.embeddings._modules = network.embeddings._modules | {"word_embeddings": words}
        self.layers = nn.Sequential(*(int8.Layer(layer, seen) for layer in network.layers[first:last]))
        self.readout: Any = network.readouts[str(last)]

    def forward(self, input: Tensor) -> tuple[Tensor, ...]:
        hidden = self.layers(self.embeddings(input))
        return *self.readout(hidden).values(), hidden


def export(network: Network, tokenizer: Tokenizer, name: str, member: Member, folder: Path) -> SavedMember:
    network.cpu().eval()
    for module in network.modules():
        if isinstance(module, LoraLayer):
            module.merge()
    seen = _sample_inputs(network, tokenizer) if member.encoder.smooth else {}
    stages = []
    for first, last in pairwise([0, *map(int, network.readouts)]):
        stages.append(Stage(file=f"{name}-{last}.onnx"))
        sample = torch.zeros(2, 5, network.config.hidden_size) if first else torch.full((2, 5), 4)
        _write(_Stage(network, first, last, seen).eval(), sample, folder / stages[-1].file)
    saved = SavedMember(
        name=name,
        tokenizer=f"{name}-tokenizer.json",
        stages=tuple(stages),
        languages=dict(member.languages.items()),
    )
    tokenizer.save(str(folder / saved.tokenizer), pretty=False)
    return saved


def check(
    network: Network, tokenizer: Tokenizer, engine: Engine, texts: Sequence[str], taxonomy: Taxonomy
) -> float:
    """The mean gap between the export's scores and torch's, on the task where it is widest."""
    rows = sorted((torch.tensor(tokenizer.encode(text).ids) for text in texts), key=len)
    exported = engine.scores(sorted(texts, key=lambda text: len(tokenizer.encode(text))))
    with torch.no_grad():
        outputs = [network(*pad(rows[at : at + 8], torch.device("cpu")))[-1] for at in range(0, len(rows), 8)]
    gaps = []
    for task, scores in exported.items():
        expected = probabilities(torch.cat([logits[task] for logits in outputs]).numpy(), taxonomy[task])
        gaps.append(np.abs(scores - expected).max(axis=1).mean())
    if not np.max(gaps) <= _TOLERANCE:
        raise ModelError(
            f"The int8 export differs from the trained network by {np.max(gaps):.3f} on average. "
            "Try again with --set encoder.smooth=true, which needs no new training."
        )
    return float(np.max(gaps))


def _sample_inputs(network: Network, tokenizer: Tokenizer) -> int8.Seen:
    """What each linear layer takes in on a few of our own examples, which are at hand wherever this runs."""
    seen: dict[nn.Module, list[Tensor]] = defaultdict(list)
    examples = benchmarks.load("written", Path(), "train")
    with ExitStack() as hooks, torch.no_grad():
        for name, module in network.layers.named_modules():
            if name.endswith(("query", "dense")):
                hooks.enter_context(
                    module.register_forward_pre_hook(lambda own, x: seen[own].append(x[0][0]))
                )
        for example in examples[:: len(examples) // _SAMPLES]:
            network(*pad([torch.tensor(tokenizer.encode(example.text).ids)], torch.device("cpu")))
    return dict(seen)


def _write(stage: _Stage, sample: Tensor, path: Path) -> None:
    logging.getLogger("torch.onnx").setLevel(
        logging.ERROR
    )  # It reports each optional package that is absent.
    with warnings.catch_warnings(action="ignore"):
        program: Any = torch.onnx.export(
            stage,
            (sample,),
            input_names=[INPUT],
            output_names=[*stage.readout.tasks, HIDDEN],
            dynamic_shapes=({0: "posts", 1: "tokens"},),
            opset_version=23,
            verbose=False,
        )
    # The exporter notes the source file of each operation, which would put this machine's paths in the model.
    graph = program.model.graph
    for item in (
        graph,
        *graph,
        *graph.inputs,
        *graph.initializers.values(),
        *(v for n in graph for v in n.outputs),
    ):
        item.metadata_props.clear()
    program.save(path, external_data=False)
