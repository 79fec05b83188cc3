"""A file that a suite names by its address, so that a published dataset needs no plugin."""

import hashlib
import re
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import unquote, urlsplit

import harness
from harness import param

_NAME = r"\w[\w .+()-]*"  # which steers no path


class Address(harness.Params):
    url: str
    sha256: str | None = param(help="null for a file that is fetched by hand, and not checked")
    folder: str | None = param(None, "under the data folder; by default one of its own")

    def check(self) -> None:
        if not re.match("https?://", self.url) or not re.fullmatch(_NAME, self.file_name):
            raise ValueError("'url' should begin with http:// or https://, and end in a file name")
        if self.sha256 is not None and not re.fullmatch("[0-9a-fA-F]{64}", self.sha256):
            raise ValueError("'sha256' should be 64 hexadecimal digits")
        if self.folder and not re.fullmatch(f"{_NAME}(/{_NAME})*", self.folder):
            raise ValueError("'folder' should be a plain name, for a folder in the data folder")

    @property
    def file_name(self) -> str:
        return unquote(urlsplit(self.url).path).rpartition("/")[2]

    @property
    def file(self) -> harness.File:
        own = (self.sha256 or hashlib.sha256(self.url.encode()).hexdigest()).lower()
        folder = self.folder or f"downloads/{own[:12]}"
        if not self.sha256:
            return harness.File(self.file_name, by_hand=self.url, folder=folder)
        return harness.File(self.file_name, f"sha256:{own}", self.url, folder=folder)


Paths = Path | Address | list[Path | Address]
PATH_HELP = "a file, or {url, sha256, folder}; or a list of them for the split `given`"


def files_of(path: Paths) -> Sequence[Path | harness.File]:
    given = path if isinstance(path, list) else [path]
    return [each if isinstance(each, Path) else each.file for each in given]
