"""The errors that are shown to a user as a line or two, without a traceback."""

import difflib
import re
from collections.abc import Iterable


class HarnessError(Exception):
    """A fault whose message says all that a user needs."""


class InputError(HarnessError):
    """A suite, an option or a data file is wrong."""


class UnavailableError(HarnessError):
    """A public dataset is not on disk and cannot be fetched."""


class PluginError(HarnessError):
    """A plugin cannot be imported."""


class StorageError(HarnessError):
    """A file cannot be written. It ends the run, since no further cell could be kept."""


class ClusterError(HarnessError):
    """The cluster went away during a run."""


class ModelError(HarnessError):
    """A model cannot go on. It fails the model's own cell."""


def suggest(name: str, valid: Iterable[str]) -> str:
    """The end of a message about a wrong name: the nearest valid one, or else the choices."""
    by_folded = {choice.casefold(): choice for choice in valid}
    if near := difflib.get_close_matches(name.casefold(), by_folded, n=1):
        return f"did you mean '{by_folded[near[0]]}'?"
    if not by_folded:
        return "there are none to choose from"
    return "choose from " + ", ".join(sorted(by_folded.values()))


def explain(error: BaseException) -> str:
    """A short account of any exception."""
    if isinstance(error, HarnessError):
        return str(error)
    first_line = str(error).strip().partition("\n")[0]
    return f"{type(error).__name__}: {first_line}"


def printable(text: str) -> str:
    """Text that cannot drive a terminal."""
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", lambda match: repr(match[0])[1:-1], text)
