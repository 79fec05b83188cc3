"""Finds, downloads and checks the files of public datasets."""

import hashlib
import logging
import shutil
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory

from harness.errors import InputError, UnavailableError
from harness.kinds.dataset import File
from harness.load.text import unreadable

CONNECT_SECONDS, READ_SECONDS = 5, 30
log = logging.getLogger("harness")


def digest(path: Path, algorithm: str = "sha256") -> str:
    with unreadable(path), path.open("rb") as file:
        return hashlib.file_digest(file, algorithm).hexdigest()


def obtain(file: File | Path, folder: Path, offline: bool) -> Path:
    """The file on disk, or the zip that holds it. It is downloaded only if neither is there."""
    if isinstance(file, Path):
        return file
    if (folder / file.name).is_file():
        return folder / file.name
    for path in sorted(folder.glob("*.zip")):
        if _member(path, file.name):
            return path
    problem = "is not on disk"
    if file.url and offline:
        problem += ", and downloads are off"
    elif file.url:
        try:
            return _download(file, folder)
        except OSError as error:  # which the errors of `requests` are
            problem = f"could not be downloaded ({type(error).__name__})"
        except ValueError:
            problem = "was downloaded, but had the wrong checksum"
    where_from = file.by_hand or file.url
    raise UnavailableError(
        f"{file.name} {problem}. Get it from {where_from} and put it in {folder}"
    )


@contextmanager
def checked(file: File | Path, found: Path) -> Iterator[Path]:
    """The file itself, out of its zip if it came in one, and with the right checksum."""
    if isinstance(file, Path):
        yield found
        return
    with TemporaryDirectory(prefix="harness-") as scratch:
        path = found
        if found.name != file.name:
            path = Path(scratch, file.name)  # our own name: the archive steers no path
            with (
                unreadable(found),
                zipfile.ZipFile(found) as archive,
                archive.open(_member(found, file.name)) as member,
                path.open("wb") as copy,
            ):
                shutil.copyfileobj(member, copy)
        if file.checksum:
            algorithm, _, expected = file.checksum.partition(":")
            if digest(path, algorithm) != expected:
                raise InputError(
                    f"{found} is not the published {file.name}: its {algorithm} differs. "
                    "Move it away, or name it with the dataset's 'path' to read it as it is"
                )
        yield path


def _member(path: Path, name: str) -> str:
    with unreadable(path), zipfile.ZipFile(path) as archive:
        return next((each for each in archive.namelist() if PurePosixPath(each).name == name), "")


def _download(file: File, folder: Path) -> Path:
    import pooch

    log.info("downloading %s", file.url)
    pooch.get_logger().setLevel(logging.WARNING)
    downloader = pooch.HTTPDownloader(timeout=(CONNECT_SECONDS, READ_SECONDS), chunk_size=1 << 20)
    return Path(pooch.retrieve(file.url, file.checksum, file.name, folder, downloader=downloader))
