"""Counts the words of a text by category."""

import re
from collections.abc import Iterable, Mapping
from functools import cache, lru_cache
from itertools import chain
from pathlib import Path

import numpy as np

import harness
from harness_plugins.common.open_lexicon import WORDS

_WORD = re.compile(r"[^\W\d_]+(?:'[^\W\d_]+)?")


class Lexicon:
    def __init__(self, words: Mapping[str, Iterable[str]]) -> None:
        self.categories = list(words)
        self._patterns: dict[str, list[int]] = {}
        for number, patterns in enumerate(words.values()):
            for pattern in patterns:
                self._patterns.setdefault(pattern, []).append(number)
        # Every fold and every model meets the same reviews again.
        self._columns = lru_cache(500_000)(self._look_up)
        self.counts = lru_cache(100_000)(self._count)

    def _count(self, text: str) -> np.ndarray:
        """The words in each category, and last all the words."""
        words = _WORD.findall(text.lower().replace("\u2019", "'"))
        columns = np.fromiter(chain.from_iterable(map(self._columns, words)), np.int64)
        return np.bincount(columns, minlength=len(self.categories) + 1)

    def _look_up(self, word: str) -> list[int]:
        """The word itself is tried first, and then its longest stem."""
        tries = [word, *(f"{word[:end]}*" for end in range(min(len(word), 50), 0, -1))]
        found = next((self._patterns[each] for each in tries if each in self._patterns), [])
        return [*found, len(self.categories)]


@cache
def open_lexicon() -> Lexicon:
    return Lexicon(WORDS)


def read_dic(path: Path) -> Lexicon:
    """LIWC's format: `%`, lines of `id name`, `%`, and lines of `pattern id id ...`."""
    names: dict[str, str] = {}
    words: dict[str, list[str]] = {}
    marks = 0
    with harness.open_text(path) as text:
        for number, line in enumerate(map(str.strip, text), 1):
            first, *rest = (line.split("\t") if "\t" in line else line.split()) or [""]
            rest = " ".join(rest).split()
            if first == "%":
                marks += 1
            elif marks == 1 and rest:
                names[first.strip()] = rest[0].lower()
            elif marks == 2 and rest and names.keys() >= set(rest):
                for category in dict.fromkeys(rest):
                    words.setdefault(names[category], []).append(first.strip().lower())
            elif line:
                expected = ("'%'", "an id and a name", "a word and its categories' ids")
                raise harness.InputError(f"{path}:{number}: expected {expected[min(marks, 2)]}")
    return Lexicon(words)
