"""Where each platform's export keeps a post. `exports` reads them all."""

from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Layout:
    """One kind of record.

    A path such as `user.name` starts at the record, and `^name` at the object whose list holds the record.
    `text`, `id` and the rest are templates of paths, of which the first that can be filled is used. After a
    colon, a path names how its value is encoded.
    """

    signs: tuple[str, ...]
    """Sets of paths. A record is of this kind if it has every path of one set."""
    text: tuple[str, ...] = ()
    """Without any, records of this kind are not posts."""
    id: tuple[str, ...] = ("{id}",)
    time: tuple[str, ...] = ()
    channel: tuple[str, ...] = ()
    author: tuple[str, ...] = ()
    keep: tuple[str, ...] = ()
    """Other keys that are carried into the results."""
    original: str | None = None
    """For a repost, the path of the post that it repeats, whose text is whole."""
    not_post: Mapping[str, str] = field(default_factory=dict)
    """Paths and patterns. One full match makes the record a notice or an event, not a post."""
    deleted: Mapping[str, str] = field(default_factory=dict)
    in_tables: bool = False
    """Whether rows of a table can be of this kind. Otherwise a table keeps all its columns."""


def _reddit(signs: tuple[str, ...], text: tuple[str, ...], prefix: str) -> Layout:
    return Layout(
        signs,
        text,
        id=(prefix + "{id}",),
        time=("{created_utc}",),
        channel=("{subreddit}",),
        author=("{author}",),
        keep=("score",),
    )


def _jetstream(sign: str, event: str, commit: str, time: str) -> Layout:
    return Layout(
        signs=(sign,),
        text=(f"{{{commit}record.text}}",),
        id=(f"at://{{{event}did}}/{{{commit}collection}}/{{{commit}rkey}}",),
        time=(f"{{{time}}}", f"{{{commit}record.createdAt}}"),
        author=(f"{{{event}did}}",),
        not_post={f"{commit}collection": r"(?!app\.bsky\.feed\.post$).*"},
        deleted={f"{commit}operation": "delete"},
    )


def _bluesky_view(post: str) -> Layout:
    return Layout(
        signs=(f"{post}uri {post}author.did {post}record",),
        text=(f"{{{post}record.text}}",),
        id=(f"{{{post}uri}}",),
        time=(f"{{{post}record.createdAt}}",),
        author=(f"{{{post}author.handle}}", f"{{{post}author.did}}"),
    )


LAYOUTS = {
    "Reddit comment": _reddit(
        ("body subreddit", "body created_utc", "link_id parent_id subreddit"), ("{body:entities}",), "t1_"
    ),
    "Reddit submission": _reddit(
        ("title subreddit created_utc", "title selftext"),
        ("{title:entities}\n\n{selftext:selftext}", "{title:entities}"),
        "t3_",
    ),
    "X API v1.1": Layout(
        signs=("id_str created_at user", "id_str full_text"),
        text=("{extended_tweet.full_text:entities}", "{full_text:entities}", "{text:entities}"),
        id=("{id_str}",),
        time=("{created_at}",),
        author=("{user.screen_name}",),
        original="retweeted_status",
    ),
    "X API v2": Layout(
        signs=(
            *("edit_history_tweet_ids", "public_metrics.retweet_count", "referenced_tweets", "note_tweet"),
            *(
                "id __twarc",
                "author_id conversation_id",
                "^includes",
                "^meta.newest_id",
                "^meta.result_count",
            ),
        ),
        text=("{note_tweet.text:entities}", "{text:entities}"),
        time=("{created_at}",),
        author=("{author.username}", "{author_id}"),
        original="referenced_tweets",
    ),
    "X notice or empty page": Layout(
        signs=("meta.result_count", "errors __twarc", "delete.status", "limit.track")
    ),
    "X archive": Layout(
        signs=("tweet.full_text", "tweet.id_str"),
        text=("{tweet.full_text:entities}",),
        id=("{tweet.id_str}", "{tweet.id}"),
        time=("{tweet.created_at}",),
    ),
    "X archive, long post": Layout(
        signs=("noteTweet.core",),
        text=("{noteTweet.core.text}",),
        id=("{noteTweet.noteTweetId}",),
        time=("{noteTweet.createdAt}",),
    ),
    "DiscordChatExporter JSON": Layout(
        signs=("^guild ^channel",),
        text=("{content}\n\n{forwardedMessage.content}", "{content}", "{forwardedMessage.content}"),
        time=("{timestamp}",),
        channel=("{^channel.name}",),
        author=("{author.name}",),
        not_post={
            "type": "Recipient(Add|Remove)|Call|Channel(NameChange|IconChange|PinnedMessage)"
            "|GuildMemberJoin|ThreadCreated|PollResult"
        },
    ),
    "DiscordChatExporter CSV": Layout(
        signs=("AuthorID Author Date Content Attachments Reactions",),
        text=("{Content}",),
        id=(),
        time=("{Date}",),
        author=("{Author}",),
        in_tables=True,
    ),
    "Telegram": Layout(
        signs=("date_unixtime", "date text_entities", "date type from_id", "date type ^type"),
        text=("{text:pieces}", "{text_entities:pieces}"),
        id=("{^id}/{id}", "{id}"),  # A message's number is unique only within its chat.
        time=("{date_unixtime}", "{date}"),
        channel=("{^name}",),
        author=("{from}", "{from_id}"),
        not_post={"type": "service"},
    ),
    "Mastodon API": Layout(
        signs=("content account.acct", "content spoiler_text"),
        text=("{spoiler_text}\n\n{content:html}", "{content:html}", "{spoiler_text}"),
        id=("{id}", "{uri}"),
        time=("{created_at}",),
        author=("{account.acct}",),
        original="reblog",
    ),
    "Mastodon archive": Layout(
        signs=("type actor object", "type object.content"),
        text=("{object.summary}\n\n{object.content:html}", "{object.content:html}", "{object.summary}"),
        id=("{object.id}", "{id}"),
        time=("{object.published}", "{published}"),
        author=("{actor}",),
        not_post={"type": "Announce|Like|Follow"},  # A boost holds only the address of its post.
    ),
    "Bluesky Jetstream v1": _jetstream("did kind", "", "commit.", "time_us"),
    "Bluesky Jetstream v2": _jetstream("payload.$type payload.did", "payload.", "payload.", "payload.time"),
    "Bluesky post": _bluesky_view(""),
    "Bluesky feed": _bluesky_view("post."),
}
