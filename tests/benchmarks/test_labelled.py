import pytest
from hypothesis import given
from hypothesis import strategies as st

from sesgo import InputError
from sesgo.benchmarks.labelled import read_answer
from sesgo.benchmarks.selection import select
from sesgo.taxonomy import EDOS, EXIST_TWEETS


@pytest.fixture
def read(tmp_path):
    def read(content, taxonomy=EDOS, **options):
        (tmp_path / "mine.csv").write_text(content, encoding="cp1252")
        return select(tmp_path / "mine.csv", taxonomy, **options).examples

    return read


@given(
    st.sampled_from(["yes|no", "sí|no", "si|no", "1|0", "1.0|0.0", "true|false", "sexist|not_sexist"]),
    st.sampled_from([str.upper, str.title, " {} ".format]),
)
def test_yes_and_no_are_read_however_they_are_typed(pair, retype):
    assert [read_answer(retype(word)) for word in pair.split("|")] == [True, False]


@pytest.mark.parametrize("cell", ["-1", ".1", "0.5", "2", "maybe", "?", "yes?", "n/a"])
def test_anything_else_is_not_guessed(cell):
    with pytest.raises(ValueError, match="neither"):
        read_answer(cell)


def test_a_spanish_spreadsheet_is_read(read):
    first, second = read(
        "Mis datos\n\nTexto;Sexista;Tipo;Idioma\nQué mandona;SÍ;Casual slur;Español\nHola;no;;es\n"
    )
    assert (first.text, first.language) == ("Qué mandona", "es")
    assert first.hard == {"sexist": ("yes",), "category": ("animosity",), "type": ("casual-slur",)}
    assert second.hard == {"sexist": ("no",)}


def test_a_column_that_only_shares_a_tasks_name_is_passed_over(read):
    assert read("text,label,category\nSo bossy,1,sport\n")[0].hard == {"sexist": ("yes",)}


def test_several_labels_can_share_a_cell(read):
    (example,) = read("text,label,category\nSo bossy,1,objectification | SEXUAL-VIOLENCE\n", EXIST_TWEETS)
    assert example.targets["category"] == (0, 0, 1, 1, 0)


def test_a_files_own_test_split_is_the_default(read):
    content = "text,label,split\nOne,1,train\nTwo,0,Test\n"
    assert [e.text for e in read(content) + read(content, split="train")] == ["Two", "One"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("text,verdict\nSecret,yes\n", "Its columns are: text, verdict"),
        ("text,label\nHello,no\nHello,Secret\n", "record 2: the 'label' cell"),
        ("text,label,category\nHello,1,threats\nHello,1,Secret\n", "record 2: the 'category' cell"),
        ("text,label,category,type\nSecret,1,threats,stereotype\n", "lies in the category animosity"),
    ],
)
def test_a_bad_label_is_located_and_never_quoted(read, content, message):
    with pytest.raises(InputError, match=message) as raised:
        read(content)
    assert "Secret" not in str(raised.value)
