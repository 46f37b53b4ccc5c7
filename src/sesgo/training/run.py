"""From a recipe and a folder of data to a saved model."""

import hashlib
import shutil
import sys
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

import torch
from accelerate import PartialState
from safetensors.torch import load_file, save_file
from tokenizers import Tokenizer

from sesgo import benchmarks, bundle
from sesgo.analysis.audit import audit, describe
from sesgo.bundle import DataUse, Manifest
from sesgo.errors import RecipeError
from sesgo.recipes.schema import Recipe
from sesgo.records import Example
from sesgo.runtime import Detector
from sesgo.runtime.engine import Engine
from sesgo.taxonomy import TAXONOMIES
from sesgo.training.corpus import Corpus, Sets
from sesgo.training.encoders import load_encoder
from sesgo.training.export import check, export
from sesgo.training.network import Network
from sesgo.training.targets import lessons
from sesgo.training.trainer import fit
from sesgo.training.tuning import tune

_CHECKED_POSTS = 48


class Trained(NamedTuple):
    """One member after training."""

    weights: Path
    texts: list[str]
    """What its vocabulary is fitted to."""
    sets: Sets


def train(
    recipe: Recipe, data: Path, output: Path, *, checkpoints: Path | None = None, limit: int | None = None
) -> Manifest | None:
    """Train, export, tune and save. Under `accelerate launch`, only the first process returns a manifest.

    An interrupted run resumes from `checkpoints`. By default they lie beside the output until it is written.
    """
    bundle.check_replaceable(output)
    work = checkpoints or output.resolve().with_name(f"{output.resolve().name}.checkpoints")
    corpus = Corpus(recipe, data, limit=limit)
    development = corpus.development  # Read first, so that a fault in it shows before hours of training.
    trained = {name: train_member(recipe, name, corpus, work) for name in recipe.members}
    if not PartialState().is_main_process:
        return None

    taxonomy = TAXONOMIES[recipe.taxonomy]
    examples = [example for own in development.values() for example in own]
    probes = [recipe.text(e.text) for e in examples[:: max(1, len(examples) // _CHECKED_POSTS)]]
    with bundle.staged(output) as folder:
        members = []
        for name, (weights, texts, _) in trained.items():
            network, tokenizer = build(recipe, name, texts)
            network.load_learned(load_file(weights))
            members.append(export(network, tokenizer, name, recipe.members[name], folder))
            gap = check(network, tokenizer, Engine(folder, members[-1], taxonomy), probes, taxonomy)
            print(f"{name}: the export's scores are within {gap:.4f} of torch's on average.", file=sys.stderr)
            if recipe.members[name].encoder.lora:
                shutil.copyfile(weights, folder / f"{name}.safetensors")
        used: dict[str, dict[str, Example]] = defaultdict(dict)
        for *_, sets in trained.values():
            for name, own in sets.items():
                used[name] |= {example.id: example for example in own}
        manifest = Manifest(
            name=recipe.name,
            taxonomy=taxonomy,
            normalizer=recipe.text,
            members=tuple(members),
            data=tuple(_use(name, len(own)) for name, own in used.items() if own),
            recipe=recipe.model_dump(mode="json") | ({"limit": limit} if limit else {}),
        )
        training = {name: list(own.values()) for name, own in used.items()}
        manifest = tune(folder, manifest, recipe.tuning, development, training)
        bundle.save(folder, manifest)
        with (folder / bundle.CARD).open("a", encoding="utf-8") as card:
            card.write(f"\n## Audit\n\n{describe(audit(Detector(folder)), failures=True)}\n")
    if checkpoints is None:
        shutil.rmtree(work)
    return manifest


def train_member(recipe: Recipe, name: str, corpus: Corpus, work: Path) -> Trained:
    """Train one member, unless `work` already holds its weights."""
    member = recipe.members[name]
    taxonomy = TAXONOMIES[recipe.taxonomy]
    available = corpus.available(member)
    sets = corpus.draw(member, available)
    texts = (
        [recipe.text(e.text) for own in available.values() for e in own] if member.encoder.vocabulary else []
    )
    teacher = (
        Detector(recipe.teacher) if recipe.teacher and any(d.teacher for d in member.data.values()) else None
    )
    if teacher and teacher.taxonomy != taxonomy:
        raise RecipeError(f"The teacher {recipe.teacher} does not have this recipe's labels.")
    work.mkdir(parents=True, exist_ok=True)
    with PartialState().main_process_first():
        taught = lessons(member, sets, taxonomy, teacher, work)

    # A checkpoint's name holds everything that shapes the run, so a changed run never resumes from it.
    settings = member.model_dump_json(exclude={"languages": True, "encoder": {"smooth"}})
    shape = hashlib.sha256(repr((settings, recipe.seed, recipe.text, taught.examples, texts)).encode())
    for table in taught.targets.values():
        shape.update(table.tobytes())
    weights = work / f"{name}-{shape.hexdigest()[:16]}.safetensors"
    if not weights.exists():
        checkpoint = weights.with_suffix(".checkpoint")
        learned = fit(*build(recipe, name, texts), taught, recipe, name, checkpoint)
        if PartialState().is_main_process:
            # Adapters ship in the package, so they are kept at half the size.
            kind = torch.float16 if member.encoder.lora else torch.float32
            save_file(
                {key: value.to(kind) for key, value in learned.items()}, checkpoint.with_suffix(".unfinished")
            )
            checkpoint.with_suffix(".unfinished").replace(weights)
            checkpoint.unlink(missing_ok=True)
    return Trained(weights, texts, sets)


def build(recipe: Recipe, name: str, texts: list[str]) -> tuple[Network, Tokenizer]:
    """A member's untrained network, and its tokenizer."""
    member = recipe.members[name]
    encoder, tokenizer = load_encoder(member.encoder, texts, lowercase=recipe.text.lowercase)
    torch.manual_seed(recipe.seed)
    return Network(encoder, member, TAXONOMIES[recipe.taxonomy]), tokenizer


def _use(name: str, posts: int) -> DataUse:
    data_set = benchmarks.DATA_SETS[name]
    return DataUse(name=name, credit=data_set.credit, terms=data_set.terms, posts=posts)
