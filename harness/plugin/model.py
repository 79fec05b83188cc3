"""What a model is, and what it is given."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Set
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np

from harness.base import archive
from harness.base.errors import ModelError
from harness.base.params import Params, param
from harness.base.source_map import Section
from harness.data.interactions import Interactions
from harness.data.queries import Queries
from harness.plugin import registry
from harness.plugin.base import Plugin, choose
from harness.plugin.run import Run, Scorer
from harness.plugin.state import attribute_arrays, is_torch, set_attributes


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

    def build(self) -> Model:
        """An untrained model with these parameters."""
        model: Model = registry.current().load("model", self.use)(**self.with_)
        return model


class Model(Plugin, ABC):
    """What rankers and rating models share. One class may be both."""

    kind = "model"
    # The side data that `fit` must have, where "a|b" is either and "dates" asks for real times;
    # and what it reads if it is there.
    needs: ClassVar[Set[str]] = frozenset()
    wants: ClassVar[Set[str]] = frozenset()
    tasks: ClassVar[Set[str] | None] = None  # None is every task of its kind
    validates: ClassVar[bool] = True  # false if it can answer the test queries alone
    lists_only: ClassVar[bool] = False  # true if it scores a few items, and gives the rest -inf
    # True if the seed changes nothing, so that it is trained once. A subclass must say so again.
    deterministic: ClassVar[bool] = False
    is_floor: ClassVar[bool] = False  # a table warns of a trained model that does not beat it

    @abstractmethod
    def fit(self, train: Interactions, run: Run) -> None:
        """Learn from the training events. `run` has the seed, the device and validation."""

    @abstractmethod
    def score(self, queries: Queries) -> np.ndarray:
        """An array of `len(queries)` x `train.n_items`, in which higher is better."""

    @classmethod
    def defaults_for(cls, task: str, given: Set[str]) -> dict[str, Any]:
        """Defaults that depend on the task, for a row that sets the parameters `given`."""
        return {}

    def needed(self) -> Set[str]:
        """`needs`. Override it where they depend on the parameters."""
        return self.needs

    def is_deterministic(self) -> bool:
        """Whether it and its children declare `deterministic`. Extend it if parameters decide."""
        declared = vars(type(self)).get("deterministic", False)
        return declared and all(child.is_deterministic() for child in self.children())

    def scorer(self, task: str) -> Scorer:
        """The method that answers this task."""
        return self.predict if task == "rating" and isinstance(self, RatingModel) else self.score

    def children(self) -> list[Model]:
        """An untrained copy of each model that the parameters name."""
        values = [
            v for _, given in self.params for v in (given if type(given) is list else [given])
        ]
        return [value.build() for value in values if isinstance(value, Child)]

    def family(self) -> list[Model]:
        """This model and, untrained, all that its parameters lead to."""
        return [self, *(member for child in self.children() for member in child.family())]

    def serves(self, task: str) -> bool:
        """Whether it and its children can do the task."""
        return all(
            (task != "rating" or isinstance(member, RatingModel))
            and (member.tasks is None or task in member.tasks)
            for member in self.family()
        )

    def lacks(self, data: Interactions) -> list[str]:
        """The needs that this data does not meet."""
        needs = {need for member in self.family() for need in member.needed()}
        if not all(isinstance(member, Ranker) for member in self.family()):
            needs.add("event_rating")
        available = {*data.side, "dates"} if data.dated else set(data.side)
        unmet = [need for need in needs if available.isdisjoint(need.split("|"))]
        return sorted(need.replace("|", " or ") for need in unmet)

    def view(self, data: Interactions) -> Interactions:
        """The data with its ratings, and only the other side data that the model declares."""
        declared = [name for member in self.family() for name in (*member.needed(), *member.wants)]
        names = {"event_rating", *"|".join(declared).split("|")}
        return data.with_side([name for name in data.side if name in names])

    def build(self) -> None:
        """Make its torch modules, untrained. Only a model that holds one needs this, to be loaded.

        It may read the parameters, and any attribute that is a number or an array.
        """

    def state(self) -> dict[str, np.ndarray]:
        """What was learned: by default its attributes, as named arrays.

        They may be numbers, strings, None, arrays, CSR arrays, and torch's modules, tensors and
        devices. torch's optimisers and schedulers are left out.
        """
        return attribute_arrays(self)

    def restore(self, state: Mapping[str, np.ndarray]) -> None:
        """The reverse of `state`, on this model or on an untrained one with the same parameters."""
        set_attributes(self, state, self.build)

    def epoch_state(self) -> dict[str, np.ndarray]:
        """What `Run.train` keeps of the best epoch: `state`.

        Beside torch's weights a model may hold what cannot be saved, such as a data loader. That
        is left as the last epoch had it.
        """
        if type(self).state is Model.state and any(map(is_torch, vars(self).values())):
            return attribute_arrays(self, whole=False)
        return self.state()

    def savable_state(self) -> dict[str, np.ndarray]:
        """`state`, once an untrained model has been seen to take it."""
        state = self.state()
        type(self)(**self.params.model_dump(mode="json", by_alias=True)).restore(state)
        return state

    def save(self, path: Path) -> None:
        """Write its parameters and `state` to an `.npz` file."""
        values = self.params.model_dump(mode="json", by_alias=True)
        archive.save(path, self.savable_state(), {"model": self.name, "params": values})

    @classmethod
    def load(cls, path: Path) -> Self:
        """The trained model that `save` wrote."""
        state, facts = archive.load(path)
        if facts.get("model") != cls.name:
            raise ModelError(f"{path} does not hold a '{cls.name}' model")
        model = cls(**facts["params"])
        model.restore(state)
        return model


class Ranker(Model):
    """A model that scores every item for a query."""


class RatingModel(Model):
    """A model that predicts ratings. It ranks by them too."""

    # False if `predict` only orders likes above dislikes, with 0 for undecided.
    on_scale: ClassVar[bool] = True
    # True to rank an item that has no estimate last. Otherwise NaN fails a ranking cell.
    unrated_last: bool = False

    @abstractmethod
    def predict(self, users: np.ndarray, items: np.ndarray) -> np.ndarray:
        """A rating for each pair, or NaN where the model has no estimate."""

    def score(self, queries: Queries) -> np.ndarray:
        return self.score_pairs(queries, self.predict, unrated_last=self.unrated_last)

    @staticmethod
    def score_pairs(queries: Queries, estimate: Scorer, *, unrated_last: bool = True) -> np.ndarray:
        """Score all items by a function of users and items, which gives NaN for no estimate."""
        users, items = np.divmod(np.arange(len(queries) * queries.n_items), queries.n_items)
        scores = estimate(queries.users[users], items).reshape(len(queries), -1)
        lowest = np.nan_to_num(np.fmin.reduce(scores, axis=1, keepdims=True))
        return np.where(np.isnan(scores) & unrated_last, lowest - 1, scores)
