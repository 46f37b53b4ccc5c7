"""Adapters as formats 2 (float16) and 3 (int8) save them."""

from pathlib import Path

import pytest
import torch

from sesgo.training.weights import load_weights

THEN = {
    "layers.0.query.lora_A.default.weight": torch.tensor([[0.5, -0.25], [0.0, 0.125]]),
    "readouts.1.centre": torch.tensor([1.5, -2.0]),
}


@pytest.mark.parametrize("format", ["format2", "format3"])
def test_adapters_open_whole(format):
    now = load_weights(Path(__file__).parent / format / "main.safetensors")
    torch.testing.assert_close(now, THEN, rtol=0, atol=0.002)
