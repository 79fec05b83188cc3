"""Data of any size, with the skew of a real shop and nothing to learn but popularity."""

from pathlib import Path

import duckdb
import numpy as np

import harness
from harness.data.ragged import run_offsets

EVENTS_PER_USER, DAYS_PER_USER = 25, 8


def events(count: int, n_items: int) -> harness.Interactions:
    """Day sessions, with ratings, personalities, categories and item texts."""
    rng, n_users = np.random.default_rng(0), count // EVENTS_PER_USER
    moments = np.sort(rng.integers(n_users * DAYS_PER_USER, size=count))
    users, days = np.divmod(moments, DAYS_PER_USER)
    items = rng.permutation(n_items)[(n_items * rng.random(count) ** 2).astype(np.int64)]
    categories = rng.integers(50, size=n_items)
    side = {
        "event_rating": rng.integers(1, 6, size=count).astype(float),
        "user_traits": rng.uniform(1, 5, (n_users, 5)),
        "item_category": categories.astype(str).astype(object),
        "item_text": np.array([f"kind{each} sort{each % 7}" for each in categories], object),
    }
    ids = (np.arange(size).astype(str).astype(object) for size in (n_users, n_items))
    data = harness.Interactions(
        users, items, days * harness.DAY, run_offsets(moments), *ids, side=side
    )
    return data.keep(data.sessions.is_first())


def write_log(path: Path, rows: int) -> None:
    """In the format of Tmall's `user_log_format1.csv`. As there, 6% of the rows are purchases."""
    path.parent.mkdir(parents=True, exist_ok=True)
    duckdb.execute("SET enable_progress_bar = false")
    duckdb.sql(f"""
        SELECT row // 130 AS user_id, item AS item_id, item % 1658 AS cat_id,
            item % 4995 AS seller_id, item % 8444 AS brand_id,
            strftime(DATE '2014-05-11' + (hash(row // 130, row % 6) % 185)::INT, '%m%d')
                AS time_stamp,
            CASE WHEN hash(row, 1) % 100 < 6 THEN 2 ELSE 0 END AS action_type
        FROM (
            SELECT row, ({rows // 50} * pow(hash(row) % 1000003 / 1000003, 4))::INT AS item
            FROM range({rows}) AS numbers(row)
        )
    """).write_csv(str(path))


def write_check_ins(path: Path, rows: int) -> None:
    """In the format of Gowalla's file: 107,000 users, and a log that grows towards its end."""
    path.parent.mkdir(parents=True, exist_ok=True)
    duckdb.execute("SET enable_progress_bar = false")
    duckdb.sql(f"""
        SELECT user, strftime(time, '%Y-%m-%dT%H:%M:%SZ'), place % 9000 / 100, place % 18000 / -100,
            place
        FROM (
            SELECT floor({rows // 60} * pow(row / {rows}, 2))::INT AS user,
                floor({rows // 5} * pow(hash(row) % 1000003 / 1000003, 4))::INT AS place,
                TIMESTAMP '2010-10-23' + to_seconds(hash(row, 1) % 86400)
                    - to_days((626 * (1 - pow(hash(row // 2, 2) % 1009 / 1009, 0.25)))::INT) AS time
            FROM range({rows}) AS numbers(row)
        )
        ORDER BY user, time DESC
    """).write_csv(str(path), sep="\t", header=False)
