import pytest
from hypothesis import given
from hypothesis import strategies as st

from sesgo.text import Normalizer, passages
from sesgo.text.language import identify
from sesgo.text.passages import PASSAGE, WHOLE

normalize = Normalizer()
PIECES = [
    "a",
    "B",
    " ",
    "\n",
    "\u200b",
    "é",
    "\u0301",
    "İ",
    "ﬁ",
    "о",
    "1",
    "@",
    "#",
    "!",
    ".",
    "😂",
    "\ud83d",
]
posts = st.lists(st.sampled_from([*PIECES, "http://x.y", "&amp;", "w o r d"]) | st.characters()).map("".join)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("see https://example.org/a?b=1 now", "see http now"),
        ("@ana @bo_2  hi u/cy", "@user hi @user"),
        ("[USER] said [URL]", "@user said http"),
        ("#WomenInSTEM #ni_una_menos #1", "Women In STEM ni una menos #1"),
        ("wo\u200bm\u00aden", "women"),
        ("𝐰𝐨𝐦𝐞𝐧 ｗｏｍｅｎ ᴡᴏᴍᴇɴ 🆆🅾🅼🅴🅽 w̶o̶m̶e̶n̶", "women women women women women"),
        ("wоmеn", "women"),
        ("nin\u0303a cafe\u0301", "niña café"),
        ("las m u j e r e s no s1rven", "las mujeres no sirven"),
        ("w.o.m.e.n and g-i-r-l-s", "women and girls"),
        ("w0m3n W0MEN $illy n!ce amig@s", "women WOMEN silly nice amigas"),
        ("sooooo good!!!!!", "soo good!!"),
        ("fish &amp; chips, it’s “fine”", 'fish & chips, it\'s "fine"'),
        ("ok 👍🏽 ❤️", "ok 👍 ❤"),
        (" two\r\n\tlines\n", "two lines"),
    ],
)
def test_disguises_and_markup_are_undone(text, expected):
    assert normalize(text) == expected


@pytest.mark.parametrize(
    "text",
    [
        "Pedido 9074",
        "mp3 covid19 4chan 1st 10am 5km $50 1000",
        "u r a star",
        "1 2 3",
        "a@b.com",
        "привет мир",
    ],
)
def test_ordinary_text_is_left_alone(text):
    assert normalize(text) == text


def test_offsets_point_into_the_original_text():
    text = "😂😂 @sam   she is so B O S S Y today"
    aligned = Normalizer(lowercase=True).align(text)
    start, end = aligned.original(aligned.text.index("bossy"), aligned.text.index(" today"))
    assert text[start:end] == "B O S S Y"


@given(posts, st.booleans())
def test_aligning_gives_the_same_text_with_ordered_origins(text, lowercase):
    normalizer = Normalizer(lowercase=lowercase)
    aligned = normalizer.align(text)
    assert aligned.text == normalizer(text)
    assert aligned.text.encode().decode() == aligned.text
    assert len(aligned.origins) == len(aligned.text)
    assert aligned.origins == sorted(aligned.origins)
    assert all(0 <= start < end <= len(text) for start, end in aligned.origins)


@given(st.lists(st.text("añ😂", min_size=1, max_size=70), min_size=1, max_size=150).map(" ".join))
def test_passages_cover_every_word_and_fit_the_encoder(text):
    spans = passages(text)
    covered = {index for start, end in spans for index in range(start, end)}
    assert all(index in covered for index, character in enumerate(text) if character != " ")
    assert all(
        len(text[start:end].encode()) <= (PASSAGE if len(spans) > 1 else WHOLE) for start, end in spans
    )


@pytest.mark.parametrize(
    ("text", "language"),
    [
        ("What a lovely day it is", "en"),
        ("Qué día tan bonito hace hoy", "es"),
        ("Huomenna sataa lunta koko päivän, joten jään kotiin lukemaan kirjaa.", "fi"),
        ("Доброе утро всем", "ru"),
    ],
)
def test_languages_are_named(text, language):
    assert identify(text) == language


@pytest.mark.parametrize("text", ["ok vale lol", "jajaja", "ಠ_ಠ", "😂", "123", ""])
def test_a_short_post_is_not_taken_for_foreign(text):
    assert identify(text) in ("en", "es")
