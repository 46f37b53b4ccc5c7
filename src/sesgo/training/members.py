"""Train and export each member of a recipe. Whatever is finished is kept in the folder of checkpoints."""

import shutil
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import torch
from accelerate import PartialState

from sesgo import bundle
from sesgo.benchmarks import hurtlex
from sesgo.bundle import Manifest, SavedMember
from sesgo.errors import RecipeError
from sesgo.recipes.members import Member, Meme, Pretraining, Schedule
from sesgo.recipes.schema import Recipe
from sesgo.records import Example
from sesgo.runtime import Detector
from sesgo.runtime.scorer import Scorer
from sesgo.taxonomy import TAXONOMIES
from sesgo.text.lexicon import CATEGORIES, Lexicon
from sesgo.training import memes
from sesgo.training.batches import States
from sesgo.training.corpus import Corpus, Sets
from sesgo.training.courses import TextCourse, VectorCourse
from sesgo.training.encoders import load_encoder, load_masking_head
from sesgo.training.export import check, export
from sesgo.training.graphs import Traces
from sesgo.training.masking import MaskingCourse
from sesgo.training.memo import digest
from sesgo.training.network import Network, Partner
from sesgo.training.preparation import prepared, selected
from sesgo.training.start import Start
from sesgo.training.targets import Lessons, lessons
from sesgo.training.tower import Tower
from sesgo.training.trainer import Course, fit, load_learned
from sesgo.training.weights import load_weights, save_weights

_CHECKED_POSTS = 48
_NOT_IN_TRAINING: Any = dict.fromkeys(["languages", "view", "helper"], True) | {
    key: {"smooth", "static"} for key in ("encoder", "paired")
}


@dataclass(frozen=True)
class Trained:
    weights: Path
    sets: list[Sets]
    """The posts that it learned from: those with labels first."""
    export: Callable[[Path], SavedMember]
    """Writes its files to a folder."""


def build(recipe: Recipe, name: str, texts: Sequence[str] = (), lexicon: Lexicon | None = None) -> Network:
    """A member's untrained network. A pruned vocabulary is fitted to `texts`."""
    member = recipe.members[name]
    torch.manual_seed(recipe.seed)
    loaded = load_encoder(member.encoder, texts, lowercase=recipe.text.lowercase)
    second = member.paired and load_encoder(member.paired, texts, lowercase=recipe.text.lowercase)
    torch.manual_seed(recipe.seed)
    partner = Partner(*second, member.paired) if member.paired and second else None
    return Network(*loaded, member, TAXONOMIES[recipe.taxonomy], partner, lexicon)


class Workshop:
    def __init__(self, recipe: Recipe, corpus: Corpus, work: Path) -> None:
        self._recipe, self._corpus, self._work = recipe, corpus, work
        self._taxonomy = TAXONOMIES[recipe.taxonomy]
        self._trained: dict[str, Trained] = {}
        self._traces: Traces = {}
        # The members of an ensemble often read the same posts through the same frozen layers.
        self._states: dict[str, States] = {}
        work.mkdir(parents=True, exist_ok=True)

    def train(self, name: str) -> Trained:
        """Train one member, unless its weights are already there."""
        if name not in self._trained:
            member = self._recipe.members[name]
            for other in set(member.consults) & set(self._recipe.members):
                self.train(other)
            available = self._corpus.available(member)
            drawn = self._corpus.draw(member.data, available)
            with PartialState().main_process_first():
                sets = prepared(member, drawn, self._taxonomy, self._recipe.seed, self._consult, self._work)
                taught = lessons(member, sets, self._taxonomy, self._teacher(member), self._work)
            if member.meme:
                self._trained[name] = self._train_on_vectors(name, member.meme, taught, drawn)
            else:
                self._trained[name] = self._train_on_text(name, taught, drawn, available)
        return self._trained[name]

    def _train_on_text(self, name: str, taught: Lessons, drawn: Sets, available: Sets) -> Trained:
        recipe, member = self._recipe, self._recipe.members[name]
        prunes = member.encoder.vocabulary or (member.paired and member.paired.vocabulary)
        texts = self._texts(_flat(available)) if prunes else []
        lexicon = self._lexicon(member.lexicon, _flat(drawn)) if member.lexicon else None
        with PartialState().main_process_first():
            unlabelled = (
                selected(member.unlabelled, self._corpus, self._consult, self._work)
                if member.unlabelled
                else {}
            )
        pretrained, read = self._pretrain(member, member.pretraining) if member.pretraining else (None, {})
        start = Start(member.start, member.encoder) if member.start else None

        def course() -> Course:
            network = build(recipe, name, texts, lexicon)
            if pretrained:
                network.load_state_dict(load_weights(pretrained), strict=False)
            if start:
                start.apply(network, name)
            encoder = digest(member.encoder, texts)
            states = self._states.get(encoder, {})
            self._states = {encoder: states}
            return TextCourse(network, taught, member, self._taxonomy, recipe.text, _flat(unlabelled), states)

        origin = start.checksum if start else pretrained and pretrained.name
        weights = self._fit_member(name, taught, course, texts, lexicon, _flat(unlabelled), origin)

        def write(folder: Path) -> SavedMember:
            self._states = {}  # Exporting needs the memory.
            network = build(recipe, name, texts, lexicon)
            load_learned(network, load_weights(weights))
            saved = export(network, name, member, folder, self._traces)
            self._check(network, saved, folder)
            if member.encoder.lora and not member.is_assembled:
                shutil.copyfile(weights, folder / f"{name}.safetensors")
            return saved

        return Trained(weights, [drawn, unlabelled, read], write)

    def _train_on_vectors(self, name: str, meme: Meme, taught: Lessons, drawn: Sets) -> Trained:
        member = self._recipe.members[name]
        with PartialState().main_process_first():
            parts = memes.parts_of(member, meme, taught.examples, self._work)
            vectors = memes.vectors_of(parts, taught.examples, self._recipe.text, self._work)
        width = vectors.shape[1]

        def course() -> Course:
            torch.manual_seed(self._recipe.seed)
            heads = memes.build_heads(width, member, self._taxonomy)
            return VectorCourse(heads, vectors, taught, member, self._taxonomy)

        weights = self._fit_member(name, taught, course, vectors.sum(axis=1).tolist())

        def write(folder: Path) -> SavedMember:
            heads = memes.build_heads(width, member, self._taxonomy)
            load_learned(heads, load_weights(weights))
            return memes.export_meme(heads, width, parts, name, member, self._work, folder)

        return Trained(weights, [drawn], write)

    def _pretrain(self, member: Member, spec: Pretraining) -> tuple[Path, Sets]:
        """Members with the same encoder and settings share the result."""
        sets = self._corpus.unlabelled(spec.data)
        texts = self._texts(_flat(sets))

        def course() -> Course:
            torch.manual_seed(self._recipe.seed)
            tower = Tower(*load_encoder(member.encoder), member.encoder)
            return MaskingCourse(tower, load_masking_head(member.encoder), texts, spec)

        encoder = member.encoder.model_dump_json(
            exclude={"smooth", "static", "pooling", "centre"}, exclude_defaults=True
        )
        shape = digest(encoder, spec.model_dump_json(exclude_defaults=True), self._recipe.seed, texts)
        return self._fit("pretraining", shape, course, spec.schedule), sets

    def _fit_member(self, name: str, taught: Lessons, course: Callable[[], Course], *more: object) -> Path:
        member = self._recipe.members[name]
        settings = member.model_dump_json(exclude=_NOT_IN_TRAINING, exclude_defaults=True)
        posts = [(example.text, example.language) for example in taught.examples]
        tables = [table.tolist() for table in (*taught.targets.values(), *taught.weights.values())]
        shape = digest(settings, self._recipe.seed, self._recipe.text, posts, tables, *more)
        return self._fit(name, shape, course, member.schedule)

    def _fit(self, name: str, shape: str, course: Callable[[], Course], schedule: Schedule) -> Path:
        """`shape` stands for all that shapes the run, so a changed run never resumes from an earlier one."""
        weights = self._work / f"{name}-{shape}.safetensors"
        done = weights.exists()
        PartialState().wait_for_everyone()
        if not done:
            checkpoint, unfinished = weights.with_suffix(".checkpoint"), weights.with_suffix(".unfinished")
            learned = fit(course(), schedule, self._recipe.seed, name, checkpoint)
            if PartialState().is_main_process:
                save_weights(learned, unfinished)
                unfinished.replace(weights)
                checkpoint.unlink(missing_ok=True)
            PartialState().wait_for_everyone()
        return weights

    def _consult(self, name: str) -> Detector:
        if name not in self._recipe.members:
            return self._alike(Detector(name))
        trained = self.train(name)
        folder = trained.weights.with_suffix(".model")
        if not folder.exists():
            with bundle.staged(folder) as new:
                bundle.save(new, self._alone(trained.export(new)))
        return Detector(folder)

    def _teacher(self, member: Member) -> Detector | None:
        if not (self._recipe.teacher and any(data.teacher for data in member.data.values())):
            return None
        teacher = self._alike(Detector(self._recipe.teacher))
        if missing := set(member.heads) - set(teacher.taxonomy.names):
            raise RecipeError(f"The teacher {self._recipe.teacher} does not answer {min(missing)!r}.")
        return teacher

    def _alike(self, model: Detector) -> Detector:
        if model.taxonomy.meaning != self._taxonomy.meaning or set(model.taxonomy.tasks) - set(
            self._taxonomy.tasks
        ):
            raise RecipeError(f"The model {model.name} does not have this recipe's labels.")
        return model

    def _alone(self, saved: SavedMember) -> Manifest:
        """A model of one member."""
        names = self._recipe.members[saved.name].targets
        taxonomy = replace(self._taxonomy, tasks=tuple(t for t in self._taxonomy.tasks if t.name in names))
        member = saved.model_copy(update={"view": None, "languages": {"en": 1.0, "es": 1.0}})
        return Manifest(name=saved.name, taxonomy=taxonomy, normalizer=self._recipe.text, members=(member,))

    def _check(self, network: Network, saved: SavedMember, folder: Path) -> None:
        examples = [e for e in _flat(self._corpus.development) if e.language in saved.languages]
        if examples := examples[:: max(1, len(examples) // _CHECKED_POSTS)]:
            texts, languages = self._texts(examples), [example.language for example in examples]
            (scores,) = Scorer(folder, self._alone(saved)).each_member(texts, languages)
            gap = check(network, scores, texts, languages, self._taxonomy)
            print(
                f"{saved.name}: the export's scores are within {gap:.4f} of torch's on average.",
                file=sys.stderr,
            )

    def _lexicon(self, place: str, examples: list[Example]) -> Lexicon:
        root = self._corpus.root if place == "hurtlex" else Path(place)
        lexicon = Lexicon.of(hurtlex.entries(root, CATEGORIES))
        return lexicon.fitted(self._texts(examples), [example.language for example in examples])

    def _texts(self, examples: list[Example]) -> list[str]:
        return [self._recipe.text(example.text) for example in examples]


def _flat(sets: Sets) -> list[Example]:
    return [example for own in sets.values() for example in own]
