"""Compare Sesgo's trainer with a default transformers Trainer, on one encoder and the same EDOS posts.

    python benchmarks/trainer.py DATA_FOLDER

Both take batches of 32, and otherwise their defaults. Loading is not timed.
"""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

import transformers
from timing import seconds

from sesgo import recipes
from sesgo.taxonomy import EDOS
from sesgo.training.corpus import Corpus
from sesgo.training.courses import TextCourse
from sesgo.training.members import build
from sesgo.training.targets import lessons
from sesgo.training.trainer import fit

parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
parser.add_argument("data", type=Path, help="a folder that holds EDOS")
parser.add_argument("--posts", type=int, default=1280)
arguments = parser.parse_args()

recipe = recipes.load("baseline", ["schedule.epochs=1", f"data.edos.limit={arguments.posts}"])
member, corpus = recipe.members["main"], Corpus(recipe, arguments.data)
sets = corpus.draw(member.data, corpus.available(member))
with TemporaryDirectory() as folder:
    course = TextCourse(
        build(recipe, "main"), lessons(member, sets, EDOS, None, Path(folder)), member, EDOS, recipe.text
    )
    ours = arguments.posts / seconds(fit, course, member.schedule, 0, "Sesgo", Path(folder, "checkpoint"))

    tokenizer = transformers.AutoTokenizer.from_pretrained(member.encoder.name)
    posts = [
        {**tokenizer(post.text, truncation=True, max_length=128), "label": int(post.targets["sexist"][1])}
        for post in sets["edos"]
    ]
    print(f"Sesgo: {ours:.0f} posts a second")
    settings = {
        "num_train_epochs": 1,
        "save_strategy": "no",
        "per_device_train_batch_size": member.schedule.batch_size,
    }
    trainer = transformers.Trainer(
        transformers.AutoModelForSequenceClassification.from_pretrained(member.encoder.name),
        transformers.TrainingArguments(folder, **settings),
        train_dataset=posts[: arguments.posts // 4],  # It is slow, and its pace is steady.
        processing_class=tokenizer,
    )
    theirs = arguments.posts // 4 / seconds(trainer.train)
    print(f"Trainer: {theirs:.0f} posts a second. Sesgo is {ours / theirs:.1f} times as fast.")
