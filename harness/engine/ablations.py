"""Gives a row that is `like` another the values that tuning chose for that one."""

from dataclasses import replace

from harness.engine.jobs import ExperimentJobs, JobBuilder, PlannedCell
from harness.suite.search import with_values


def with_inherited_values(planned: ExperimentJobs, builder: JobBuilder) -> ExperimentJobs:
    chosen = {(c.name.dataset, c.name.model, c.name.fold): c.chosen for c in planned.cells}

    def heir(cell: PlannedCell) -> PlannedCell:
        tuned = chosen.get((cell.name.dataset, cell.row.like or "", cell.name.fold), {})
        values = {key: value for key, value in tuned.items() if key not in cell.row.given}
        if not cell.job or not values:
            return cell
        model = with_values(cell.job.cell.model, values, cell.row.where)
        job = builder.job(cell.name, replace(cell.job.cell, model=model))
        return replace(cell, job=job, chosen=values)

    return replace(planned, cells=list(map(heir, planned.cells)))
