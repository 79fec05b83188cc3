"""What all plugins share, and how a suite's choice of one is written down."""

import json
from dataclasses import dataclass
from typing import Any, ClassVar

from harness.base import params
from harness.base.source_map import Section, Where
from harness.plugin import registry


class Plugin:
    """A class with a `name`, a docstring, and parameters that it reads as `self.params`."""

    kind: ClassVar[str]
    name: ClassVar[str]
    Params: ClassVar[type[params.Params]] = params.Params
    params: Any

    def __init__(self, **values: Any) -> None:
        self.params = self.Params.model_validate(values)


@dataclass(frozen=True)
class Choice:
    """A plugin by name with all its parameters. It can be hashed, and sent to a worker."""

    kind: str
    name: str
    params_json: str

    @property
    def params(self) -> dict[str, Any]:
        values: dict[str, Any] = json.loads(self.params_json)
        return values

    def build(self) -> Any:
        return registry.current().load(self.kind, self.name)(**self.params)


def plugin_class(kind: str, name: str, where: Where) -> Any:
    with where.blamed():
        return registry.current().load(kind, name)


def choose(kind: str, name: str, given: Section | None, where: Where) -> Choice:
    """Check a suite's use of a plugin, and fill in the defaults."""
    checked = plugin_class(kind, name, where).Params.model_validate(given or Section(where))
    return Choice(kind, name, json.dumps(checked.model_dump(mode="json", by_alias=True)))
