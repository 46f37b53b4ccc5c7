"""The training loss."""

from collections.abc import Mapping, Sequence

import torch
import torch.nn.functional as F
from torch import Tensor

from sesgo.recipes.schema import Member
from sesgo.taxonomy import Task, Taxonomy
from sesgo.training.network import Logits


def task_loss(logits: Tensor, targets: Tensor, weights: Tensor, task: Task) -> Tensor:
    """Cross-entropy against (posts, labels) shares. A post without a label has weight 0 and adds nothing."""
    if task.multiple:
        per_post = F.binary_cross_entropy_with_logits(logits, targets, reduction="none").mean(dim=1)
    else:
        per_post = F.cross_entropy(logits, targets, reduction="none")
    # Dividing by the labelled posts would let a batch with one of them pull as hard as a full one.
    return (per_post * weights).mean()


def total_loss(
    outputs: Sequence[Logits],
    targets: Mapping[str, Tensor],
    weights: Mapping[str, Tensor],
    member: Member,
    taxonomy: Taxonomy,
) -> Tensor:
    """The weighted sum over tasks, at each early exit and at the top."""
    shares = [member.schedule.exit_weight] * (len(outputs) - 1) + [1.0]
    terms = [
        share * head.weight * task_loss(logits[name], targets[name], weights[name], taxonomy[name])
        for share, logits in zip(shares, outputs, strict=True)
        for name, head in member.heads.items()
    ]
    return torch.stack(terms).sum()
