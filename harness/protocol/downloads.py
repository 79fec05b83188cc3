"""Finds, downloads and checks the files of public datasets."""

import logging
import shutil
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory

from harness.base.errors import InputError, UnavailableError
from harness.base.files import digest, unreadable
from harness.plugin.dataset import File

CONNECT_SECONDS, READ_SECONDS = 5, 30
log = logging.getLogger("harness")


def obtain(file: File | Path, folder: Path, offline: bool) -> Path | None:
    """The file on disk, or the zip that holds it. It is downloaded only if neither is there."""
    if isinstance(file, Path):
        return file
    # A browser may have unpacked a .gz file, which then cannot be held to its checksum.
    for name in [file.name] if file.checksum else [file.name, file.name.removesuffix(".gz")]:
        if (folder / name).is_file():
            return folder / name
    for path in sorted(folder.glob("*.zip")):
        if _member(path, file.name):
            return path
    if file.optional:
        return None
    file, problem = file.archive or file, "is not on disk"
    if file.url and offline:
        problem += ", and downloads are off"
    elif file.url:
        try:
            return _download(file, folder)
        except OSError as error:  # which the errors of `requests` are
            problem = f"could not be downloaded ({type(error).__name__})"
        except ValueError:
            problem = "was downloaded, but had the wrong checksum"
    target, source = folder / file.name, file.by_hand or file.url
    raise UnavailableError(
        f"{target.name} {problem}. Get it from {source} and put it in {target.parent}"
    )


@contextmanager
def checked(file: File | Path, found: Path) -> Iterator[Path]:
    """The file itself, out of its zip if it came in one, and with the right checksum."""
    if isinstance(file, Path):
        yield found
        return
    with TemporaryDirectory(prefix="harness-") as scratch:
        path = found
        if found.suffix == ".zip" and not file.name.endswith(".zip"):
            if file.archive and found.name == file.archive.name:
                _verify(file.archive, found, found)
            path = Path(scratch, PurePosixPath(file.name).name)  # the archive steers no path
            with (
                unreadable(found),
                zipfile.ZipFile(found) as archive,
                archive.open(_member(found, file.name)) as member,
                path.open("wb") as copy,
            ):
                shutil.copyfileobj(member, copy)
        _verify(file, path, found)
        yield path


def _verify(file: File, path: Path, found: Path) -> None:
    algorithm, _, expected = (file.checksum or "").partition(":")
    if expected and digest(path, algorithm) != expected:
        raise InputError(
            f"{found} is not the published {file.name}: its {algorithm} differs. "
            "Move it away; a dataset's 'path' reads another file as it is"
        )


def _member(path: Path, name: str) -> str:
    with unreadable(path), zipfile.ZipFile(path) as archive:
        return next(
            (
                each
                for each in archive.namelist()
                if PurePosixPath(each).name == PurePosixPath(name).name
            ),
            "",
        )


def _download(file: File, folder: Path) -> Path:
    import pooch

    log.info("downloading %s", file.url)
    pooch.get_logger().setLevel(logging.WARNING)
    downloader = pooch.HTTPDownloader(timeout=(CONNECT_SECONDS, READ_SECONDS), chunk_size=1 << 20)
    target = folder / file.name
    pooch.retrieve(file.url, file.checksum, target.name, target.parent, downloader=downloader)
    return target
