"""Trains a RecBole model on an export, and writes its answers as a TREC run.

    harness export suite.yaml --to export --recbole
    python recbole_rival.py export/main/shop/fold0 BPR rival.run    # where RecBole is installed

Then give the suite the row `{use: external, label: RecBole BPR, with: {run: rival.run}}`. This
serves RecBole's general models, which score by the user alone, and it needs nothing of harness.
"""

import json
import sys
from pathlib import Path
from urllib.parse import quote

import numpy as np
import torch
from recbole.config import Config
from recbole.data import create_dataset, data_preparation
from recbole.data.interaction import Interaction
from recbole.utils import get_model, get_trainer, init_seed

DEPTH = 100

folder, name, run = Path(sys.argv[1]), sys.argv[2], Path(sys.argv[3])
del sys.argv[1:]  # RecBole reads the command line too
settings = {
    "data_path": str(folder),
    "load_col": {"inter": ["user_id", "item_id"], "item": ["item_id"]},
    # All of it is training data. Add your model's own settings here.
    "eval_args": {"split": {"RS": [1, 0, 0]}, "order": "RO", "group_by": "user", "mode": "full"},
    "epochs": 30,
}
config = Config(model=name, dataset="recbole", config_dict=settings)
init_seed(config["seed"], reproducibility=True)
dataset = create_dataset(config)
train = data_preparation(config, dataset)[0]
model = get_model(name)(config, train.dataset).to(config["device"])
get_trainer(config["MODEL_TYPE"], name)(config, model).fit(train, saved=False)
model.eval()

# A token is `u` or `i`, and a place in one of these two lists.
users, items = (json.loads((folder / f"{k}.json").read_text("utf-8")) for k in ("users", "items"))
user_of = {user: dataset.field2token_id["user_id"].get(f"u{n}", 0) for n, user in enumerate(users)}
columns = dataset.token2id("item_id", [f"i{n}" for n in range(len(items))])
tag, lines = (folder / "fingerprint.txt").read_text().strip(), []
for query in map(json.loads, (folder / "queries.jsonl").read_text("utf-8").splitlines()):
    asked = Interaction({"user_id": torch.tensor([user_of[query["user"]]])}).to(config["device"])
    with torch.no_grad():
        scores = model.full_sort_predict(asked).view(-1).cpu().numpy()[columns]
    excluded, allowed = set(query["exclude"]), set(query.get("candidates", ()))
    best = np.argsort(-scores)[: None if allowed else DEPTH + len(excluded)]
    kept = [n for n in best if items[n] not in excluded and (not allowed or items[n] in allowed)]
    for rank, n in enumerate(kept, 1):
        lines.append(f"{query['query']} Q0 {quote(items[n], safe='')} {rank} {scores[n]} {tag}\n")
run.write_text("".join(lines))
