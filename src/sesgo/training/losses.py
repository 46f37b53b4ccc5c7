"""The training losses."""

import torch.nn.functional as F
from torch import Tensor

from sesgo.taxonomy import Task

_TEMPERATURE = 2.5


def task_loss(logits: Tensor, targets: Tensor, weights: Tensor, task: Task) -> Tensor:
    """Cross-entropy against (posts, labels) shares. A post without a label has weight 0 and adds nothing."""
    if task.multiple:
        per_post = F.binary_cross_entropy_with_logits(logits, targets, reduction="none").mean(dim=1)
    else:
        per_post = F.cross_entropy(logits, targets, reduction="none")
    # Dividing by the labelled posts would let a batch with one of them pull as hard as a full one.
    return (per_post * weights).mean()


def class_confusion(logits: Tensor) -> Tensor:
    """Minimum Class Confusion (Jin et al. 2020) of (posts, labels) logits. It needs no labels."""
    scores = (logits / _TEMPERATURE).softmax(dim=1)
    entropy = -(scores * (scores + 1e-5).log()).sum(dim=1).detach()
    certainty = 1 + (-entropy).exp()
    confusion = (scores * (certainty / certainty.mean())[:, None]).T @ scores
    confusion = confusion / confusion.sum(dim=1, keepdim=True)
    return (confusion.sum() - confusion.trace()) / len(confusion)


def by_uncertainty(losses: Tensor, log_variances: Tensor) -> Tensor:
    """The sum of exp(-s) L + s (Kendall et al. 2018). A loss of 0 had no labelled post, and is skipped."""
    return (((-log_variances).exp() * losses + log_variances) * (losses > 0)).sum()
