"""The search behind `hybrid`'s default parts. It reads validation scores, and never a test score.

    python benchmarks/choose_blend.py [TASK ...]

Parts are added one at a time, each time the one that gains most NDCG@10 over the task's datasets,
until none gains 1%. To be quick, it reads a sample of the queries, and of each only the items that
some candidate ranks high. The trainings stay in the cache, for the blend's own run.
"""

import sys
from functools import partial
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

import harness
from harness.api.workspace import workspace
from harness.engine.cell import split_of, validate
from harness.engine.trainings import Trainings
from harness_plugins.models.hybrid import best_weights, standardised

QUERIES, BEST, SHORTLIST, LEAST_GAIN = 6000, 25, 250, 1.01
S3REC = Path(__file__).resolve().parent.parent / "suites/ledger/zhou-2020.yaml"
# Each task's datasets, and the candidates. None of these is quadratic in the items.
SEARCHES = {
    "next-item": (
        ["s3-lastfm", "beauty"],
        ["sasrec", "sequential-rules", "vstan", "item-knn", "user-knn", "rp3beta", "gf-cf", "ials"],
    ),
    "top-n": (["movielens", "cellphones"], ["item-knn", "user-knn", "rp3beta", "gf-cf", "ials"]),
    "next-basket": (["tafeng-baskets"], ["tifu-knn", "up-cf", "personal-top", "top"]),
}
DATASETS = {
    "movielens": {"use": "movielens", "split": "random"},
    "cellphones": {"use": "cellphones", "split": "random"},
    "tafeng-baskets": {"use": "tafeng-baskets", "split": "last-session"},
}


class Shortlists:
    """The candidates' standardised scores, as models x queries x items."""

    def __init__(self, models: list[harness.Ranker], asked: harness.EvalSet) -> None:
        blocks = np.array_split(np.random.default_rng(0).permutation(len(asked))[:QUERIES], 30)
        found = [self.of_block(models, asked.take(rows)) for rows in blocks]
        joined = (np.concatenate(each, -2) for each in zip(*found, strict=True))
        self.scores, self.hits, self.sizes = joined

    def of_block(self, models: list[harness.Ranker], block: harness.EvalSet) -> tuple:
        scores = np.stack([standardised(model.score(block.queries)) for model in models])
        scores[:, block.excluded.rows, block.excluded.values] = -1e3
        merit = scores.mean(axis=0)
        for own in scores:
            np.put_along_axis(merit, np.argpartition(-own, BEST)[:, :BEST], np.inf, axis=1)
        items = np.argpartition(-merit, SHORTLIST, axis=1)[:, :SHORTLIST]
        is_target = block.targets.matrix(block.n_items).toarray() > 0
        hits, sizes = np.take_along_axis(is_target, items, 1), block.targets.lengths[:, None]
        return np.take_along_axis(scores, items[None], 2), hits, sizes

    def ndcg(self, parts: list[int]) -> float:
        """With the weights that `hybrid` would find."""
        gains, own = 1 / np.log2(np.arange(2, 12)), self.scores[parts]
        ideal = gains.cumsum()[np.minimum(self.sizes[:, 0], 10) - 1]

        def of(weights: np.ndarray) -> float:
            best = np.argsort(-np.tensordot(weights.astype("f4"), own, 1))[:, :10]
            return float(np.mean(np.take_along_axis(self.hits, best, 1) @ gains / ideal))

        return of(best_weights(len(parts), lambda trials: list(map(of, trials))))


def shortlists(task: str, dataset: str, names: list[str]) -> Shortlists:
    experiment = {"datasets": [dataset], "task": task, "models": names, "metrics": ["ndcg@10"]}
    experiment["exclude"] = "none" if task == "next-basket" else "history"
    suite = {"extends": str(S3REC), "datasets": DATASETS, "experiments": {"blend": experiment}}
    with workspace(suite, set=["seeds=[0]"]) as work:
        models, builder = [], work.builder
        for cell in (job.cell for job in builder.build(*work.plan.only(["blend"])).jobs):
            split, model = split_of(cell.prepared, cell.protocol), cell.model.build()
            trainings = Trainings(cell, builder.cells, builder.fingerprints)
            run = harness.Run(task, validator=partial(validate, split.validation, cell.select))
            run.checkpoint = trainings.checkpoint(cell.model, run.seed)
            model.fit(model.view(split.train), run)
            trainings.finish()
            models.append(model)
        return Shortlists(models, split.validation)


def search(task: str) -> None:
    datasets, names = SEARCHES[task]
    lists = [shortlists(task, dataset, names) for dataset in datasets]
    chosen, so_far = [], 0.0
    print(task, *datasets, sep=", ")
    while others := [n for n in range(len(names)) if n not in chosen]:
        scores = np.array([[each.ndcg([*chosen, n]) for each in lists] for n in others])
        for n, row in zip(others, scores, strict=True):
            print(" + ".join(names[each] for each in [*chosen, n]), row.round(4), flush=True)
        merits = np.prod(scores, axis=1) ** (1 / len(lists))
        if merits.max() < LEAST_GAIN * so_far:
            break
        chosen, so_far = [*chosen, others[merits.argmax()]], merits.max()
    print("chosen:", [names[n] for n in chosen], flush=True)


if __name__ == "__main__":
    with threadpool_limits(1):
        for task in sys.argv[1:] or SEARCHES:
            search(task)
