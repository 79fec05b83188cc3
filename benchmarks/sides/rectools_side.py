"""RecTools' SASRec."""

import numpy as np
import pandas as pd
from clock import Stopwatch
from common import data, learn, n_users, ndcg, serve, task, training
from pytorch_lightning import Callback, Trainer, seed_everything
from rectools.dataset import Dataset
from rectools.models import SASRecModel

seed_everything(0)
events = {"user_id": data.users, "item_id": data.items, "weight": 1.0}
events["datetime"] = pd.to_datetime(np.arange(len(data.users)), unit="s")
dataset = Dataset.construct(pd.DataFrame(events)[training])
watch = Stopwatch()


class Timed(Callback):
    def on_train_epoch_start(self, trainer, module):
        count = trainer.num_training_batches
        self.ticks = watch.over(range(count), count)
        next(self.ticks)

    def on_train_batch_end(self, trainer, *_):
        trainer.should_stop = next(self.ticks, None) is None


def make_trainer():
    quiet = dict.fromkeys(
        ["logger", "enable_checkpointing", "enable_progress_bar", "enable_model_summary"], False
    )
    callbacks = [Timed()] if task.work == "epoch" else []
    return Trainer(accelerator="cpu", max_epochs=1, callbacks=callbacks, **quiet)


def new_model():
    return SASRecModel(get_trainer_func=make_trainer, **task.settings)


def curve():
    model = new_model()

    def validate():
        found = model.recommend(np.arange(n_users), dataset, k=10, filter_viewed=False)
        return ndcg(found.sort_values(["user_id", "rank"]).item_id.to_numpy().reshape(-1, 10))

    def epoch():
        model.fit_partial(dataset, 1, 1)
        return 1

    return learn(epoch, validate)


serve(curve=curve, epoch=lambda: watch.time(lambda: new_model().fit(dataset)))
