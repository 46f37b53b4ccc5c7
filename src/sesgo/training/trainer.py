"""The one training loop."""

import math
import os
import time
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path
from random import Random
from typing import Any

import torch
from accelerate import Accelerator
from peft.tuners.lora import LoraLayer
from torch import Tensor, nn
from tqdm import tqdm

from sesgo.errors import ModelError, RecipeError
from sesgo.recipes.members import Schedule
from sesgo.training.tower import Tower

CHECKPOINT_SECONDS = 120


class Course(nn.Module):
    """A network with what it should learn. Called with a batch of rows, it gives their loss."""

    network: nn.Module
    posts: int
    """The rows in an epoch."""
    in_bfloat16 = False

    def plan(self, size: int, random: Random) -> list[list[int]]:
        """An epoch's batches."""
        raise NotImplementedError

    @property
    def device(self) -> torch.device:
        return next(self.parameters()).device

    def fast(self) -> torch.autocast:
        """The context in which to run the network. Losses stay outside it, in float32."""
        return torch.autocast(self.device.type, torch.bfloat16, enabled=self.in_bfloat16)


def fit(course: Course, schedule: Schedule, seed: int, name: str, checkpoint: Path) -> dict[str, Tensor]:
    """Train, from the checkpoint if there is one, and return the network's learned weights.

    The network is spent afterwards: its frozen weights may have lost precision.
    """
    # oneDNN compiles a kernel for each shape of product, and batches come in more shapes than it keeps.
    os.environ.setdefault("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "16384")
    accelerator = Accelerator()
    workers = accelerator.num_processes
    course.in_bfloat16 = _has_bfloat16(accelerator.device)
    if course.in_bfloat16:
        _halve_frozen(course)
    per_epoch = math.ceil(math.ceil(course.posts / schedule.batch_size) / workers)
    steps = per_epoch * schedule.epochs
    groups = _parameter_groups(course.to(accelerator.device), schedule)
    model, optimizer = accelerator.prepare(course, torch.optim.AdamW(groups, fused=True))
    step = _restore(checkpoint, course, optimizer)
    model.train()
    saved_at, recent = time.monotonic(), math.nan
    bar = tqdm(desc=name, total=steps, initial=step, unit="step", mininterval=2, smoothing=0.02)
    bar.disable = not accelerator.is_main_process
    for epoch in range(step // per_epoch, schedule.epochs):
        # All chance is seeded by position, so a resumed run takes the steps that an unbroken one would.
        batches = course.plan(schedule.batch_size, Random(f"{seed} {epoch}"))
        for turn in range(step % per_epoch, per_epoch):
            torch.manual_seed((seed * steps + step) * workers + accelerator.process_index)
            loss = model(batches[(turn * workers + accelerator.process_index) % len(batches)])
            if not loss.isfinite():
                raise ModelError(f"Training diverged at step {step}. Lower schedule.learning_rate.")
            accelerator.backward(loss)
            accelerator.clip_grad_norm_(model.parameters(), 1.0)
            for group in optimizer.param_groups:
                group["lr"] = group["peak"] * _rate(step, steps, schedule.warmup)
            optimizer.step()
            optimizer.zero_grad()
            step += 1
            recent = loss.item() if math.isnan(recent) else 0.98 * recent + 0.02 * loss.item()
            bar.set_postfix_str(f"loss {recent:.3f}", refresh=False)
            bar.update()
            if accelerator.is_main_process and time.monotonic() - saved_at > CHECKPOINT_SECONDS:
                _save(checkpoint, course, optimizer, step)
                saved_at = time.monotonic()
    bar.close()
    return learned(course.network)


def learned(module: nn.Module) -> dict[str, Tensor]:
    """The weights that training changes."""
    return {name: weight.detach().cpu() for name, weight in module.named_parameters() if weight.requires_grad}


def load_learned(module: nn.Module, weights: Mapping[str, Tensor]) -> None:
    if weights.keys() != learned(module).keys():
        raise RecipeError("The saved weights do not belong to this recipe's network.")
    module.load_state_dict(weights, strict=False)


def _rate(step: int, steps: int, warmup: float) -> float:
    """A linear rise, then a linear fall."""
    rising = max(1, round(warmup * steps))
    return min((step + 1) / rising, (steps - step) / max(1, steps - rising))


def _parameter_groups(course: Course, schedule: Schedule) -> list[dict[str, Any]]:
    rates = {
        weight: schedule.learning_rate * schedule.layer_decay**above
        for tower in course.modules()
        if isinstance(tower, Tower)
        for above, module in enumerate(reversed([tower.embeddings, *tower.layers]))
        for weight in module.parameters()
    }
    groups = defaultdict(list)
    for weight in course.parameters():
        if weight.requires_grad:
            rate = rates.get(weight, schedule.head_learning_rate or schedule.learning_rate)
            groups[rate, schedule.weight_decay * (weight.ndim > 1)].append(weight)
    return [{"params": own, "peak": rate, "weight_decay": decay} for (rate, decay), own in groups.items()]


def _has_bfloat16(device: torch.device) -> bool:
    """Whether the hardware multiplies bfloat16 itself, which is several times faster than float32."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return device.type == "cpu" and bool(torch.cpu.get_capabilities().get("avx512_bf16"))


def _halve_frozen(course: Course) -> None:
    """Autocast would convert these again at every step."""
    for module in course.modules():
        if isinstance(module, nn.Linear) and not module.weight.requires_grad:
            module.to(torch.bfloat16)
        elif isinstance(module, LoraLayer):  # It would widen each input, only for autocast to halve it.
            module.cast_input_dtype_enabled = False


def _save(path: Path, course: Course, optimizer: Any, step: int) -> None:
    unfinished = path.with_suffix(".unfinished")
    torch.save({"weights": learned(course), "optimizer": optimizer.state_dict(), "step": step}, unfinished)
    unfinished.replace(path)


def _restore(path: Path, course: Course, optimizer: Any) -> int:
    if not path.exists():
        return 0
    state = torch.load(path, map_location="cpu", weights_only=True)
    load_learned(course, state["weights"])
    optimizer.load_state_dict(state["optimizer"])
    return state["step"]
