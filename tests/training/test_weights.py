import torch
from hypothesis import given
from hypothesis import strategies as st

from sesgo.training.weights import load_weights, save_weights


@given(st.integers(0, 1000), st.sampled_from([0, 1e-6, 0.02, 30]))
def test_an_adapter_takes_a_byte_a_weight_and_other_weights_are_exact(tmp_path_factory, seed, spread):
    torch.manual_seed(seed)
    adapter, head = torch.randn(1024, 12) * spread, torch.randn(5)
    path = tmp_path_factory.mktemp("weights") / "main.safetensors"
    save_weights({"query.lora_B.weight": adapter, "head": head}, path)
    loaded = load_weights(path)
    assert loaded.keys() == {"query.lora_B.weight", "head"} and torch.equal(loaded["head"], head)
    assert (loaded["query.lora_B.weight"] - adapter).abs().max() <= adapter.abs().max() / 253
    assert path.stat().st_size < adapter.numel() + 400
