import csv
import gzip
import io
import json
import tracemalloc
from datetime import datetime

import pandas as pd
import pytest
import xlsxwriter
from hypothesis import given
from hypothesis import strategies as st
from xopen import xopen

from sesgo import InputError
from sesgo.tables import Tally, find_column, read_posts, read_rows

POSTS = [("1", "¿Qué tal, señora?"), ("2", 'She said "hi";\nthen left'), ("3", "it's a fine day")]
RECORDS = [{"id": id, "text": text} for id, text in POSTS]


def table(rows=POSTS, header=("id", "text"), **dialect):
    file = io.StringIO()
    csv.writer(file, **dialect).writerows([header, *rows])
    return file.getvalue()


def lines(records):
    return "".join(json.dumps(record) + "\n" for record in records)


@pytest.fixture(scope="module")
def save(tmp_path_factory):
    folder = tmp_path_factory.mktemp("files")

    def save(name, content):
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return folder / name

    return save


def pairs(path, **options):
    return [(post.id, post.text) for post in read_posts(path, **options)]


def statuses(path):
    return [post.status for post in read_posts(path)]


SAVED = {
    "clean.csv": table(),
    "semicolons.csv": table(delimiter=";"),
    "tabs.tsv": table(delimiter="\t"),
    "windows.csv": table().encode("cp1252"),
    "bom.CSV": table().encode("utf-8-sig"),
    "unicode.txt": table(delimiter="\t").encode("utf-16"),
    "no-mark.csv": table().encode("utf-16-le"),
    "title.csv": "Comments\n\n" + table(),
    "details.csv": "sep=;\nExported by,Sam's tool\n;\n" + table(delimiter=";"),
    "empty-rows.csv": table([POSTS[0], (), ("", ""), *POSTS[1:], (" ",)]),
    "spanish.csv": table(header=(" Identificador", "PUBLICACIÓN ")),
    "words.csv": table(header=("Tweet ID", "Tweet Text")),
    "two-line-name.csv": table([(id, "", text) for id, text in POSTS], ("id", "my\r\nnotes", "text")),
    "joined.csv": table(POSTS[:1]) + table(POSTS[1:]),
    "no-final-newline.csv": table().rstrip(),
    "no-ending": table(),
    "packed.csv.gz": gzip.compress(table().encode()),
    "lines.jsonl": lines(RECORDS),
    "lines.json": lines(RECORDS),
    "array.json": json.dumps(RECORDS, indent=2),
    "array.jsonl": json.dumps(RECORDS),
    "wrapped.json": json.dumps({"count": 3, "found": RECORDS}),
    "by-id.json": json.dumps({record["id"]: record for record in RECORDS}),
    "pandas.json": pd.DataFrame(RECORDS).to_json(),
    "indented.jsonl": "\n".join(json.dumps(record, indent=1) for record in RECORDS),
    "powershell.json": json.dumps(RECORDS, ensure_ascii=False).encode("utf-16"),
}


@pytest.mark.parametrize("name", SAVED)
def test_a_file_as_people_save_it_gives_the_clean_result(save, name):
    assert pairs(save(name, SAVED[name])) == POSTS


def test_every_sheet_with_posts_is_read_and_notes_are_not(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "book.xlsx") as book:
        book.add_worksheet().write(0, 0, "About this file")
        book.add_worksheet()
        for rows in (POSTS[:2], POSTS[2:]):
            sheet = book.add_worksheet()
            for line, row in enumerate([["Posts"], [], ["ID", "Texto"], *[(int(i), t) for i, t in rows]]):
                sheet.write_row(line, 1, row)
    assert pairs(tmp_path / "book.xlsx") == POSTS


def test_parquet_values_become_plain_ones(tmp_path):
    columns = {"id": [2**62 + 1], "text": ["hola"], "at": [datetime(2024, 5, 1)], "n": [float("nan")]}
    pd.DataFrame(columns).to_parquet(tmp_path / "a.parquet")
    (post,) = read_posts(tmp_path / "a.parquet")
    assert (post.id, post.fields) == (str(2**62 + 1), {"at": "2024-05-01T00:00:00", "n": None})


def test_the_first_accent_may_come_late(save):
    path = save("late.csv", table([("1", "plain words")] * 20_000 + [("2", "café")]).encode("cp1252"))
    assert pairs(path)[-1] == ("2", "café")


def test_plain_text_is_one_post_a_line_with_or_without_a_final_newline(save):
    text = 'hello, you\n\ncomment, please\r\n"one\u2028line'
    expected = [("1", "hello, you"), ("2", "comment, please"), ("3", '"one\u2028line')]
    assert pairs(save("a.txt", text)) == pairs(save("b.txt", text + "\n")) == expected


def test_a_json_list_of_strings_is_a_list_of_posts(save):
    assert pairs(save("bare.json", '["hi", null]')) == [("1", "hi"), ("2", "")]


def test_a_one_column_file_is_never_split(save):
    path = save("one.csv", 'text\nwell, well; well\n"two\nlines"\n""\n')
    assert pairs(path, id_prefix="one:") == [
        ("one:1", "well, well; well"),
        ("one:2", "two\nlines"),
        ("one:3", ""),
    ]


def test_ids_stay_the_same_strings(save):
    ids = ["1234567890123456789", "", "006978", "1.23E+18"]
    tally = Tally()
    assert [id for id, _ in pairs(save("ids.csv", table([(id, "hi") for id in ids])), tally=tally)] == ids
    assert tally.rounded_ids == 1
    numbers = lines([{"id": 1234567890123456789, "text": "hi"}, {"id": None, "text": "hi"}])
    assert [id for id, _ in pairs(save("ids.jsonl", numbers))] == ids[:2]


def test_other_columns_are_carried_even_without_a_name_of_their_own(save):
    (post,) = read_posts(save("more.csv", ",text,n,n,\n0,hi,1,2,\n"))
    assert post.fields == {"column_1": "0", "n": "1", "n_4": "2"}


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", "id,opinion\n1,private words\n"),
        ("a", "id,opinion\n1,hi\n"),
        ("a.jsonl", '{"id":1,"opinion":""}'),
    ],
)
def test_without_a_text_column_the_error_lists_the_columns(save, name, content):
    with pytest.raises(InputError, match=r"no text column. Its columns are: id, opinion\.$"):
        pairs(save(name, content))
    assert len(pairs(save(name, content), text_column="Opinion")) == 1
    with pytest.raises(InputError, match="no 'key' column"):
        pairs(save(name, content), text_column="opinion", id_column="key")


def test_a_count_of_comments_is_not_taken_for_the_post(save):
    with pytest.raises(InputError, match="columns are: title, comments"):
        pairs(save("counts.csv", "title,comments\nhi,12\n"))
    tally = Tally()
    assert pairs(save("words.csv", "title,comments\nhi,ho\n"), tally=tally) == [("1", "ho")]
    assert tally.text_columns == {"comments"}


def test_the_error_for_a_file_without_a_header_quotes_no_post(save):
    with pytest.raises(InputError, match="Add a first row") as caught:
        pairs(save("bare.csv", "1,these are private words\n2,and so are these ones\n"))
    assert "private" not in str(caught.value)


def test_a_stray_quote_or_comma_spoils_only_its_own_row(save):
    path = save("stray.csv", 'id,text\n1,"open\n2,fine\n3,"Hi" she said\n4,a, b\n5,"a, b\n6,last\n')
    assert [text for _, text in pairs(path)] == [
        '"open',
        "fine",
        '"Hi" she said',
        "4,a, b",
        '5,"a, b',
        "last",
    ]
    assert statuses(path) == ["ok", "ok", "ok", "unreadable", "unreadable", "ok"]


def test_two_stray_quotes_do_not_join_rows_of_a_tsv(save):
    assert pairs(save("q.tsv", 'id\ttext\n1\t"open\n2\tshut"\n')) == [("1", '"open'), ("2", 'shut"')]


@pytest.mark.parametrize("layout", ["{}\n{}\n{}\n{}\n", "[{},{},{},{}]", '{{"messages": [{},{},{},{}]}}'])
def test_a_bad_or_unknown_record_is_counted_and_the_rest_are_read(save, layout):
    good, bad = '{"id": "7", "text": "hi"}', r'{"id": "8", "text": "a \x01 ], \" }"}'
    path = save("mixed.json", layout.format('{"id": "6", "photo": "a.jpg"}', good, bad, good))
    assert statuses(path) == ["unreadable", "ok", "unreadable", "ok"]
    assert [id for id, _ in pairs(path)] == ["6", "7", "#3", "7"]


@pytest.mark.parametrize(
    ("name", "layout"),
    [
        ("big.csv", "text,n\n{},1\nhi,2\n"),
        ("big.txt", "{}\nhi\n"),
        ("big.jsonl", '{{"text": "{}"}}\n{{"text": "hi"}}\n'),
        ("big.json", '[{{"text": "{}"}}, {{"text": "hi"}}]'),
    ],
)
def test_a_record_over_16_mb_is_refused_alone(save, name, layout):
    assert statuses(save(name, layout.format("a" * 2**24))) == ["too_long", "ok"]


def test_half_a_surrogate_pair_is_replaced_and_its_neighbours_stay(save):
    path = save("half.json", r'[{"text": "a\ud83d\u00e9 \ude00 \ud83d\ude00"}]')
    assert pairs(path) == [("1", "a\ufffdé \ufffd 😀")]


MANY = [(str(number), f"post number {number**3}") for number in range(20_000)]


@pytest.mark.parametrize("name", ["cut.csv.gz", "cut.jsonl.zst", "cut.json.gz", "cut.json", "cut.jsonl"])
def test_half_a_download_keeps_what_was_read_and_fails(tmp_path, name):
    records = [{"id": id, "text": text} for id, text in MANY]
    content = (
        table(MANY) if "csv" in name else lines(records) if "jsonl" in name else json.dumps({"data": records})
    )
    path = tmp_path / name
    with xopen(path, "wb", threads=0) as file:
        file.write(content.encode())
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    read = []
    with pytest.raises(InputError, match="incomplete"):
        read.extend((post.id, post.text) for post in read_posts(path))
    assert len(read) > 5000
    assert read == MANY[: len(read)]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", 'id,text\n1,hi\n2,"cut in the mid'),
        ("a.csv", "id,text,n\n1,hi,5\n2,cut in the mid"),
        ("a.xlsx", b"PK\x03\x04 cut"),
        ("a.parquet", b"PAR1 cut"),
        ("a.csv.gz", b"not gzip at all"),
    ],
)
def test_other_damaged_files_say_so(save, name, content):
    with pytest.raises(InputError, match="incomplete"):
        pairs(save(name, content))


def test_a_binary_file_is_not_taken_for_text(save):
    with pytest.raises(InputError, match="not text"):
        pairs(save("noise.bin", bytes(range(256)) * 8))


def test_a_dotted_column_reaches_through_objects_and_lists(save):
    nested = save("nested.jsonl", lines([{"meta": {"key": 5}, "a": {"b": [{"c": "hi"}]}}]))
    assert pairs(nested, text_column="a.b.0.c", id_column="meta.key") == [("5", "hi")]
    thread = save(
        "thread.json", json.dumps({"a": {"b": [{"id": 8, "c": {"d": "x"}}, {"id": 9, "c": {"d": "y"}}]}})
    )
    assert pairs(thread, text_column="a.b.c.d") == [("8", "x"), ("9", "y")]
    with pytest.raises(InputError, match=r"columns are: a\.b\.id, a\.b\.c\.d"):
        pairs(thread)


@pytest.mark.parametrize("name", ["flat.csv", "flat.jsonl", "flat.json"])
def test_memory_does_not_grow_with_the_file(save, name):
    records = [{"id": "1", "text": "word " * 1000}] * 4000
    content = {"flat.csv": table([r.values() for r in records]), "flat.jsonl": lines(records)}
    path = save(name, content.get(name) or json.dumps(records))
    tracemalloc.start()
    count = sum(1 for _ in read_posts(path))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert count == 4000
    assert peak < path.stat().st_size / 3


def test_rows_are_found_under_any_expected_name_and_a_broken_one_is_an_error(save):
    rows = read_rows(save("sheet.csv", "My labels\n\nkey;SEXIST\na;sí\nb;no;oops\n"), expect=["sexist"])
    assert next(rows) == {"key": "a", "SEXIST": "sí"}
    with pytest.raises(InputError, match="record 2 has more cells"):
        next(rows)


def test_the_earliest_name_wins_and_a_named_source_makes_a_miss_an_error():
    assert find_column(["Body", "TEXT"], ["text", "body"]) == "TEXT"
    assert find_column(["a"], ["label"]) is None
    with pytest.raises(InputError, match=r"x\.csv has no 'label' column. Its columns are: a"):
        find_column(["a"], ["label"], source="x.csv")


TEXTS = st.lists(st.text(st.sampled_from(list("a ñ😀,;\"'\n\r\\[]{}:\u2028"))), min_size=1)


@given(TEXTS, st.sampled_from(",;\t|"), st.sampled_from(["utf-8", "utf-16"]))
def test_whatever_the_csv_module_writes_is_read_back(save, texts, separator, encoding):
    rows = [(str(number), text) for number, text in enumerate(texts)]
    assert pairs(save("any.csv", table(rows, delimiter=separator).encode(encoding))) == rows


@given(TEXTS, st.integers(0, 3000), st.sampled_from([None, 1]))
def test_whatever_the_json_module_writes_is_read_back_around_a_broken_record(save, texts, repeats, indent):
    records = [{"text": text * repeats} for text in texts[:5]]
    document = json.dumps({"data": [{"text": "BAD" + texts[0] * repeats}, *records]}, indent=indent)
    posts = list(read_posts(save("any.json", document.replace("BAD", r"\x"))))
    assert [post.text for post in posts] == ["", *(record["text"] for record in records)]
