"""A benchmarking harness for recommender systems.

The public names are imported on first use, so that `harness --help` does not pay for NumPy.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from harness.data.chance import random_keys as random_keys
    from harness.data.interactions import DAY as DAY
    from harness.data.interactions import Interactions as Interactions
    from harness.data.queries import Queries as Queries
    from harness.data.ragged import Ragged as Ragged
    from harness.data.ranking import Ranking as Ranking
    from harness.data.ratings import Predictions as Predictions
    from harness.data.ratings import mean_by as mean_by
    from harness.errors import HarnessError as HarnessError
    from harness.errors import InputError as InputError
    from harness.errors import ModelError as ModelError
    from harness.errors import suggest as suggest
    from harness.exporting import export as export
    from harness.fitting import fit as fit
    from harness.hooks import hookimpl as hookimpl
    from harness.kinds.dataset import Dataset as Dataset
    from harness.kinds.dataset import File as File
    from harness.kinds.dataset import PublicDataset as PublicDataset
    from harness.kinds.dataset import Tables as Tables
    from harness.kinds.metric import Claim as Claim
    from harness.kinds.metric import Metric as Metric
    from harness.kinds.metric import RatingMetric as RatingMetric
    from harness.kinds.model import Child as Child
    from harness.kinds.model import Ranker as Ranker
    from harness.kinds.model import RatingModel as RatingModel
    from harness.kinds.run import Run as Run
    from harness.kinds.split import Part as Part
    from harness.kinds.split import Split as Split
    from harness.kinds.step import Step as Step
    from harness.params import Params as Params
    from harness.params import Recipes as Recipes
    from harness.params import param as param
    from harness.read.columns import TextTable as TextTable
    from harness.read.header import fold_name as fold_name
    from harness.read.table import column_names as column_names
    from harness.read.table import read_table as read_table
    from harness.read.text import open_text as open_text
    from harness.read.text import read_sequences as read_sequences
    from harness.recommender import Recommender as Recommender
    from harness.recommender import load as load
    from harness.runner import Outcome as Outcome
    from harness.runner import run as run

_EXPORTS = {
    "data.chance": ["random_keys"],
    "data.interactions": ["DAY", "Interactions"],
    "data.queries": ["Queries"],
    "data.ragged": ["Ragged"],
    "data.ranking": ["Ranking"],
    "data.ratings": ["Predictions", "mean_by"],
    "errors": ["HarnessError", "InputError", "ModelError", "suggest"],
    "hooks": ["hookimpl"],
    "kinds.dataset": ["Dataset", "File", "PublicDataset", "Tables"],
    "kinds.metric": ["Claim", "Metric", "RatingMetric"],
    "kinds.model": ["Child", "Ranker", "RatingModel"],
    "kinds.run": ["Run"],
    "kinds.split": ["Part", "Split"],
    "kinds.step": ["Step"],
    "read.columns": ["TextTable"],
    "read.header": ["fold_name"],
    "read.table": ["column_names", "read_table"],
    "exporting": ["export"],
    "fitting": ["fit"],
    "recommender": ["Recommender", "load"],
    "read.text": ["open_text", "read_sequences"],
    "params": ["Params", "Recipes", "param"],
    "runner": ["Outcome", "run"],
}
_MODULE_OF = {name: module for module, names in _EXPORTS.items() for name in names}
__all__ = sorted(_MODULE_OF)

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name not in _MODULE_OF:
            raise AttributeError(f"module 'harness' has no attribute {name!r}")
        return getattr(import_module(f"harness.{_MODULE_OF[name]}"), name)
