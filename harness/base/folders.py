"""Where data and the cache live: as given, else as the environment says, else the user's own."""

import importlib.resources
import os
from pathlib import Path

import platformdirs


def data_dir(given: str | Path | None) -> Path:
    return _folder(given or os.environ.get("HARNESS_DATA") or platformdirs.user_data_dir("harness"))


def cache_dir(given: str | Path | None) -> Path:
    default = platformdirs.user_cache_dir("harness")
    return _folder(given or os.environ.get("HARNESS_CACHE") or default)


def is_offline(given: bool) -> bool:
    return given or os.environ.get("HARNESS_OFFLINE", "").lower() not in ("", "0", "false", "no")


def shipped_suites() -> dict[str, Path]:
    folder = Path(str(importlib.resources.files("harness_suites")))
    return {file.stem: file for file in sorted(folder.glob("*.yaml"), key=lambda file: file.stem)}


def _folder(path: str | Path) -> Path:
    return Path(path).expanduser().resolve()
