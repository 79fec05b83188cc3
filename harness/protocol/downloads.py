"""Finds, downloads and checks the files of public datasets."""

import logging
import shutil
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory

from harness.base.errors import InputError, UnavailableError
from harness.base.files import digest, unreadable
from harness.plugin.dataset import File

CONNECT_SECONDS, READ_SECONDS = 5, 30
log = logging.getLogger("harness")


def obtain(file: File | Path, folder: Path, offline: bool) -> Path | None:
    """The file on disk, or the zip that holds it. It is downloaded only if neither is there.

    `folder` is the dataset's, in the data folder.
    """
    if isinstance(file, Path):
        return file
    folder = folder.parent / file.folder if file.folder else folder
    if (found := _on_disk(file, folder)) or file.optional:
        return found
    file, problem = file.archive or file, "is not on disk"
    if file.url and offline:
        problem += ", and downloads are off"
    elif file.url:
        try:
            return _download(file, folder)
        except OSError as error:  # which the errors of `requests` are
            problem = f"could not be downloaded ({_cause(error)})"
        except ValueError:
            problem = "was downloaded, but had the wrong checksum"
    target = folder / file.name
    sources = " or ".join(filter(None, [file.by_hand, file.url]))
    packed = ", still packed," if file.checksum and target.suffix == ".gz" else ""
    raise UnavailableError(
        f"{target.name} {problem}. Get it from {sources} and put it{packed} in {target.parent}"
    )


def _on_disk(file: File, folder: Path) -> Path | None:
    # A browser may have unpacked a .gz file, which then cannot be held to its checksum.
    names = [file.name] if file.checksum else [file.name, file.name.removesuffix(".gz")]
    # Another edition may have files of the same names, so its folder and its zip are passed over.
    inside = [folder / _own_folder(file)] if file.archive else sorted(folder.glob("*/"))
    for path in (place / name for place in [folder, *inside] for name in names):
        if path.is_file():
            return path
    zips = sorted(folder.glob("*.[zZ][iI][pP]"))
    return next((path for path in zips if _member(path, file)), None)


def _own_folder(file: File) -> str:
    return PurePosixPath(file.archive.name).stem if file.archive else ""


@contextmanager
def checked(file: File | Path, found: Path) -> Iterator[Path]:
    """The file itself, out of its zip if it came in one, and with the right checksum."""
    if isinstance(file, Path):
        yield found
        return
    with TemporaryDirectory(prefix="harness-") as scratch:
        path = found
        if found.suffix.lower() == ".zip" and not file.name.endswith(".zip"):
            if file.archive and (found.name == file.archive.name or not file.checksum):
                _verify(file.archive, found, found)
            path = Path(scratch, PurePosixPath(file.name).name)  # the archive steers no path
            with (
                unreadable(found),
                zipfile.ZipFile(found) as archive,
                archive.open(_member(found, file)) as member,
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


def _member(path: Path, file: File) -> str:
    is_own = not file.archive or path.name == file.archive.name
    ending = PurePosixPath("" if is_own else _own_folder(file), PurePosixPath(file.name).name)
    with unreadable(path), zipfile.ZipFile(path) as archive:
        return next((name for name in archive.namelist() if f"/{name}".endswith(f"/{ending}")), "")


def _download(file: File, folder: Path) -> Path:
    import pooch

    log.info("downloading %s", file.url)
    pooch.get_logger().setLevel(logging.WARNING)
    downloader = pooch.HTTPDownloader(timeout=(CONNECT_SECONDS, READ_SECONDS), chunk_size=1 << 20)
    target = folder / file.name
    pooch.retrieve(file.url, file.checksum, target.name, target.parent, downloader=downloader)
    # It began as a temporary file, which only its owner may read.
    with suppress(OSError):  # some file systems have no modes
        target.chmod(target.parent.stat().st_mode & 0o666)
    return target


def _cause(error: BaseException) -> str:
    """The server's answer, or else the innermost error, such as a name that is not found."""
    if (response := getattr(error, "response", None)) is not None:
        return f"HTTP {response.status_code} {response.reason}"
    while inner := error.__cause__ or error.__context__:
        error = inner
    return getattr(error, "strerror", None) or str(error) or type(error).__name__
