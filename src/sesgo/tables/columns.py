"""Finding columns by name, however people spell them."""

import re
import unicodedata
from collections.abc import Collection, Iterable, Sequence
from functools import lru_cache
from typing import Any

from sesgo.errors import InputError

TEXT_COLUMNS = (
    *("full_text", "text", "texto", "tweet_text", "comment_text", "post_text", "message_text"),
    *("texto_del_tweet", "texto_del_comentario", "texto_del_mensaje", "comment_body"),
    *("body", "cuerpo", "content", "contenido", "tweet", "tuit", "comment", "comentario"),
    *("message", "mensaje", "post", "publicación", "caption", "sentence", "frase", "oración"),
    *("texts", "textos", "tweets", "tuits", "comments", "comentarios", "messages", "mensajes"),
    *("posts", "publicaciones"),
)
"""The usual names of the column that holds the post, likeliest first."""

ID_COLUMNS = (
    *("id_str", "id", "identificador", "identifier", "tweet_id", "id_tweet", "id_tuit"),
    *("comment_id", "id_comentario", "message_id", "id_mensaje", "post_id", "id_publicación"),
    *("status_id", "text_id", "rewire_id", "id_exist", "cid", "uuid"),
)
"""The usual names of the column that holds the post's id, likeliest first."""


@lru_cache(maxsize=4096)
def fold(name: str) -> str:
    """A name without case, accents, spaces or punctuation: `Tweet ID` and `tweet_id` are one name."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", name).casefold())) or name


def find_column(header: Iterable[str], names: Iterable[str], *, source: object = None) -> str | None:
    """The column of `header` that has the earliest of `names`, in any case.

    Without one, the answer is None or, if the `source` file is named, an error that lists the columns.
    """
    header, names = tuple(header), tuple(names)
    column = _find(header, names)
    if column is None and source is not None:
        raise missing_column(source, names, header)
    return column


@lru_cache(maxsize=512)
def _find(header: tuple[str, ...], names: tuple[str, ...]) -> str | None:
    columns = {fold(column): column for column in reversed(header) if 0 < len(column) <= 1000}
    found = (name if name in header else columns.get(fold(name)) for name in names)
    return next(filter(None, found), None)


def looks_like_names(cells: Iterable[str]) -> bool:
    """Whether cells could be column names. Others may be posts, which messages never quote."""
    return all(
        len(cell) <= 40 and len(cell.split()) <= 3 and not re.search(r"[!?]|^\d+$", cell) for cell in cells
    )


class MissingColumnError(InputError):
    """A file has none of the columns that were looked for."""


def missing_column(source: object, names: Collection[str], header: Iterable[str]) -> MissingColumnError:
    """The error for a file whose `header` has none of `names`."""
    wanted = "text" if tuple(names) == TEXT_COLUMNS else " or ".join(map(repr, list(names)[:3]))
    columns = [column for column in header if column]
    shown = [column for column in columns if looks_like_names([column])]
    if 2 * len(shown) <= len(columns):
        return MissingColumnError(f"{source} has no {wanted} column. Add a first row that names the columns.")
    listing = ", ".join(shown[:60]) + (", ..." if len(shown[:60]) < len(columns) else "")
    return MissingColumnError(f"{source} has no {wanted} column. Its columns are: {listing}.")


def find_header(rows: Sequence[Sequence[str]], names: Collection[str]) -> int | None:
    """The position of the row that names one of `names`. A title such as "Comments" is passed over."""
    widths = [sum(bool(cell.strip()) for cell in row) for row in rows]
    header = None
    for position, row in enumerate(rows):
        may_be_header = header is None or (
            widths[position] > widths[header] and (position == header + 1 or not widths[position - 1])
        )
        if may_be_header and find_column(row, names):
            header = position
    return header


def name_columns(header: Iterable[str]) -> list[str]:
    """A distinct name for each column of a header, or "" where it has none."""
    names: dict[str | int, str] = {}
    for position, cell in enumerate(header):
        name = cell.strip()
        if name in names:
            name = f"{name}_{position + 1}"
        names[name or position] = name
    return list(names.values())


def label_cells(columns: Sequence[str], cells: Sequence[Any]) -> dict[str, Any]:
    """A row by column name. A column without a name appears only where it has a value."""
    row = dict(zip(columns, [*cells, *[""] * (len(columns) - len(cells))], strict=False))
    if "" in row:
        del row[""]
        unnamed = enumerate(zip(columns, cells, strict=False), 1)
        row |= {f"column_{number}": cell for number, (name, cell) in unnamed if not name and cell != ""}
    return row


def reach(value: Any, path: str) -> Any:
    """What lies at a dotted path such as `edges.0.node.text`, or None."""
    for step in path.split("."):
        if isinstance(value, dict):
            value = value.get(step)
        elif isinstance(value, list) and step.isdecimal() and int(step) < len(value):
            value = value[int(step)]
        else:
            return None
    return value
