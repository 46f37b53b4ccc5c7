import pytest

from sesgo import recipes
from sesgo.errors import RecipeError


def test_settings_reach_every_member_and_drop_the_old_encoders_revision():
    recipe = recipes.load("large", ["encoder.name=some/encoder", "members.english.schedule.epochs=7"])
    assert {(m.encoder.name, m.encoder.revision) for m in recipe.members.values()} == {("some/encoder", None)}
    assert [m.schedule.epochs == 7 for m in recipe.members.values()] == [True, False]


def test_a_grid_has_a_member_for_each_combination_and_label():
    recipe = recipes.load("mmici-groups", ["grid.language.es=false", "grid.task.category=false"])
    assert len(recipe.members) == 5 * (1 + 3)
    member = recipe.members["en-intention-men-reported"]
    assert (member.voters, member.view, list(member.heads)) == (
        {"gender": "M"},
        "men",
        ["intention:reported"],
    )
    assert recipe.labels.names == ("sexist", "intention")


def test_a_setting_for_the_encoder_reaches_a_paired_one_and_false_takes_a_key_away():
    one, _, three = recipes.load("minitrue", ["encoder.lora.rank=4"]).members.values()
    assert (one.encoder.lora.rank, one.paired.lora.rank, three.paired) == (4, 4, None)
    assert one.paired.name != one.encoder.name
    assert {m.translation for m in recipes.load("habib-2-soft", ["translation=false"]).members.values()} == {
        None
    }


def test_a_file_can_extend_a_recipe(tmp_path):
    path = tmp_path / "mine.toml"
    path.write_text('\ufeffextends = "small"\nschedule.epochs = 9\n', encoding="utf-8")
    mine, small = recipes.load(str(path)), recipes.load("small")
    assert (mine.name, mine.members["main"].schedule.epochs) == ("mine", 9)
    assert mine.members["main"].encoder == small.members["main"].encoder


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("schedule.epoch=2", "schedule.epoch: Extra inputs"),
        ("text.lower=true", "text.lower"),
        ("colour=red", "colour"),
        ("schedule.epochs=0", "greater than 0"),
        ("heads.mood={}", "no task is named 'mood'"),
        ("data.edos.split=dev", "only a train split"),
        ("tuning.data.edos.split=test", "'holdout' or 'dev'"),
        ("members.main.heads.type.sum_of=category", "child task"),
        ("augment=[{kind='aeda', only=['THREATS']}]", "names 'THREATS'; use no, yes"),
        ("heads.type.confusion=1", "go together"),
        ("grid.task=3", "a table for each name"),
        ("heads.sexist=false", "no member has a 'sexist' head"),
        ("translaton=false", "no translaton to take away"),
        ("grid.language.es=false", "no grid.language.es to take away"),
        ("ensemble=vote", "needs members with a `view`"),
        ("encoder.exits=[1]\ntuning.exit_miss=[0.1, 0.2]", "as long as encoder.exits"),
        ("epochs", "Cannot read the setting"),
    ],
)
def test_a_wrong_setting_is_named(setting, message):
    with pytest.raises(RecipeError, match=message):
        recipes.load("small", [setting])


@pytest.mark.parametrize(
    ("text", "message"), [('extends = "r.toml"', "extends itself"), ("a = ", "not valid TOML")]
)
def test_a_broken_file_is_named(tmp_path, text, message):
    (tmp_path / "r.toml").write_text(text)
    with pytest.raises(RecipeError, match=message):
        recipes.load(str(tmp_path / "r.toml"))


def test_every_recipe_loads_and_is_listed(run):
    assert [line.split()[0] for line in run("recipes").stdout.splitlines()] == recipes.names() != []
