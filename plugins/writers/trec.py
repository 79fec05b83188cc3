from urllib.parse import quote

import numpy as np

import harness
from harness.report import Report, file_name


class Trec(harness.Writer):
    """Rankings as TREC run and qrels files under `trec/`, for trec_eval and its kin. See `--trec`.

    A query is its number in the test set. Ids are percent-encoded, to hold no space. A run's
    tag is its row and seed.
    """

    name = "trec"
    writes = ("trec/{slug}/*/fold*/qrels.txt", "trec/{slug}/*/fold*/*.seed*.run")
    on_request = True

    def files(self, report: Report, slug: str) -> harness.Files:
        ids: dict[str, np.ndarray] = {}
        for lists in report.top_lists():
            cell, targets, top = lists.cell, lists.targets, lists.top
            if cell.dataset not in ids:
                ids[cell.dataset] = np.array([quote(name, safe="") for name in lists.item_ids])
            items, place = (
                ids[cell.dataset],
                f"trec/{slug}/{file_name(cell.dataset)}/fold{cell.fold}",
            )
            qrels = map("{} 0 {} 1\n".format, targets.rows, items[targets.values], strict=True)
            yield f"{place}/qrels.txt", "".join(qrels)
            # The score is minus the rank, because trec_eval would break ties its own way.
            tag = quote(f"{cell.model}.seed{cell.seed}", safe="[]=,")
            line = f"{{0}} Q0 {{1}} {{2}} -{{2}} {tag}\n"
            run = map(line.format, top.rows, items[top.values], top.places + 1, strict=True)
            yield f"{place}/{file_name(cell.model)}.seed{cell.seed}.run", "".join(run)
