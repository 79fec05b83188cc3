"""A finished cell on disk."""

from dataclasses import asdict, dataclass
from pathlib import Path

from harness import archive
from harness.data.queries import Exam
from harness.data.ranking import Ranking
from harness.errors import InputError

_ARRAYS = ("ranks", "beaten_by", "top", "unmasked_top")


@dataclass(frozen=True)
class Training:
    fit_seconds: float
    score_seconds: float
    validation: float | None  # the `select` metric of the finished model
    curve: list[tuple[float, float | None]]  # the loss and validation of each epoch


def write_cell(path: Path, ranking: Ranking, training: Training) -> None:
    archive.save(path, {name: getattr(ranking, name) for name in _ARRAYS}, asdict(training))


def read_cell(path: Path, exam: Exam) -> tuple[Ranking, Training]:
    arrays, facts = archive.load(path)
    return Ranking(exam, **arrays), Training(**facts)


def is_stored(path: Path) -> bool:
    """A damaged file counts as missing, and is computed again."""
    try:
        archive.load(path)
    except InputError:
        return False
    return True
