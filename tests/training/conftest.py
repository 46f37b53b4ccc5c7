import csv
import json
from functools import cache
from random import Random

import pytest
import torch
import transformers
from PIL import Image
from tokenizers import Tokenizer, models, pre_tokenizers, processors, trainers

from sesgo import benchmarks
from sesgo.benchmarks import edos
from sesgo.taxonomy import EDOS, EXIST_MEMES, EXIST_TWEETS

SIZES = {"hidden_size": 32, "intermediate_size": 64, "num_attention_heads": 2}


@pytest.fixture(scope="session")
def tiny_tokenizer(tmp_path_factory):
    tokenizer = Tokenizer(models.Unigram())
    tokenizer.pre_tokenizer = pre_tokenizers.Metaspace()
    special = ["<s>", "<pad>", "</s>", "<unk>", "<mask>"]
    tokenizer.train_from_iterator(
        [
            example.text.lower()
            for example in benchmarks.load("written", tmp_path_factory.getbasetemp(), "dev")
        ],
        trainers.UnigramTrainer(
            vocab_size=1500, special_tokens=special, unk_token="<unk>", show_progress=False
        ),
    )
    tokenizer.post_processor = processors.TemplateProcessing(
        "<s> $A </s>", special_tokens=[("<s>", 0), ("</s>", 2)]
    )
    return tokenizer


@pytest.fixture(scope="session")
def encoder_of(tmp_path_factory, tiny_tokenizer):
    """Gives the folder of a small, untrained XLM-R with so many layers."""

    @cache
    def encoder_of(layers):
        folder = tmp_path_factory.mktemp("encoder")
        tiny_tokenizer.save(str(folder / "tokenizer.json"))
        config = transformers.XLMRobertaConfig(
            vocab_size=tiny_tokenizer.get_vocab_size(),
            num_hidden_layers=layers,
            max_position_embeddings=514,
            **SIZES,
        )
        torch.manual_seed(0)
        transformers.XLMRobertaModel(config).save_pretrained(folder)
        return folder

    return encoder_of


@pytest.fixture(scope="session")
def tiny_encoder(encoder_of):
    return encoder_of(2)


@pytest.fixture(scope="session")
def tiny_clip(tmp_path_factory, tiny_tokenizer):
    folder = tmp_path_factory.mktemp("clip")
    tiny_tokenizer.save(str(folder / "tokenizer.json"))
    config = transformers.CLIPConfig(
        text_config={
            "vocab_size": 1500,
            "num_hidden_layers": 1,
            "bos_token_id": 0,
            "eos_token_id": 2,
            **SIZES,
        },
        vision_config={"image_size": 32, "patch_size": 16, "num_hidden_layers": 1, **SIZES},
        projection_dim=16,
    )
    torch.manual_seed(0)
    transformers.CLIPModel(config).save_pretrained(folder)
    preprocessor = {"crop_size": 32, "size": 32, "image_mean": [0.5, 0.4, 0.3], "image_std": [0.2, 0.3, 0.4]}
    (folder / "preprocessor_config.json").write_text(json.dumps(preprocessor))
    return folder


@pytest.fixture(scope="session")
def invented(tmp_path_factory):
    """Every benchmark in its organisers' layout, from our own examples with invented votes and pictures."""
    root, random = tmp_path_factory.mktemp("data"), Random(0)
    posts = random.sample(benchmarks.load("written", root, "train"), 160)
    english = [post for post in posts if post.language == "en"]
    names = {t.name: dict(zip(t.labels, edos.OFFICIAL_LABELS[t.name], strict=True)) for t in EDOS.tasks}
    write(
        root / "edos" / edos.FILE,
        ["rewire_id", "text", "label_sexist", "label_category", "label_vector", "split"],
        (
            [p.id, p.text, *(names[t][p.hard[t][0]] if t in p.hard else "none" for t in EDOS.names), split]
            for p, split in zip(english, ["train", "train", "dev", "test"] * 99, strict=False)
        ),
    )
    kinds = EXIST_TWEETS["category"].labels
    rows = [
        [n, "twitter", p.language, p.text, random.choice(kinds) if "type" in p.hard else "non-sexist"]
        for n, p in enumerate(posts)
    ]
    for name, own in (("training", rows[:130]), ("test_labeled", rows[130:])):
        write(
            root / "exist2021" / f"EXIST2021_{name}.tsv", ["id", "source", "language", "text", "task2"], own
        )
    tweets = [voted(n, p, "tweet", "123", EXIST_TWEETS, random) for n, p in enumerate(posts)]
    memes = [voted(n, p, "text", "456", EXIST_MEMES, random) for n, p in enumerate(posts[:100])]
    (root / "exist-memes" / "memes").mkdir(parents=True)
    for meme in memes:
        meme |= {"meme": f"{meme['id_EXIST']}.png", "path_memes": f"memes/{meme['id_EXIST']}.png"}
        Image.new("RGB", (40, 30), tuple(random.choices(range(256), k=3))).save(
            root / "exist-memes" / meme["path_memes"]
        )
    (root / "exist-tweets").mkdir()
    for name, own in (
        ("tweets/EXIST2024_training", tweets[:130]),
        ("tweets/EXIST2024_dev", tweets[130:]),
        ("memes/EXIST2024_training", memes),
    ):
        (root / f"exist-{name}.json").write_text(json.dumps({item["id_EXIST"]: item for item in own}))
    for language, lemmas in (("EN", ["women", "shut up"]), ("ES", ["mujeres"])):
        write(
            root / "hurtlex" / f"hurtlex_{language}.tsv", ["lemma", "category"], ([w, "cds"] for w in lemmas)
        )
    write(
        root / "translations.csv", ["id", "text"], ([n, f"{p.text} traducido"] for n, p in enumerate(posts))
    )
    return root


def write(path, header, rows):
    path.parent.mkdir(exist_ok=True)
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, delimiter="\t" if path.suffix == ".tsv" else ",").writerows([header, *rows])


def voted(number, post, text_key, tasks, taxonomy, random):
    votes = [("type" in post.hard) != (random.random() < 0.15) for _ in range(6)]
    intention, category = (random.choice(task.labels).upper() for task in taxonomy.tasks[1:])
    return {
        "id_EXIST": str(number),
        "lang": post.language,
        text_key: f"{post.text}. It was said by someone that I met yesterday.",
        "gender_annotators": list("FFFMMM"),
        "age_annotators": ["18-22", "23-45", "46+"] * 2,
        "countries_annotators": random.choices(["Chile", "Spain"], k=6),
        f"labels_task{tasks[0]}": ["YES" if vote else "NO" for vote in votes],
        f"labels_task{tasks[1]}": [intention if vote else "-" for vote in votes],
        f"labels_task{tasks[2]}": [[category if vote else "-"] for vote in votes],
    }


@pytest.fixture(scope="session")
def tiny_recipe(tiny_encoder):
    """A recipe that needs no outside data."""
    path = tiny_encoder / "tiny.toml"
    path.write_text(f"""
        description = "A test."
        text.lowercase = true
        augment = [{{ kind = "noise", share = 0.2 }}]
        encoder = {{ name = '{tiny_encoder}', dropout = 0.1 }}
        heads = {{ sexist = {{}}, category.sum_of = "type", type.targets = "hard" }}
        schedule = {{ epochs = 2, learning_rate = 3e-3, max_tokens = 32 }}
        data.written.limit = 200
        tuning.data.written = {{ split = "dev", limit = 200 }}
    """)
    return str(path)
