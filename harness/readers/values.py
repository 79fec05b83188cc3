"""What the readers of numbers and of times share."""

import numpy as np
import pandas as pd


class BadValueError(Exception):
    """Raised with a value alone. The table that holds it then says where it is."""

    def __init__(self, value: str, problem: str) -> None:
        self.value, self.problem = value, problem


def refuse(texts: pd.Index, is_bad: np.ndarray, problem: str) -> None:
    if is_bad.any():
        raise BadValueError(texts[int(is_bad.argmax())], problem)


def fit(texts: pd.Index, pattern: str) -> np.ndarray:
    return np.asarray(texts.str.fullmatch(f"(?:{pattern})"), bool)
