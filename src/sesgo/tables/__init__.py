"""Users' files and platform exports in, tables and results out."""

from sesgo.tables.columns import ID_COLUMNS, TEXT_COLUMNS, find_column
from sesgo.tables.posts import read_posts
from sesgo.tables.results import is_results, read_results, write_results
from sesgo.tables.rows import is_table_name, read_rows
from sesgo.tables.source import Tally
from sesgo.tables.values import as_text, json_line, unguard
from sesgo.tables.writers import OUTPUT_ENDINGS, output_format, write_rows

__all__ = [
    "ID_COLUMNS",
    "OUTPUT_ENDINGS",
    "TEXT_COLUMNS",
    "Tally",
    "as_text",
    "find_column",
    "is_results",
    "is_table_name",
    "json_line",
    "output_format",
    "read_posts",
    "read_results",
    "read_rows",
    "unguard",
    "write_results",
    "write_rows",
]
