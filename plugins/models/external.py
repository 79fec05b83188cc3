from pathlib import Path
from urllib.parse import unquote

import numpy as np
import pandas as pd
from scipy import sparse

import harness


class External(harness.Ranker):
    """A model that lives elsewhere: its answers to `harness export`, read back as a TREC run.

    Each line is `QUERY Q0 ITEM RANK SCORE FINGERPRINT`. The score decides the order, and a space or
    `%` in an item is percent-encoded. Only lines with this split's fingerprint are read, so one
    folder can hold the runs of several datasets and folds. A metric that needs longer lists than
    the shortest one, after exclusions, is left blank.
    """

    name = "external"
    deterministic = True
    validates = False
    lists_only = True

    class Params(harness.Params):
        run: Path = harness.param(help="a TREC run file, or a folder of them")

    def fit(self, train: harness.Interactions, run: harness.Run) -> None:
        path, fingerprint = self.params.run, train.fingerprint()
        item_index = {name: index for index, name in enumerate(train.item_ids)}
        lists: dict[str, dict[int, float]] = {}
        for file in sorted(f for f in path.rglob("*") if f.is_file()) if path.is_dir() else [path]:
            with harness.open_text(file) as text:
                for number, line in enumerate(text, 1):
                    if line.split()[-1:] == [fingerprint]:
                        _add(lists, line, item_index, f"{file}:{number}")
        if not lists:
            raise harness.ModelError(
                f"no line of {path} ends in this split's fingerprint, {fingerprint}; "
                "it was made for other data or another split"
            )
        self.keys = np.array(list(lists), object)
        items = harness.Ragged.from_lists(map(list, lists.values()))
        scores = [score for listed in lists.values() for score in listed.values()]
        self.scores = sparse.csr_array(
            (scores, items.values, items.offsets), (len(lists), train.n_items)
        )

    def score(self, queries: harness.Queries) -> np.ndarray:
        keys = queries.keys()
        rows = pd.Index(self.keys).get_indexer(pd.Index(keys))
        if (rows < 0).any():
            raise harness.ModelError(
                f"{self.params.run} has no list for the query {keys[rows.argmin()]}"
            )
        listed = self.scores[rows].tocoo()
        scores = np.full((len(queries), queries.n_items), -np.inf)
        scores[listed.row, listed.col] = listed.data
        return scores


def _add(lists: dict[str, dict[int, float]], line: str, items: dict[str, int], place: str) -> None:
    try:
        query, _, item, _, text, _ = line.split()
        score = float(text)
    except ValueError:
        raise harness.ModelError(
            f"{place}: expected QUERY Q0 ITEM RANK SCORE FINGERPRINT"
        ) from None
    if (index := items.get(unquote(item))) is None:
        raise harness.ModelError(f"{place}: the data has no item '{item}'")
    # Queries that are alike in everything share a name, and must then share their list.
    if not np.isfinite(score) or lists.setdefault(query, {}).setdefault(index, score) != score:
        raise harness.ModelError(f"{place}: '{item}' needs one finite score for its query")
