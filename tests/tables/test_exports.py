import json
from compression import zstd

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sesgo.errors import InputError
from sesgo.tables import Tally, read_posts

NOON = "2024-05-01T12:00:00Z"
EPOCH = 1714564800
X_NOON = "Wed May 01 12:00:00 +0000 2024"

COMMENT = {"id": "a1", "body": "tea &amp;amp; cake &gt; /?a&copy=2", "subreddit": "tea", "author": "sam"}
COMMENT |= {"created_utc": str(EPOCH), "score": 4}
SUBMISSION = {"id": "a1", "title": "Tea", "subreddit": "tea", "author": "sam", "created_utc": float(EPOCH)}
TWEET = {"id": "1234567890123456789", "author_id": "sam", "created_at": "2024-05-01T12:00:00.000Z"}
PAGE = {
    "data": [
        TWEET | {"text": "cut…", "note_tweet": {"text": "long &amp; whole"}},
        TWEET | {"id": "2", "text": "RT cut…", "referenced_tweets": [{"type": "retweeted", "id": "9"}]},
        TWEET | {"id": "3", "text": "my reply", "referenced_tweets": [{"type": "replied_to", "id": "9"}]},
    ],
    "includes": {"tweets": [{"id": "9", "text": "the original"}]},
    "meta": {"result_count": 3},
}
PAGE_POSTS = [("1234567890123456789", "long & whole"), ("2", "the original"), ("3", "my reply")]
MESSAGE = {"type": "Default", "timestamp": "2024-05-01T14:00:00.123+02:00", "author": {"name": "sam"}}
TELEGRAM = {"type": "message", "date": "2024-05-01T14:00:00", "date_unixtime": str(EPOCH), "from": "sam"}
CHAT = {
    "name": "tea",
    "type": "private_group",
    "id": 77,
    "messages": [
        TELEGRAM | {"id": 1, "type": "service", "text": ""},
        TELEGRAM | {"id": 2, "text": ["see ", {"type": "bold", "text": "this"}, "!"]},
    ],
}
STATUS = {"id": "5", "created_at": NOON, "account": {"acct": "sam"}, "spoiler_text": "", "content": ""}
HTML = "<p>a &lt;3<br/>b <a><span>https://</span><span>t.example</span></a></p><p>c</p>"
ACTIVITY = {"type": "Create", "actor": "sam", "published": NOON}
COMMIT = {"operation": "create", "collection": "app.bsky.feed.post", "rkey": "k", "record": {"text": "hi"}}
EVENT = {"did": "sam", "time_us": EPOCH * 10**6 + 5, "kind": "commit"}
URI = "at://sam/app.bsky.feed.post/k"
VIEW = {"uri": URI, "author": {"did": "d", "handle": "sam"}, "record": {"text": "hi", "createdAt": NOON}}


def lines(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


# File name: its content, the ids and texts, the channel, and how many records are not posts.
EXPORTS = {
    "reddit.ndjson": (
        lines(COMMENT, SUBMISSION | {"selftext": "is good"}, SUBMISSION | {"selftext": "[removed]"}),
        [("t1_a1", "tea &amp; cake > /?a&copy=2"), ("t3_a1", "Tea\n\nis good"), ("t3_a1", "Tea")],
        "tea",
        0,
    ),
    "twarc.jsonl": (lines(PAGE, {"meta": {"result_count": 0}}, PAGE), PAGE_POSTS * 2, None, 1),
    "page.json": (json.dumps(PAGE, indent=1), PAGE_POSTS, None, 0),
    "stream.jsonl": (lines(PAGE | {"data": PAGE["data"][1]}), PAGE_POSTS[1:2], None, 0),
    "flattened.jsonl": (
        lines(TWEET | {"text": "RT cut…", "referenced_tweets": [{"type": "retweeted", "text": "inline"}]}),
        [(TWEET["id"], "inline")],
        None,
        0,
    ),
    "v1.json": (
        lines(
            {"id_str": "8", "created_at": X_NOON, "user": {"screen_name": "sam"}, "text": "RT cut…"}
            | {"retweeted_status": {"id_str": "7", "text": "cut…", "extended_tweet": {"full_text": "whole"}}}
        ),
        [("8", "whole")],
        None,
        0,
    ),
    "discord.json": (
        json.dumps(
            {"guild": {"id": "1"}, "channel": {"id": "2", "name": "tea"}}
            | {
                "messages": [
                    MESSAGE | {"id": "3", "type": "GuildMemberJoin", "content": "Joined the server."},
                    MESSAGE | {"id": "4", "content": "hi &amp;"},
                    MESSAGE | {"id": "5", "content": "", "forwardedMessage": {"content": "passed on"}},
                    MESSAGE | {"id": "6", "content": ""},
                ]
            }
        ),
        [("4", "hi &amp;"), ("5", "passed on"), ("6", "")],
        "tea",
        1,
    ),
    "discord.csv": (
        f"AuthorID,Author,Date,Content,Attachments,Reactions\n42,sam,{MESSAGE['timestamp']},hi,,\n",
        [("1", "hi")],
        None,
        0,
    ),
    "chat.json": (json.dumps(CHAT, indent=1), [("77/2", "see this!")], "tea", 1),
    "account.json": (
        json.dumps(
            {"contacts": {"list": [{"phone_number": "555"}]}}
            | {"chats": {"list": [CHAT, CHAT | {"messages": []}, CHAT | {"id": 78}]}}
        ),
        [("77/2", "see this!"), ("78/2", "see this!")],
        "tea",
        2,
    ),
    "mastodon.json": (
        json.dumps(
            [
                STATUS | {"content": HTML},
                STATUS | {"reblog": STATUS | {"spoiler_text": "cw", "content": "<p>x</p>"}},
            ]
        ),
        [("5", "a <3\nb https://t.example\n\nc"), ("5", "cw\n\nx")],
        None,
        0,
    ),
    "outbox.json": (
        json.dumps(
            {
                "orderedItems": [
                    ACTIVITY | {"object": {"id": "u", "summary": None, "content": "<p>hi</p>"}},
                    ACTIVITY | {"type": "Announce", "object": "https://t.example/1"},
                ]
            }
        ),
        [("u", "hi")],
        None,
        1,
    ),
    "jetstream.jsonl": (
        lines(
            EVENT | {"commit": COMMIT | {"collection": "app.bsky.feed.like"}},
            EVENT | {"kind": "account"},
            EVENT | {"commit": COMMIT},
            {"payload": COMMIT | {"$type": "events#commit", "did": "sam", "time": NOON}},
        ),
        [(URI, "hi")] * 2,
        None,
        2,
    ),
    "feed.json": (json.dumps({"feed": [{"post": VIEW}, VIEW]}), [(URI, "hi")] * 2, None, 0),
}


@pytest.mark.parametrize("name", EXPORTS)
def test_an_export_gives_its_posts_with_time_and_channel_and_authors_only_if_asked(tmp_path, name):
    content, expected, channel, not_posts = EXPORTS[name]
    (tmp_path / name).write_text(content)
    tally = Tally()
    posts = list(read_posts(tmp_path / name, tally=tally))
    assert [(post.id, post.text) for post in posts] == expected
    assert {(p.status, p.fields["time"], p.fields.get("channel")) for p in posts} == {("ok", NOON, channel)}
    assert tally.not_posts == not_posts
    assert "sam" not in str([post.fields for post in posts])
    assert {post.fields["author"] for post in read_posts(tmp_path / name, authors=True)} == {"sam"}


def test_an_x_archive_is_read_without_running_it(tmp_path):
    tweets = [{"tweet": {"id_str": "1", "full_text": "a = b &amp; c", "created_at": X_NOON}}]
    (tmp_path / "tweets.js").write_text("window.YTD.tweets.part0 = " + json.dumps(tweets, indent=2))
    (post,) = read_posts(tmp_path / "tweets.js")
    assert (post.id, post.text, post.fields) == ("1", "a = b & c", {"time": NOON})


def test_a_reddit_dump_with_a_2_gib_window_is_read(tmp_path):
    frame = bytearray(
        zstd.ZstdCompressor().compress(lines(COMMENT).encode(), zstd.ZstdCompressor.FLUSH_BLOCK)
    )
    frame[5] = (31 - 10) << 3  # The window's size, as RFC 8878 encodes it.
    (tmp_path / "RC_2024-05.zst").write_bytes(frame + b"\x01\0\0")
    with pytest.raises(zstd.ZstdError, match="too much memory"):
        zstd.decompress((tmp_path / "RC_2024-05.zst").read_bytes())
    (post,) = read_posts(tmp_path / "RC_2024-05.zst")
    assert post.fields == {"time": NOON, "channel": "tea", "score": 4}


def test_odd_messages_are_counted_and_name_nobody(tmp_path):
    odd = [{"id": 3, "from": "sam"}, TELEGRAM | {"id": 4, "rich_message": {}}, TELEGRAM | {"text": "BAD"}]
    document = json.dumps({"chats": {"list": [CHAT | {"messages": [*odd, *CHAT["messages"]]}, CHAT]}})
    (tmp_path / "result.json").write_text(document.replace("BAD", r"\x01"))
    posts = list(read_posts(tmp_path / "result.json"))
    assert [post.status for post in posts] == ["unreadable"] * 3 + ["ok"] * 2
    assert posts[3].fields == {"time": NOON, "channel": "tea"}
    assert "sam" not in str(posts)


def test_a_chat_too_large_to_hold_is_streamed(tmp_path):
    messages = [TELEGRAM | {"id": number, "text": "word " * 4000} for number in range(900)]
    (tmp_path / "result.json").write_text(json.dumps({"chats": {"list": [CHAT | {"messages": messages}]}}))
    assert [post.id for post in read_posts(tmp_path / "result.json")] == [f"77/{n}" for n in range(900)]


def test_a_deleted_bluesky_post_is_deleted(tmp_path):
    (tmp_path / "a.jsonl").write_text(
        lines(EVENT | {"commit": COMMIT | {"operation": "delete", "record": None}})
    )
    assert [(post.id, post.status) for post in read_posts(tmp_path / "a.jsonl")] == [(URI, "deleted")]
    (tmp_path / "b.jsonl").write_text(lines(EVENT | {"commit": COMMIT}) + (tmp_path / "a.jsonl").read_text())
    named = read_posts(tmp_path / "b.jsonl", text_column="commit.record.text")
    assert [post.status for post in named] == ["ok", "deleted"]


def test_naming_the_text_column_of_an_export_does_not_bring_its_authors_in(tmp_path):
    (tmp_path / "a.jsonl").write_text(lines(COMMENT))
    (post,) = read_posts(tmp_path / "a.jsonl", text_column="subreddit")
    assert (post.text, list(post.fields)) == (COMMENT["subreddit"], ["time", "channel", "score"])
    with pytest.raises(InputError, match="has no 'titel' column"):
        list(read_posts(tmp_path / "a.jsonl", text_column="titel"))


def test_a_table_keeps_every_field(tmp_path):
    (tmp_path / "a.csv").write_text(",".join(COMMENT) + "\n" + ",".join(map(str, COMMENT.values())) + "\n")
    (post,) = read_posts(tmp_path / "a.csv")
    assert (post.id, list(post.fields)) == ("a1", ["subreddit", "author", "created_utc", "score"])


VALUES = st.recursive(
    st.none() | st.floats() | st.integers() | st.text() | st.sampled_from(["<![x", "Wed 99", "9" * 30]),
    lambda inner: (
        st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(["text", "type", "id"]), inner)
    ),
    max_leaves=3,
)
RECORDS = [
    COMMENT,
    PAGE["data"][1],
    CHAT["messages"][1],
    STATUS | {"reblog": None},
    EVENT | {"commit": COMMIT},
]


@given(st.sampled_from([(record, key) for record in RECORDS for key in record]), VALUES)
def test_no_value_in_a_record_stops_the_reading(tmp_path_factory, place, value):
    record, key = place
    path = tmp_path_factory.getbasetemp() / "odd.jsonl"
    path.write_text(lines(COMMENT, record | {key: value}, COMMENT))
    tally = Tally()
    assert len(list(read_posts(path, tally=tally))) + tally.not_posts == 3
