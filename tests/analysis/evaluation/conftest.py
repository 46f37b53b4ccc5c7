import json

import numpy as np
import pytest
from onnx import TensorProto, helper, numpy_helper, save_model
from tokenizers import Tokenizer, models, pre_tokenizers

from sesgo import bundle
from sesgo.taxonomy import TAXONOMIES
from sesgo.text import Normalizer


@pytest.fixture(scope="session")
def keyword_model(tmp_path_factory):
    """Saves a real model whose answers are known: each keyword is sexist, with the labels given for it."""

    def save(taxonomy, **keywords):
        folder, taxonomy = tmp_path_factory.mktemp("model"), TAXONOMIES[taxonomy]
        tokenizer = Tokenizer(models.WordLevel({word: i for i, word in enumerate(["?", *keywords])}, "?"))
        tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
        tokenizer.save(str(folder / "tokenizer.json"))
        nodes, tables = [helper.make_node("Cast", ["input"], ["hidden"], to=TensorProto.FLOAT)], []
        for task in taxonomy.tasks:
            logits = [
                [{"no": 0}.get(label, 3 if label in own else -3) for label in task.labels]
                for own in [[], *(["yes", *labels.split()] for labels in keywords.values())]
            ]
            tables.append(numpy_helper.from_array(np.array(logits, np.float32), f"{task.name}.table"))
            nodes += [
                helper.make_node("Gather", [f"{task.name}.table", "input"], [f"{task.name}.words"]),
                helper.make_node("ReduceMax", [f"{task.name}.words"], [task.name], axes=[1], keepdims=0),
            ]
        inputs = [helper.make_tensor_value_info("input", TensorProto.INT64, None)]
        outputs = [
            helper.make_tensor_value_info(n, TensorProto.FLOAT, None) for n in [*taxonomy.names, "hidden"]
        ]
        graph = helper.make_graph(nodes, "keywords", inputs, outputs, tables)
        model = helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 17)])
        save_model(model, folder / "model.onnx")
        member = bundle.SavedMember(
            name="keywords",
            tokenizer="tokenizer.json",
            stages=(bundle.Stage(file="model.onnx"),),
            languages={"en": 1, "es": 1},
        )
        normalizer = Normalizer(lowercase=True)
        bundle.save(
            folder,
            bundle.Manifest(name=folder.name, taxonomy=taxonomy, normalizer=normalizer, members=(member,)),
        )
        return folder

    return save


@pytest.fixture(scope="session")
def edos_model(keyword_model):
    return keyword_model("edos", bossy="animosity stereotype", obey="threats incitement")


@pytest.fixture(scope="session")
def exist_model(keyword_model):
    return keyword_model(
        "exist-tweets", bossy="direct objectification sexual-violence", told="reported objectification"
    )


@pytest.fixture
def edos_data(tmp_path):
    stereotype = "sexist,3. animosity,3.2 immutable gender differences and gender stereotypes"
    threat = 'sexist,"1. threats, plans to harm and incitement",1.2 incitement and encouragement of harm'
    (tmp_path / "edos").mkdir()
    path = tmp_path / "edos" / "edos_labelled_aggregated.csv"
    path.write_text(
        "rewire_id,text,label_sexist,label_category,label_vector,split\n"
        f"e-1,Women are bossy,{stereotype},test\n"
        f"e-2,Make her obey,{threat},test\n"
        f"e-3,Someone should scare her,{threat},test\n"
        "e-4,Nice weather,not sexist,none,none,test\n"
        "e-5,My cat will not obey,not sexist,none,none,test\n"
        "e-6,Good morning,not sexist,none,none,train\n"
    )
    return path


@pytest.fixture
def exist_data(tmp_path):
    """A development file of tweets: two DIRECT, two REPORTED, two NO and a tie."""
    tweets = {
        "400001": ("en", "Women are bossy", "DIRECT", 6),
        "300001": ("es", "Ellas no saben mandar", "DIRECT", 5),
        "400002": ("en", "He told me that women are bossy", "REPORTED", 6),
        "400003": ("en", "He told me to smile", "REPORTED", 4),
        "400004": ("en", "Nice weather", "DIRECT", 0),
        "300002": ("es", "Buenos días", "DIRECT", 1),
        "400005": ("en", "So bossy", "DIRECT", 3),
    }
    items = {
        id: {
            "id_EXIST": id,
            "lang": language,
            "tweet": text,
            "labels_task1_1": ["YES"] * votes + ["NO"] * (6 - votes),
            "labels_task1_2": [intention] * votes + ["-"] * (6 - votes),
            "labels_task1_3": [["OBJECTIFICATION"]] * votes + [["-"]] * (6 - votes),
        }
        for id, (language, text, intention, votes) in tweets.items()
    }
    (tmp_path / "exist").mkdir()
    path = tmp_path / "exist" / "EXIST2025_dev.json"
    path.write_text(json.dumps(items))
    return path


@pytest.fixture
def exist2021_data(tmp_path):
    path = tmp_path / "EXIST2021_test_labeled.tsv"
    path.write_text(
        "test_case\tid\tsource\tlanguage\ttext\ttask1\ttask2\n"
        "EXIST2021\t006978\tgab\ten\tWomen are bossy\tsexist\tobjectification\n"
        "EXIST2021\t006979\ttwitter\ten\tHe told me to smile\tsexist\tstereotyping-dominance\n"
        "EXIST2021\t006980\ttwitter\tes\tBuenos días\tnon-sexist\tnon-sexist\n",
        encoding="utf-8",
    )
    return path
