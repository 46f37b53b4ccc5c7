"""A test of the picture's path with real weights. Its scores say nothing about real memes."""

import json
from random import Random

from PIL import Image, ImageDraw

from sesgo import Detector, recipes
from sesgo.analysis.evaluation import evaluate
from sesgo.benchmarks.selection import select
from sesgo.training.run import train

CAPTIONS = (
    ["It is raining", "The storm has come", "Snow is falling"],
    ["Dinner is ready", "I baked a cake", "The soup is hot"],
)


def test_early_fusion_learns_a_label_that_needs_both_picture_and_caption(tmp_path):
    """The label is yes for a circle with a caption about food, and for a square with one about weather."""
    random, items = Random(0), {}
    (tmp_path / "memes").mkdir()
    for number in range(100):
        is_round, is_food = number // 2 % 2, number % 2
        picture = Image.new("RGB", (160, 120), tuple(random.choices(range(200, 256), k=3)))
        left, top, size = random.randrange(30, 50), random.randrange(10, 30), random.randrange(50, 80)
        draw = ImageDraw.Draw(picture)
        (draw.ellipse if is_round else draw.rectangle)(
            [left, top, left + size, top + size], tuple(random.choices(range(150), k=3))
        )
        picture.save(tmp_path / "memes" / f"{number}.png")
        items[number] = {
            "lang": "en",
            "text": f"{random.choice(CAPTIONS[is_food])} at house number {number}",
            "meme": f"{number}.png",
            "path_memes": f"memes/{number}.png",
            "labels_task4": ["YES" if is_round == is_food else "NO"] * 6,
        }
    (tmp_path / "EXIST2024_training.json").write_text(json.dumps(items))
    settings = [
        "encoder.name=sentence-transformers/all-MiniLM-L6-v2",
        "meme.image_encoder=facebook/dinov2-small",
        "grid.task={intention=false, category=false}",
        "schedule={epochs=15, batch_size=16}",
    ]
    accuracy = {}
    for inputs in ("text", "image", "early"):
        recipe = recipes.load(f"mmici-meme-{inputs}-general", settings)
        train(recipe, tmp_path, tmp_path / inputs, checkpoints=tmp_path / "checkpoints")
        detector = Detector(tmp_path / inputs)
        accuracy[inputs] = evaluate(detector, select(tmp_path, detector.taxonomy))["accuracy"]
    assert accuracy["early"] >= 0.9 and max(accuracy["text"], accuracy["image"]) <= 0.75
