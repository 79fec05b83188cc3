"""What a model is, and what it is given."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Set
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np

from harness import archive, registry
from harness.data.interactions import Interactions
from harness.data.queries import Queries
from harness.errors import ModelError
from harness.hooks import Epoch
from harness.kinds.plugin import Plugin, choose
from harness.located import Section
from harness.params import Params, param

Scorer = Callable[[Queries], np.ndarray]
Scorers = Callable[[Queries], Iterable[np.ndarray]]


class Child(Params):
    """A parameter that names another model: `shan`, or `{use: shan, with: {dim: 50}}`."""

    shorthand = "use"
    use: str
    with_: dict[str, Any] = param({}, alias="with")

    @classmethod
    def completed(cls, given: Section) -> Section:
        name, values = given.get("use"), given.get("with")
        if not isinstance(name, str) or not isinstance(values, Section | None):
            return given
        choice = choose("model", name, values, given.where)
        return given.copy().put("with", choice.params, given.spots["use"])

    def build(self) -> "Ranker":
        model: Ranker = registry.current().load("model", self.use)(**self.with_)
        return model


@dataclass
class Run:
    """A model's view of the cell in which it is trained."""

    task: str = "session-completion"
    seed: int = 0
    device: str = "cpu"
    threads: int = 1
    validator: Callable[[Scorers], list[float]] | None = None
    on_epoch: Callable[[Epoch], None] = lambda epoch: None
    epochs: list[Epoch] = field(default_factory=list)

    @cached_property
    def rng(self) -> np.random.Generator:
        """The source of all the model's randomness."""
        return np.random.default_rng(self.seed)

    @property
    def can_validate(self) -> bool:
        return self.validator is not None

    def validate(self, scorer: Scorer) -> float:
        """The experiment's `select` metric on the validation queries. Higher is always better."""
        return self.compare(lambda queries: [scorer(queries)])[0]

    def compare(self, scorers: Scorers) -> list[float]:
        """`validate` for several scorers that share their work: yield the scores of each."""
        if self.validator is None:
            raise ModelError("the model needs validation data, and the split sets none aside")
        return self.validator(scorers)

    def epoch_done(self, of: int, loss: float, validation: float | None = None) -> None:
        self.epochs.append(Epoch(len(self.epochs) + 1, of, loss, validation))
        self.on_epoch(self.epochs[-1])

    def fit_child(self, child: Child, train: Interactions) -> "Ranker":
        """Train another model, exactly as it would be trained in a row of its own."""
        model = child.build()
        model.fit(train.with_side(model.all_needs()), replace(self, epochs=[]))
        return model


class Ranker(Plugin, ABC):
    """A model that scores every item for a query."""

    kind = "model"
    needs: ClassVar[Set[str]] = frozenset()  # the side data that `fit` reads
    tasks: ClassVar[Set[str] | None] = None  # None is every ranking task

    @abstractmethod
    def fit(self, train: Interactions, run: Run) -> None: ...

    @abstractmethod
    def score(self, queries: Queries) -> np.ndarray:
        """An array of `len(queries)` x `train.n_items`, in which higher is better."""

    def children(self) -> list["Ranker"]:
        """An untrained copy of each model that the parameters name."""
        values = [
            v for _, given in self.params for v in (given if type(given) is list else [given])
        ]
        return [value.build() for value in values if isinstance(value, Child)]

    def all_needs(self) -> set[str]:
        return set(self.needs).union(*(child.all_needs() for child in self.children()))

    def serves(self, task: str) -> bool:
        own = self.tasks is None or task in self.tasks
        return own and all(child.serves(task) for child in self.children())

    def state(self) -> dict[str, np.ndarray]:
        """What was learned: by default, attributes that are numbers, arrays or CSR arrays."""
        from scipy import sparse

        state: dict[str, np.ndarray] = {}
        for name, value in vars(self).items():
            if isinstance(value, sparse.csr_array):
                state |= {f"{name}/{part}": np.asarray(getattr(value, part)) for part in _CSR}
            elif isinstance(value, np.ndarray | np.generic | int | float):
                state[name] = np.asarray(value)
            elif name != "params":
                raise ModelError(
                    f"{type(self).__name__}.{name} is not an array; override state and restore"
                )
        return state

    def restore(self, state: Mapping[str, np.ndarray]) -> None:
        """The reverse of `state`, on an untrained model with the same parameters."""
        from scipy import sparse

        for key, array in state.items():
            name, _, part = key.partition("/")
            if not part:
                setattr(self, name, array if array.ndim else array.item())
            elif part == "shape":
                *arrays, shape = (state[f"{name}/{part}"] for part in _CSR)
                setattr(self, name, sparse.csr_array(tuple(arrays), shape=tuple(shape)))

    def save(self, path: Path) -> None:
        values = self.params.model_dump(mode="json", by_alias=True)
        archive.save(path, self.state(), {"model": self.name, "params": values})

    @classmethod
    def load(cls, path: Path) -> Self:
        state, facts = archive.load(path)
        if facts.get("model") != cls.name:
            raise ModelError(f"{path} does not hold a '{cls.name}' model")
        model = cls(**facts["params"])
        model.restore(state)
        return model


_CSR = ("data", "indices", "indptr", "shape")
