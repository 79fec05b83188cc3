import harness


class FitSeconds(harness.CostMetric):
    """The time to train, with validation and any refit, when the cell was computed."""

    name = "fit-seconds"
    decimals = 2

    def of_cell(self, costs: harness.Costs) -> float:
        return costs.fit_seconds


class ScoreSeconds(harness.CostMetric):
    """The time to score and rank all the test queries, when the cell was computed."""

    name = "score-seconds"
    decimals = 2

    def of_cell(self, costs: harness.Costs) -> float:
        return costs.score_seconds


class Parameters(harness.CostMetric):
    """A network's weights; for another model, the real numbers in the arrays that it keeps."""

    name = "parameters"
    decimals = 0

    def of_cell(self, costs: harness.Costs) -> float:
        return costs.parameters


class Memory(harness.CostMetric):
    """The most megabytes that training and scoring added to their process, without a GPU's.

    It is sampled, and a process reuses what earlier cells freed, so it is rough below 100.
    """

    name = "memory"
    decimals = 0

    def of_cell(self, costs: harness.Costs) -> float:
        return costs.memory / 1e6
