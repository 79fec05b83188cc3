from abc import ABC, abstractmethod

from harness.data.interactions import Interactions
from harness.plugin.base import Plugin


class Step(Plugin, ABC):
    """One step of preparation. In a suite, `name: value` sets its first parameter."""

    kind = "step"

    @abstractmethod
    def apply(self, data: Interactions) -> Interactions:
        """The data after this step. `data.keep` drops events."""
