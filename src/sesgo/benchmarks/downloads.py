"""Fetch openly available data from its authors."""

import hashlib
from dataclasses import dataclass
from http.client import HTTPException
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.request import urlopen

from sesgo.benchmarks import edos, hurtlex
from sesgo.errors import InputError, SesgoError

_TIMEOUT = 30


@dataclass(frozen=True)
class Download:
    file: str
    url: str
    size: int
    sha256: str

    def matches(self, content: bytes) -> bool:
        return hashlib.sha256(content).hexdigest() == self.sha256

    def fetch(self, folder: Path, *, url: str | None = None) -> Path:
        """The file in `folder`. It appears only whole and verified, and is not fetched twice."""
        target = folder / self.file
        if target.exists():
            if target.stat().st_size == self.size and self.matches(target.read_bytes()):
                return target
            raise InputError(
                f"{target} exists and is not the published file. Move it, or choose another folder."
            )
        if url is not None and not url.lower().startswith(("http://", "https://")):
            raise InputError("The mirror's address must start with https:// or http://.")
        # A mirror's address may hold a token, so messages do not repeat it.
        origin = "the mirror" if url else self.url
        try:
            with urlopen(url or self.url, timeout=_TIMEOUT) as response:
                content = response.read(self.size + 1)
        except (OSError, HTTPException, ValueError) as error:
            cause = error if isinstance(error, OSError) else "the address or the answer is not valid HTTP"
            raise SesgoError(
                f"Cannot download {self.file} from {origin}: {cause}. Try again, or give --url for a mirror."
            ) from None
        if not self.matches(content):
            raise SesgoError(
                f"What came from {origin} does not have the checksum of {self.file}, so nothing was saved. "
                "Try again, or give --url for a mirror."
            )
        folder.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(prefix=".sesgo-", dir=folder) as scratch:
            Path(scratch, self.file).write_bytes(content)
            Path(scratch, self.file).replace(target)
        return target


_GITHUB = "https://raw.githubusercontent.com"
_HURTLEX = {
    "en": (305_106, "a734820a63c87994781d182692e6dc7ec262c402016971a7fa31946ced0d470c"),
    "es": (183_640, "5adadf7886ea332e6e07de1f5abb98a71a3dacbf3bea993b21100c9b4bffd4ba"),
}
DOWNLOADS = {
    "edos": [
        Download(
            edos.FILE,
            f"{_GITHUB}/rewire-online/edos/main/data/{edos.FILE}",
            3_846_925,
            "607bdbb766e1803a28f0eb8fc21c14b6b9dfa20039f726ba6767438584b47f9b",
        )
    ],
    "hurtlex": [
        Download(
            file,
            f"{_GITHUB}/valeriobasile/hurtlex/master/lexica/{language.upper()}/1.2/{file}",
            *_HURTLEX[language],
        )
        for language, file in hurtlex.FILES.items()
    ],
}
NOTICES = {"hurtlex": "HurtLex is under CC BY-NC-SA 4.0: it is for non-commercial use only."}


def download(name: str, folder: Path, *, url: str | None = None) -> list[Path]:
    """Put a data set in `folder`, from its authors or from a mirror.

    `url` is the address of the set's one file, or of the folder that holds its several files.
    """
    if name not in DOWNLOADS:
        raise InputError(
            f"Sesgo cannot download {name!r}. Choose one of: {', '.join(DOWNLOADS)}. "
            "EXIST comes only from its organisers, on registration."
        )
    files = DOWNLOADS[name]
    return [
        each.fetch(folder, url=f"{url.rstrip('/')}/{each.file}" if url and len(files) > 1 else url)
        for each in files
    ]
