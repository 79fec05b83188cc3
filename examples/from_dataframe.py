"""Compares models on a DataFrame, then saves one and asks it for items."""

import numpy as np
import pandas as pd

import harness

rng = np.random.default_rng(0)
customers = rng.integers(200, size=4000)
orders = pd.DataFrame(
    {
        "customer_id": customers,
        "sku": customers % 10 * 20 + rng.integers(20, size=len(customers)),  # ten kinds of taste
        "date": pd.Timestamp("2025-01-01") + pd.to_timedelta(rng.integers(300, size=4000), "D"),
    }
)

suite = {
    "datasets": {"shop": {"use": "table", "with": {"path": orders}, "split": "random"}},
    "experiments": {
        "main": {
            "datasets": ["shop"],
            "task": "top-n",
            "models": ["top", "item-knn"],
            "metrics": ["recall@10", "ndcg@10"],
        }
    },
}
print(harness.run(suite).results.pivot_table("value", "model", "metric"))

harness.fit(suite, model="item-knn", to="results/shop-model")
print(harness.load("results/shop-model").recommend(user="7", k=5).items)
