"""Reading and writing Parquet, a batch at a time."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from itertools import islice
from pathlib import Path
from typing import Any

from sesgo.errors import needs_extra
from sesgo.tables.columns import find_column, missing_column
from sesgo.tables.source import Record, Tally, incomplete
from sesgo.tables.values import as_text, plain


def load_arrow() -> Any:
    """The pyarrow module, or an error that says how to install it."""
    with needs_extra("parquet"):
        import pyarrow.parquet
    return pyarrow


def read_parquet(path: Path, names: Collection[str], tally: Tally) -> Iterator[Record]:
    """The rows of a file that has one of the columns in `names`, or the first step of a dotted one."""
    arrow = load_arrow()
    with path.open("rb") as stream:
        try:
            file = arrow.parquet.ParquetFile(stream, buffer_size=2**20, pre_buffer=False)
            header = file.schema_arrow.names
            if not find_column(header, [*names, *(name.split(".")[0] for name in names)]):
                raise missing_column(path, names, header)
            done = 0
            for batch in file.iter_batches(1024, use_threads=False):
                done += batch.num_rows
                tally.share_read = done / file.metadata.num_rows
                columns = [_values(arrow, column) for column in batch.columns]
                for cells in zip(*columns, strict=True):
                    yield Record(dict(zip(header, cells, strict=True)))
        except (arrow.ArrowException, OSError) as error:
            if getattr(error, "errno", None):
                raise
            raise incomplete(path) from error


def _values(arrow: Any, column: Any) -> list[Any]:
    if arrow.types.is_timestamp(column.type) and column.type.unit == "ns":
        # Python's datetime stops at microseconds.
        column = column.cast(arrow.timestamp("us", column.type.tz), safe=False)
    values = column.to_pylist()
    return values if arrow.types.is_string(column.type) else [plain(value) for value in values]


def write_parquet(path: Path, columns: Mapping[str, type], rows: Iterable[Mapping[str, Any]]) -> None:
    """Write rows. `columns` gives each column's type: bool, int, float or str."""
    arrow = load_arrow()
    types = {bool: arrow.bool_(), int: arrow.int64(), float: arrow.float64(), str: arrow.string()}
    schema = arrow.schema([(as_text(name), types[kind]) for name, kind in columns.items()])
    remaining = iter(rows)
    with path.open("wb") as stream, arrow.parquet.ParquetWriter(stream, schema, compression="zstd") as writer:
        while batch := list(islice(remaining, 8192)):
            cells = [[row.get(name) for row in batch] for name in columns]
            for place, kind in enumerate(columns.values()):
                if kind is str:
                    cells[place] = [None if cell is None else as_text(cell) for cell in cells[place]]
            writer.write_batch(arrow.record_batch(cells, schema=schema))
