"""Write a torch module as an ONNX graph."""

import logging
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from sesgo.runtime.engine import INPUT
from sesgo.training.memo import digest

TOKENS = torch.tensor([[0, 1, 1, 1, 1]] * 2)
"""A sample input for a graph that takes token ids."""

Traces = dict[str, Any]
"""Graphs without their weights. Tracing is slow, and an ensemble has many members of one shape."""


def write_graph(
    module: nn.Module,
    sample: Tensor,
    outputs: Sequence[str],
    path: Path,
    *,
    free: int = 2,
    traces: Traces | None = None,
) -> None:
    """Export a module of one input, whose first `free` dimensions may have any size.

    A module that shares `traces` must hold all of its weights as parameters or buffers.
    """
    for name in ("torch.onnx", "onnxscript"):  # They report each absent package and each unfolded constant.
        logging.getLogger(name).setLevel(logging.ERROR)
    weights: dict[str, Tensor] = dict(module.eval().named_parameters(remove_duplicate=False))
    weights |= dict(module.named_buffers(remove_duplicate=False))
    sizes = [(name, own.shape, own.dtype) for name, own in [(INPUT, sample), *weights.items()]]
    traces, shape = {} if traces is None else traces, digest(_settings(module), sizes, outputs, free)
    with warnings.catch_warnings(action="ignore"):
        if shape not in traces:
            traces[shape] = _trace(module, sample, outputs, free)
            for name, value in traces[shape].graph.initializers.items():
                value.const_value = None if name in weights else value.const_value
        program = torch.onnx.ONNXProgram(traces[shape].clone(), None)
        program.apply_weights(weights)
        program.optimize()
    # The exporter notes the source file of each operation, which would put this machine's paths in the model.
    graph = program.model.graph
    values = (value for node in graph for value in node.outputs)
    for item in (graph, *graph, *graph.inputs, *graph.initializers.values(), *values):
        item.metadata_props.clear()
    program.save(path, external_data=False)


def _trace(module: nn.Module, sample: Tensor, outputs: Sequence[str], free: int) -> Any:
    program: Any = torch.onnx.export(
        module,
        (sample,),
        input_names=[INPUT],
        output_names=list(outputs),
        dynamic_shapes=(dict(enumerate(["posts", "tokens"][:free])),),
        opset_version=23,
        optimize=False,  # It would fold the weights into constants.
        verbose=False,
    )
    return program.model


def _settings(module: nn.Module) -> list[object]:
    """All that decides what a module does, but for its weights."""
    common = vars(nn.Module())
    return [
        (name, type(part), {key: value for key, value in vars(part).items() if key not in common})
        for name, part in module.named_modules()
    ]
