"""The reasons why a table may measure little. Each gets a line of its own."""

from collections.abc import Iterator

from harness.analysis.report import Report
from harness.data.result import DatasetFacts, Facts

MOST = 0.5


def warnings_of(report: Report, dataset: str) -> Iterator[str]:
    data = report.facts.datasets[dataset]
    found = *_of_split(data, report.facts), *_of_sides(data), *_of_rows(report, dataset)
    return (f"Warning: on {data.heading}, {each}." for each in found)


def _of_split(data: DatasetFacts, facts: Facts) -> Iterator[str]:
    mean, exclude = data.mean_of_folds, facts.exclude
    excluded, cold = (mean[f"{kind}_targets"] / mean["targets"] for kind in ("excluded", "cold"))
    if excluded > MOST:
        yield (
            f"{excluded:.0%} of the targets are excluded with the {exclude}, so no model can find "
            "them; try 'exclude: none'"
        )
    if cold > MOST:
        yield f"{cold:.0%} of the targets are cold: no training event holds them"
    if (unseen := mean["unseen_users"] / mean["test_queries"]) > MOST:
        yield f"{unseen:.0%} of the test queries are by users who are unseen in training"
    is_drawn = data.time_ties == "random" and not data.params.get("order")
    if facts.task == "next-item" and is_drawn and mean["tied_times"] > MOST:
        yield (
            f"{mean['tied_times']:.0%} of the training events have tied times, whose order is "
            "drawn; if the file's order is true, set 'time_ties: file'"
        )
    if (rating := data.folds[0].only_rating) is not None:
        yield f"all ratings are equal ({rating:g}), so they say nothing of what users like"


def _of_sides(data: DatasetFacts) -> Iterator[str]:
    for kind in ("users", "items"):
        total = data.counts[-1][kind] if kind in data.described else 0
        if (found := data.described.get(kind, 0)) < MOST * total:
            yield (
                f"the table of {kind} matches only {found:,} of the {total:,} {kind}; "
                "check that the ids are spelt alike"
            )
    if data.described.get("related") == 0:
        yield "the relations match no two items; check that the ids are spelt alike"


def _of_rows(report: Report, dataset: str) -> Iterator[str]:
    facts, shares = report.facts, report.fell_back(dataset)
    if mostly := [f"{label} ({share:.0%})" for label, share in shares.items() if share > MOST]:
        yield f"most predictions fell back to a mean: {', '.join(mostly)}"
    cut_short = (
        cell.model for cell in facts.cells if cell.dataset == dataset and cell.still_rising
    )
    if rising := ", ".join(dict.fromkeys(cut_short)):
        yield f"still improving when 'epochs' ran out: {rising}"
    # Metrics of the lists, such as novelty, are no sign of a fault: a random ranking wins them.
    accuracies = [
        name for name, each in facts.metrics.items() if not (each.reads_lists or each.is_cost)
    ]
    floor = next((label for label, row in facts.models.items() if row.is_floor), None)
    if not accuracies or floor is None:
        return
    metric = facts.select if facts.select in accuracies else accuracies[0]
    sign, trained = facts.metrics[metric].sign, report.trained(dataset)
    merit = {label: sign * report.mean(dataset, label, metric) for label in facts.models}
    if weak := [label for label in merit if label in trained and merit[label] <= merit[floor]]:
        yield f"by {metric}, no better than {floor}: {', '.join(weak)}"
