"""A finished cell on disk."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from harness import archive
from harness.data.queries import Exam
from harness.data.ranking import Ranking
from harness.data.ratings import Predictions, RatingExam

Answers = Ranking | Predictions


@dataclass(frozen=True)
class Training:
    fit_seconds: float
    score_seconds: float
    validation: float | None  # the `select` metric of the finished model
    epochs: int  # of the model that took the test
    curve: list[tuple[float, float | None]]  # the loss and validation of each epoch
    choices: dict[str, Any]  # what was decided on validation
    depth: int | None  # how far down its rankings are known, if not all the way


def write_cell(path: Path, answers: Answers | None, training: Training) -> None:
    arrays = {name: a for name, a in vars(answers).items() if name != "exam"} if answers else {}
    archive.save(path, arrays, asdict(training))


def read_cell(path: Path, exam: Exam | RatingExam) -> tuple[Answers, Training]:
    arrays, facts = archive.load(path)
    answers = Ranking(exam, **arrays) if isinstance(exam, Exam) else Predictions(exam, **arrays)
    return answers, Training(**facts)


def read_training(path: Path) -> Training:
    return Training(**archive.load(path)[1])


def is_stored(path: Path) -> bool:
    return archive.load_cached(path) is not None
