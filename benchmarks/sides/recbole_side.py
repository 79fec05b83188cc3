"""RecBole, with its defaults. It holds out the last two events of each user, as we do."""

import sys
import time
from itertools import takewhile
from pathlib import Path

from clock import Stopwatch, quickest
from common import LEARNING_SECONDS, learn, serve, task
from recbole.config import Config
from recbole.data import create_dataset, data_preparation
from recbole.utils import get_model, get_trainer, init_seed

del sys.argv[1:]  # it would read them as settings
file = Path(task.file)
settings = {
    "data_path": str(file.parent.parent),
    "load_col": {"inter": ["user_id", "item_id", "timestamp"]},
    "use_gpu": False,
    "metrics": ["NDCG"],
    "valid_metric": "NDCG@10",
    "metric_decimal_place": 6,
    "eval_batch_size": 512,
    "log_wandb": False,
}
if task.model not in ("FPMC", "TransRec"):  # the others have a full softmax
    settings["train_neg_sample_args"] = None
config = Config(task.model, file.parent.name, config_dict=settings | task.settings)
init_seed(0, True)


def load():
    return data_preparation(config, create_dataset(config))


class Session:
    def __init__(self):
        self.train, self.validation, _ = load()
        self.model = get_model(task.model)(config, self.train.dataset)
        self.trainer = get_trainer(config["MODEL_TYPE"], task.model)(config, self.model)

    def epoch(self, batches=None):
        self.trainer._train_epoch(self.train if batches is None else batches, 0)

    def validate(self):
        return self.trainer.evaluate(self.validation, load_best_model=False)["ndcg@10"]


def curve():
    session = Session()

    def until_time_is_up():
        end, done = time.process_time() + LEARNING_SECONDS, []
        batches = takewhile(lambda _: time.process_time() < end, session.train)
        session.epoch(done.append(1) or batch for batch in batches)
        return len(done) / len(session.train)

    return learn(until_time_is_up, session.validate)


def epoch():
    session, watch = Session(), Stopwatch()
    return watch.time(lambda: session.epoch(watch.over(session.train, len(session.train))))


def rank():
    session = Session()
    session.epoch()
    seconds, accuracy = quickest(session.validate)
    return {"seconds": seconds, "accuracy": accuracy}


serve(curve=curve, epoch=epoch, rank=rank, load=lambda: {"seconds": quickest(load)[0]})
