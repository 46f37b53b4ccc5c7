"""From a recipe and a folder of data to a saved model."""

import shutil
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from accelerate import Accelerator

from sesgo import benchmarks, bundle
from sesgo.analysis.audit import audit, describe
from sesgo.benchmarks import hurtlex
from sesgo.bundle import DataUse, Manifest
from sesgo.errors import InputError
from sesgo.recipes.members import Encoder
from sesgo.recipes.schema import Recipe
from sesgo.records import Example
from sesgo.runtime import Detector
from sesgo.training.corpus import Corpus, Sets
from sesgo.training.encoders import check_reachable
from sesgo.training.members import Workshop
from sesgo.training.memes import traits_of, usual_panel
from sesgo.training.translation import marian_setting
from sesgo.training.tuning import tune

_AUDIT = """## Audit

Sesgo's written training examples were chosen partly from this audit's weak spots, so it flatters a model
that learned from them."""


def train(
    recipe: Recipe, data: Path, output: Path, *, checkpoints: Path | None = None, limit: int | None = None
) -> Manifest | None:
    """Train, export, tune and save. Under `accelerate launch`, only the first process returns a manifest.

    An interrupted run resumes from `checkpoints`. By default they lie beside the output until it is written.
    """
    accelerator = Accelerator()  # First, as it alone reads all of the launcher's settings.
    bundle.check_replaceable(output)
    corpus = Corpus(recipe, data, limit=limit)
    _look_ahead(recipe, corpus)
    work = checkpoints or output.resolve().with_name(f"{output.resolve().name}.checkpoints")
    workshop = Workshop(recipe, corpus, work)
    trained = [workshop.train(name) for name in recipe.saved]
    if not accelerator.is_main_process:
        return None

    labelled = _merged(each.sets[0] for each in trained)
    used = [
        _use(name, len(own), corpus)
        for name, own in _merged(s for each in trained for s in each.sets).items()
    ]
    if any(member.lexicon for member in recipe.saved.values()):
        used.append(DataUse(name="hurtlex", credit=hurtlex.CREDIT, terms=hurtlex.TERMS, posts=0))
    for_annotators = any(member.meme and member.meme.annotator for member in recipe.saved.values())
    voted = [example for own in labelled.values() for example in own] if for_annotators else []
    with bundle.staged(output) as folder:
        manifest = Manifest(
            name=recipe.name,
            taxonomy=recipe.labels,
            normalizer=recipe.text,
            members=tuple(each.export(folder) for each in trained),
            ensemble=recipe.ensemble,
            panel=tuple(map(dict, usual_panel(voted))),
            traits=tuple(traits_of(voted)),
            data=tuple(used),
            recipe=recipe.model_dump(mode="json") | ({"limit": limit} if limit else {}),
        )
        manifest = tune(folder, manifest, recipe.tuning, corpus.development, labelled)
        bundle.save(folder, manifest)
        if not manifest.sees_pictures:
            with (folder / bundle.CARD).open("a", encoding="utf-8") as card:
                card.write(f"\n{_AUDIT}\n\n{describe(audit(Detector(folder)), failures=True)}\n")
    if checkpoints is None:
        shutil.rmtree(work)
    return manifest


def _look_ahead(recipe: Recipe, corpus: Corpus) -> None:
    """Show a fault in the last member's data or encoder before hours are spent on the first."""
    settings: dict[Encoder, str] = {}
    for name, member in recipe.members.items():
        sets = corpus.available(member)
        for key, spec in (("encoder", member.encoder), ("paired", member.paired)):
            alone = f"=NAME_OR_FOLDER, or for this member alone --set members.{name}.{key}.name"
            if spec and (not member.meme or "text" in member.meme.inputs):
                settings.setdefault(spec, f"encoder.name{alone * (len(recipe.members) > 1)}")
        if member.sees_pictures:
            settings.setdefault(member.image_encoder, "meme.image_encoder")
            for example in (example for own in sets.values() for example in own):
                if not (example.image and example.image.is_file()):
                    raise InputError(
                        f"The picture of {example.id} is missing: {example.image or 'it has none'}."
                    )
        if member.translation and not member.translation.file:
            for language, model in member.translation.into.items():
                settings.setdefault(Encoder(name=model), marian_setting(language))
    for spec, setting in settings.items():
        check_reachable(spec, setting)


def _merged(all_sets: Iterable[Sets]) -> Sets:
    by_id: dict[str, dict[str, Example]] = defaultdict(dict)
    for sets in all_sets:
        for name, own in sets.items():
            by_id[name] |= {example.id: example for example in own}
    return {name: list(own.values()) for name, own in by_id.items() if own}


def _use(name: str, posts: int, corpus: Corpus) -> DataUse:
    data_set = benchmarks.DATA_SETS[name]
    return DataUse(
        name=name,
        credit=data_set.credit,
        terms=data_set.terms,
        posts=posts,
        with_holdout=corpus.uses_holdout(name),
    )
