"""Reads a paper's numbers, which lie beside a suite, and finds the impossible ones."""

from harness.base.errors import InputError
from harness.data.claims import Number, Source, plain, rounding_of
from harness.plugin.metric import Claim, Measure
from harness.protocol.tasks import TASKS

_COLUMNS = ["dataset", "model", "setting", "metric", "value"]


def read_numbers(source: Source, task: str) -> list[Number]:
    from harness.readers.table import read_table

    if source.protocol.task not in (None, *TASKS):
        raise InputError(f"'task' should be one of {', '.join(TASKS)}")
    table = read_table(source.file, _COLUMNS)
    table.numbers("value")
    measures = {}
    for text in table.ids("metric").categories:
        try:
            measures[text] = Measure.parse(text)
        except InputError as error:
            raise table.error("metric", text, f"cannot be used: {error}") from None
    columns = table.ids("dataset"), table.ids("model"), table.columns["setting"]
    rows: dict[tuple[str, ...], dict[Measure, str]] = {}
    for *row, metric, text in zip(*columns, table.ids("metric"), table.ids("value"), strict=True):
        if measures[metric] in rows.setdefault(tuple(row), {}):
            raise InputError(f"{source.file}: {metric} of {' '.join(row).strip()} is given twice")
        rows[tuple(row)][measures[metric]] = text.replace(",", ".")
    models = {plain(model) for _, model, _ in rows}
    explained = [each.model for each in (*source.discrepancies, *source.causes)]
    for name in [*explained, *(source.rows or ())]:
        if plain(name) not in models:
            raise InputError(f"{source.file} has no model '{name}'")

    one_target = TASKS[source.protocol.task or task].one_target
    scale = (source.scale[0], source.scale[1]) if source.scale else None
    numbers = []
    for (dataset, model, setting), texts in rows.items():
        ranges = {
            (each.name, each.k): (float(text) - rounding_of(text), float(text) + rounding_of(text))
            for each, text in texts.items()
        }
        for each, text in texts.items():
            claim = Claim(*ranges[each.name, each.k], each.k, ranges, one_target, scale)
            faults = tuple(each.metric.faults(claim))
            numbers.append(Number(source, dataset, model, setting, str(each), text, faults))
    return numbers
