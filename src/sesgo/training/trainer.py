"""The one training loop."""

import math
import os
import time
from collections.abc import Iterator
from pathlib import Path
from random import Random
from typing import Any

import torch
from accelerate import Accelerator
from tokenizers import Tokenizer
from torch import Tensor, nn
from tqdm import tqdm

from sesgo.errors import ModelError
from sesgo.recipes.schema import Member, Recipe, Schedule
from sesgo.taxonomy import TAXONOMIES
from sesgo.training.augment import augmented
from sesgo.training.batches import Inputs, plan
from sesgo.training.losses import total_loss
from sesgo.training.network import Network
from sesgo.training.targets import Lessons

CHECKPOINT_SECONDS = 120


def fit(
    network: Network, tokenizer: Tokenizer, lessons: Lessons, recipe: Recipe, name: str, checkpoint: Path
) -> dict[str, Tensor]:
    """Train one member, from its checkpoint if there is one, and return the learned weights.

    The network is spent afterwards: its frozen weights may have lost precision.
    """
    # oneDNN compiles a kernel for each shape of product, and batches come in more shapes than it keeps.
    os.environ.setdefault("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "16384")
    member = recipe.members[name]
    accelerator = Accelerator()
    device, workers = accelerator.device, accelerator.num_processes
    half = _has_bfloat16(device)
    if half:
        _halve_frozen(network)
    posts = sum(count for _, count in lessons.pools)
    per_epoch = math.ceil(math.ceil(posts / member.schedule.batch_size) / workers)
    steps = per_epoch * member.schedule.epochs
    groups = list(_parameter_groups(network.to(device), member.schedule))
    model, optimizer = accelerator.prepare(network, torch.optim.AdamW(groups, fused=True))
    step = _restore(checkpoint, network, optimizer)
    targets = {
        task: torch.tensor(t, dtype=torch.float32, device=device) for task, t in lessons.targets.items()
    }
    weights = {
        task: torch.tensor(w, dtype=torch.float32, device=device) for task, w in lessons.weights.items()
    }
    inputs = Inputs(network, device)
    model.train()
    saved_at, recent = time.monotonic(), math.nan
    bar = tqdm(desc=name, total=steps, initial=step, unit="step", mininterval=2, smoothing=0.02)
    bar.disable = not accelerator.is_main_process
    for epoch in range(step // per_epoch, member.schedule.epochs):
        # All chance is seeded by position, so a resumed run takes the steps that an unbroken one would.
        random = Random(f"{recipe.seed} {epoch}")
        tokens = _tokens(
            tokenizer, [recipe.text(t) for t in augmented(lessons, member.augment, random)], member
        )
        lengths = {row: len(tokens[row]) for row in lessons.epoch(random)}
        batches = plan(lengths, member.schedule.batch_size, random)
        inputs.keep(tokens)
        for turn in range(step % per_epoch, per_epoch):
            rows = batches[(turn * workers + accelerator.process_index) % len(batches)]
            torch.manual_seed((recipe.seed * steps + step) * workers + accelerator.process_index)
            with torch.autocast(device.type, torch.bfloat16, enabled=half):
                outputs = model(*inputs([tokens[row] for row in rows]))
            batch = [{task: table[rows] for task, table in tables.items()} for tables in (targets, weights)]
            loss = total_loss(outputs, batch[0], batch[1], member, TAXONOMIES[recipe.taxonomy])
            if not loss.isfinite():
                raise ModelError(f"Training diverged at step {step}. Lower schedule.learning_rate.")
            accelerator.backward(loss)
            accelerator.clip_grad_norm_(model.parameters(), 1.0)
            for group in optimizer.param_groups:
                group["lr"] = group["peak"] * _rate(step, steps, member.schedule.warmup)
            optimizer.step()
            optimizer.zero_grad()
            step += 1
            recent = loss.item() if math.isnan(recent) else 0.98 * recent + 0.02 * loss.item()
            bar.set_postfix_str(f"loss {recent:.3f}", refresh=False)
            bar.update()
            if accelerator.is_main_process and time.monotonic() - saved_at > CHECKPOINT_SECONDS:
                _save(checkpoint, network, optimizer, step)
                saved_at = time.monotonic()
    bar.close()
    return network.learned()


def _tokens(tokenizer: Tokenizer, texts: list[str], member: Member) -> list[tuple[int, ...]]:
    limit = member.schedule.max_tokens
    encoded = (encoding.ids for encoding in tokenizer.encode_batch_fast(texts))
    return [(*ids[:-1][: limit - 1], ids[-1]) for ids in encoded]


def _rate(step: int, steps: int, warmup: float) -> float:
    """A linear rise, then a linear fall."""
    rising = max(1, round(warmup * steps))
    return min((step + 1) / rising, (steps - step) / max(1, steps - rising))


def _parameter_groups(network: Network, schedule: Schedule) -> Iterator[dict[str, Any]]:
    below = [network.embeddings, *network.layers]
    rates = [schedule.learning_rate * schedule.layer_decay**above for above in reversed(range(len(below)))]
    rates.append(schedule.head_learning_rate or schedule.learning_rate)
    for module, rate in zip([*below, network.readouts], rates, strict=True):
        for matrices in (True, False):
            if own := [p for p in module.parameters() if p.requires_grad and (p.ndim > 1) == matrices]:
                yield {"params": own, "peak": rate, "weight_decay": schedule.weight_decay * matrices}


def _has_bfloat16(device: torch.device) -> bool:
    """Whether the hardware multiplies bfloat16 itself, which is several times faster than float32."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return device.type == "cpu" and bool(torch.cpu.get_capabilities().get("avx512_bf16"))


def _halve_frozen(network: Network) -> None:
    """Autocast would convert these again at every step."""
    for module in network.modules():
        if isinstance(module, nn.Linear) and not module.weight.requires_grad:
            module.to(torch.bfloat16)


def _save(path: Path, network: Network, optimizer: Any, step: int) -> None:
    unfinished = path.with_suffix(".unfinished")
    torch.save({"weights": network.learned(), "optimizer": optimizer.state_dict(), "step": step}, unfinished)
    unfinished.replace(path)


def _restore(path: Path, network: Network, optimizer: Any) -> int:
    if not path.exists():
        return 0
    state = torch.load(path, map_location="cpu", weights_only=True)
    network.load_learned(state["weights"])
    optimizer.load_state_dict(state["optimizer"])
    return state["step"]
