import json
import os
import runpy
import socket
import subprocess
import sys
from pathlib import Path
from random import Random

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from sesgo import Detector, ModelError, benchmarks, bundle, recipes
from sesgo.runtime.engine import HIDDEN, INPUT, Engine
from sesgo.runtime.sessions import onnxruntime, with_float_products
from sesgo.taxonomy import EDOS, EXIST_TWEETS
from sesgo.training import courses, trainer
from sesgo.training.augment import misspell
from sesgo.training.batches import pad, plan
from sesgo.training.corpus import Corpus
from sesgo.training.export import check, export
from sesgo.training.graphs import TOKENS
from sesgo.training.losses import task_loss
from sesgo.training.members import Workshop, build
from sesgo.training.run import train
from sesgo.training.targets import lessons
from sesgo.training.tower import Dropout, Tower
from sesgo.training.weights import load_weights

ship = runpy.run_path(str(Path(__file__).parents[2] / "scripts" / "ship.py"))["ship"]


def test_the_command_trains_a_model_that_has_learned_and_can_scan(run, tiny_recipe, tmp_path):
    model = tmp_path / "model"
    settings = [
        "encoder.vocabulary=1200",
        "encoder.exits=[0, 1]",
        "encoder.static=true",
        "tuning.exit_miss=[0.002, 0.01]",
        "encoder.train_words=true",
        "data.written.limit=5000",
    ]
    done = run("train", tiny_recipe, "--data", tmp_path, "-o", model, *(f"--set={s}" for s in settings))
    assert done.returncode == 0, done.stderr
    manifest = bundle.load(model).manifest
    assert min(scores["sexist"] for scores in manifest.development.values()) > 0.55
    assert manifest.recipe["members"]["main"]["encoder"]["vocabulary"] == 1200
    assert manifest.members[0].stages[0].exit_below > 0
    assert "Model-written" in (model / bundle.CARD).read_text()
    assert list(tmp_path.iterdir()) == [model]
    assert not any(b"site-packages" in path.read_bytes() for path in model.iterdir())
    record = json.loads(run("scan", "-", "--model", model, input=b'{"text": "hola"}').stdout)
    assert (record["status"], record["model"]) == ("ok", "tiny")


def test_an_ensemble_of_adapters_is_rebuilt_once_and_gives_the_same_scores(
    tiny_recipe, tmp_path, monkeypatch
):
    settings = [
        "encoder.lora.rank=2",
        "encoder.frozen_layers=1",
        "encoder.smooth=true",
        "members={a.languages.en=2, b={}}",
    ]
    train(recipes.load(tiny_recipe, settings), tmp_path, tmp_path / "model")
    ship(tmp_path / "model", tmp_path / "adapters")
    assert not list((tmp_path / "adapters").glob("*.onnx"))
    monkeypatch.setenv("SESGO_CACHE", str(tmp_path / "cache"))
    texts = ["What a lovely day it is", "Qué día tan bonito hace hoy"]
    expected = list(Detector(tmp_path / "model").predict_many(texts))
    assert list(Detector(tmp_path / "adapters").predict_many(texts)) == expected
    monkeypatch.delattr("sesgo.training.adapters.build_from_adapters")
    assert Detector(tmp_path / "adapters").predict(texts[0]) == expected[0]


def test_a_member_starts_from_saved_adapters_only_if_they_fit(tiny_recipe, tmp_path, capsys):
    def adapters(weights):
        return torch.cat(
            [own.flatten() for key, own in sorted(load_weights(weights).items()) if "lora_B" in key]
        )

    def unmoved(rank):
        settings = [
            f"encoder.lora.rank={rank}",
            f"start={tmp_path / 'first'}",
            "schedule.learning_rate=1e-12",
        ]
        recipe = recipes.load(tiny_recipe, settings)
        return adapters(Workshop(recipe, Corpus(recipe, tmp_path), tmp_path / "work").train("main").weights)

    train(recipes.load(tiny_recipe, ["encoder.lora.rank=2"]), tmp_path, tmp_path / "first")
    first = adapters(tmp_path / "first" / "main.safetensors")
    assert first.any() and torch.allclose(unmoved(2), first, rtol=1e-6, atol=1e-9)
    assert "afresh" not in capsys.readouterr().err
    assert unmoved(3).abs().max() < 1e-9 < 1e-5 < first.abs().max()
    assert "afresh" in capsys.readouterr().err


def test_an_interrupted_run_resumes_and_ends_with_the_same_weights(tiny_recipe, tmp_path, monkeypatch):
    recipe = recipes.load(tiny_recipe)
    corpus = Corpus(recipe, tmp_path)
    whole = load_weights(Workshop(recipe, corpus, tmp_path / "whole").train("main").weights)
    steps, loss = [], courses.Supervised._loss

    def interrupted_once(*arguments):
        steps.append(None)
        if len(steps) == 10:
            raise KeyboardInterrupt
        return loss(*arguments)

    monkeypatch.setattr(trainer, "CHECKPOINT_SECONDS", 0)
    monkeypatch.setattr(courses.Supervised, "_loss", interrupted_once)
    with pytest.raises(KeyboardInterrupt):
        Workshop(recipe, corpus, tmp_path / "broken").train("main")
    resumed = load_weights(Workshop(recipe, corpus, tmp_path / "broken").train("main").weights)
    assert len(steps) == 2 * 7 + 1
    assert all(torch.equal(whole[name], resumed[name]) for name in whole)

    changed = recipes.load(tiny_recipe, ["seed=1"])
    Workshop(changed, Corpus(changed, tmp_path), tmp_path / "broken").train("main")
    assert len(steps) == 4 * 7 + 1


def test_members_share_the_output_of_the_same_frozen_layers_and_of_no_others(
    tiny_recipe, encoder_of, tmp_path, monkeypatch
):
    members = f"members={{a={{}}, b.schedule.epochs=1, c.encoder.name='{encoder_of(3)}'}}"
    recipe = recipes.load(tiny_recipe, ["encoder.frozen_layers=1", "augment=[]", members])
    workshop, lower, read = Workshop(recipe, Corpus(recipe, tmp_path), tmp_path), Tower.lower, []
    monkeypatch.setattr(Tower, "lower", lambda tower, *own: read.append(len(own[0])) or lower(tower, *own))
    totals = [workshop.train(name) and sum(read) for name in "abc"]
    assert totals == [200, 200, 400]


@pytest.mark.parametrize("rounding", ["{}", "{static=true}", "{smooth=true}"])
def test_an_export_that_differs_from_torch_is_refused(tiny_recipe, tmp_path, rounding):
    recipe = recipes.load(tiny_recipe, [f"encoder={rounding}"])
    network = build(recipe, "main")
    for layer in network.layers:
        torch.nn.init.normal_(layer.attention.output.dense.bias, std=0.1)
    engine = Engine(tmp_path, export(network, "main", recipe.members["main"], tmp_path), EDOS)
    texts = ["hola", "a longer post, so that the other is padded 🥴"]
    assert check(network, engine.scores(texts), texts, ["es", "en"], EDOS) < 0.005
    graph, ids = tmp_path / "main-2.onnx", {INPUT: TOKENS.numpy()}
    sessions = map(onnxruntime.InferenceSession, (graph, with_float_products(graph)))
    (whole,), (floats,) = (session.run([HIDDEN], ids) for session in sessions)
    assert floats == pytest.approx(whole, abs=0.01)
    network.readouts["2"].heads["sexist_head"][1].bias.data[0] += 1
    advice = "a lower schedule.learning_rate" if "smooth" in rounding else "--set encoder.smooth=true"
    with pytest.raises(ModelError, match=f"differs from the trained network.*{advice}"):
        check(network, engine.scores(texts), texts, ["es", "en"], EDOS)


def test_an_encoder_that_cannot_be_loaded_names_the_setting(tiny_recipe, tmp_path):
    with pytest.raises(ModelError, match=r"--set encoder\.name="):
        build(recipes.load(tiny_recipe, [f"encoder.name={tmp_path}"]), "main")


def test_a_teacher_is_blended_with_the_gold_and_asked_once(tiny_recipe, detector, tmp_path, monkeypatch):
    examples = benchmarks.load("written", tmp_path, "train")[:20]

    def targets(share):
        member = recipes.load(tiny_recipe, ["teacher=small", f"data.written.teacher={share}"]).members["main"]
        return lessons(member, {"written": examples}, EDOS, detector, tmp_path).targets["sexist"]

    gold, taught = targets(0), targets(1)
    assert not np.allclose(gold, taught)
    monkeypatch.delattr("sesgo.runtime.scorer.Scorer.read")
    assert targets(0.25) == pytest.approx(0.75 * gold + 0.25 * taught)


@pytest.mark.parametrize(("settings", "share"), [([], 1), (["data.written.sexist_per_epoch=0.25"], 0.25)])
def test_an_epoch_takes_a_fresh_share_of_each_kind_of_post(tiny_recipe, tmp_path, settings, share):
    member = recipes.load(tiny_recipe, ["data.written.per_epoch=0.5", *settings]).members["main"]
    examples = benchmarks.load("written", tmp_path, "train")[:100]
    sexist = {row for row, example in enumerate(examples) if example.hard["sexist"] == ("yes",)}
    taught = lessons(member, {"written": examples}, EDOS, None, tmp_path)
    first, second = (set(taught.epoch(Random(seed))) for seed in (0, 1))
    assert first - sexist != second - sexist
    assert (first & sexist == second & sexist) is (share == 1)
    assert len(first & sexist) == pytest.approx(len(sexist) * share, abs=0.9)
    assert len(first - sexist) == pytest.approx((100 - len(sexist)) / 2, abs=0.5)


@pytest.mark.parametrize("name", ["small", "large"])
def test_no_shipped_recipe_trains_on_a_held_out_post(shared, name):
    recipe = recipes.load(name)
    held_out = {
        example.text.strip().lower()
        for data in (
            "edos",
            "guest",
            "goemotions",
            "written",
            "written-extra",
            "written-varied",
            "written-long",
            "offendes-labelled",
        )
        for split in set(benchmarks.DATA_SETS[data].splits) - {"train"}
        for example in benchmarks.load(data, shared / "open", split)
    }
    for member in recipe.members.values():
        sets = Corpus(recipe, shared / "open").available(member)
        texts = {example.text.strip().lower() for examples in sets.values() for example in examples}
        assert len(texts) > 10_000
        assert not texts & held_out


def test_a_post_without_a_label_adds_nothing_to_the_loss():
    logits = torch.tensor([[0.0, 0, 0, 0], [9, 0, 0, 0]], requires_grad=True)
    targets = torch.tensor([[0.5, 0.5, 0, 0], [0, 1, 0, 0]])
    loss = task_loss(logits, targets, torch.tensor([1.0, 0]), EDOS["category"])
    loss.backward()
    assert loss.item() == pytest.approx(np.log(4) / 2)
    assert not logits.grad[1].any()
    several = task_loss(torch.zeros(1, 5), torch.ones(1, 5), torch.ones(1), EXIST_TWEETS["category"])
    assert several.item() == pytest.approx(np.log(2))


def test_padding_does_not_change_a_posts_logits(tiny_recipe):
    network = build(recipes.load(tiny_recipe), "main").eval()
    short, long = torch.tensor([0, 9, 2]), torch.tensor([0, 7, 8, 9, 10, 2])
    alone, beside = (network(*pad(rows, "cpu"))[-1] for rows in ([short], [short, long]))
    assert all(torch.allclose(alone[task][0], beside[task][0], atol=1e-5) for task in EDOS.names)
    assert beside["category"].softmax(1)[:, 0].tolist() == pytest.approx(
        beside["type"].softmax(1)[:, :2].sum(1).tolist()
    )


def test_dropout_drops_its_share_and_keeps_the_mean():
    torch.manual_seed(0)
    output = Dropout(0.25)(torch.ones(333, 301))
    assert (output == 0).float().mean().item() == pytest.approx(0.25, abs=0.01)
    assert output.mean().item() == pytest.approx(1, abs=0.01)


@given(st.lists(st.integers(1, 99), max_size=300), st.integers(1, 9))
def test_batches_hold_every_post_once(lengths, size):
    batches = plan(dict(enumerate(lengths)), size, Random(0))
    assert sorted(row for batch in batches for row in batch) == list(range(len(lengths)))
    assert len(batches) == -(-len(lengths) // size)


@given(st.text("abé .", max_size=60), st.integers())
def test_misspelling_is_seeded_and_keeps_most_letters(text, seed):
    noisy = misspell(text, Random(seed))
    assert noisy == misspell(text, Random(seed))
    assert len(noisy.replace(" ", "")) >= 0.75 * len(text.replace(" ", ""))


def test_two_processes_under_accelerate_save_one_model(tiny_recipe, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [
        sys.executable,
        "-m",
        "sesgo",
        "train",
        tiny_recipe,
        "--data",
        tmp_path,
        "-o",
        tmp_path / "model",
    ]
    command += ["--set", "encoder.centre=true", "--set", "schedule.uncertainty=true", "--json"]
    # What `accelerate launch --cpu` sets for each process.
    shared = {
        "ACCELERATE_USE_CPU": "true",
        "WORLD_SIZE": "2",
        "MASTER_ADDR": "127.0.0.1",
        "MASTER_PORT": str(port),
    }
    shared |= {"GLOO_SOCKET_IFNAME": socket.if_nameindex()[0][1], "OMP_NUM_THREADS": "1"}
    workers = [
        subprocess.Popen(
            command, env=os.environ | shared | {"RANK": n, "LOCAL_RANK": n}, stdout=subprocess.PIPE
        )
        for n in "01"
    ]
    first, second = (worker.communicate(timeout=300)[0] for worker in workers)
    assert [worker.returncode for worker in workers] == [0, 0]
    assert b"sexist" in first and b"sexist" not in second
    assert Detector(tmp_path / "model").predict("hola").status == "ok"
