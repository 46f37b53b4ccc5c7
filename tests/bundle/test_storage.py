import json
import shutil

import pytest

from sesgo import Detector, ModelError, bundle


@pytest.fixture
def model(tmp_path):
    return shutil.copytree(bundle.SHIPPED / "small", tmp_path / "model")


def test_a_copy_of_a_model_gives_the_same_result(model, detector):
    assert Detector(model).predict("hola") == detector.predict("hola")


@pytest.mark.parametrize("pattern", ["*.onnx", "*tokenizer.json", "manifest.json"])
@pytest.mark.parametrize("harm", ["remove", "cut"])
def test_a_missing_or_altered_file_is_an_error(model, pattern, harm):
    path = min(model.glob(pattern))
    if harm == "remove":
        path.unlink()
    else:
        path.write_bytes(path.read_bytes()[:-20])
    with pytest.raises(ModelError, match=path.name):
        Detector(model)


@pytest.mark.parametrize(
    ("change", "message"), [({"name": "other"}, "checksum"), ({"format": 99}, "Upgrade")]
)
def test_an_edited_manifest_is_an_error_even_after_a_good_load(model, change, message):
    Detector(model)
    path = model / bundle.MANIFEST
    path.write_text(json.dumps(json.loads(path.read_text()) | change))
    with pytest.raises(ModelError, match=message):
        Detector(model)


def test_an_unknown_model_fails_with_one_plain_message(run):
    done = run("check", "hi", "--model", "medium")
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (1, "", 1)
    assert "There is no model 'medium'" in done.stderr


def test_a_model_never_replaces_other_files(model):
    bundle.check_replaceable(model)
    (model / "notes.txt").write_text("mine")
    for target in (model, model.parent, model / "notes.txt"):
        with pytest.raises(ModelError, match="not part of a model"):
            bundle.check_replaceable(target)


def test_a_failed_save_leaves_the_old_model(model):
    with pytest.raises(KeyboardInterrupt), bundle.staged(model) as folder:
        (folder / "half.onnx").touch()
        raise KeyboardInterrupt
    assert bundle.load(model).manifest.name
    assert list(model.parent.iterdir()) == [model]


@pytest.mark.parametrize(("name", "megabytes"), [("small", 40), ("large", 15)])
def test_shipped_models_are_whole_and_small(name, megabytes):
    saved = bundle.load(bundle.SHIPPED / name)
    assert sum(path.stat().st_size for path in saved.folder.iterdir()) <= megabytes * 10**6
