"""Which files a scan reads, and where it may write."""

import os
import stat
from collections.abc import Iterator, Sequence
from pathlib import Path

from sesgo.errors import InputError
from sesgo.runtime.pictures import is_image_name
from sesgo.tables import is_results, is_table_name, output_format

STDIO = Path("-")
PARTIAL = ".partial"


def list_inputs(inputs: Sequence[Path], output: Path | None) -> tuple[list[Path], list[Path]]:
    """The files to read, each once, and the files in folders that are passed over.

    Raises if the results would go over an input, or over a file that is not an earlier result.
    """
    target = _check_output(output)
    files: dict[object, Path] = {}
    passed_over = []
    for given in inputs:
        if given != STDIO and not given.exists():
            raise InputError(f"{given} does not exist. Check the path.")
        if given == STDIO or not given.is_dir():
            identity = _identify(0 if given == STDIO else given)
            if target and identity == target:
                raise InputError(f"The results would go over the input {given}. Write them to another file.")
            files.setdefault(identity or given, given)
            continue
        found = False
        for path in _walk(given):
            if _identify(path) == target:
                continue
            if is_image_name(path) or (is_table_name(path) and not is_results(path)):
                files.setdefault(_identify(path), path)
                found = True
            else:
                passed_over.append(path)
        if not found:
            raise InputError(
                f"{given} holds no CSV, JSON, JSON Lines, text, xlsx or Parquet file of posts, and no image."
            )
    if output and output.exists() and not (target and (not output.stat().st_size or is_results(output))):
        raise InputError(
            f"{output} exists and is not a result of Sesgo. Remove it, or write to another file."
        )
    return list(files.values()), passed_over


def _check_output(output: Path | None) -> tuple[int, int] | None:
    if output is None:
        return _identify(1)
    output_format(output)
    return _identify(output) if output.exists() else None


def _identify(file: Path | int) -> tuple[int, int] | None:
    """What all the names and links of a regular file share. None for a pipe, a device or a folder."""
    status = os.fstat(file) if isinstance(file, int) else file.stat()
    return (status.st_dev, status.st_ino) if stat.S_ISREG(status.st_mode) else None


def _walk(folder: Path) -> Iterator[Path]:
    """The files under a folder in order of name, without hidden files, Excel's locks and unfinished scans."""
    for path in sorted(folder.iterdir()):
        if path.name.startswith((".", "~$")) or path.suffix == PARTIAL:
            continue
        if path.is_file():
            yield path
        elif path.is_dir() and not path.is_symlink():
            yield from _walk(path)
