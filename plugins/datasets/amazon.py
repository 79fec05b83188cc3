import ast
import json
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pandas as pd

import harness
from harness import param
from harness_plugins.common.columns import helpfulness, item_pairs
from harness_plugins.datasets.amazon_checksums import MD5_2014

Record = dict[str, Any]
SNAP = "https://snap.stanford.edu/data/amazon/productGraph/categoryFiles"
V2 = "https://mcauleylab.ucsd.edu/public_datasets/data/amazon_v2"
V3 = "https://mcauleylab.ucsd.edu/public_datasets/data/amazon_2023/raw"
YEAR_2100 = 4_102_444_800 * 10**6
# For each year: the name and address of a category's reviews, and then of its metadata.
FILES = {
    2014: ("reviews_{}_5.json.gz", SNAP, "meta_{}.json.gz", SNAP),
    2018: ("{}_5.json.gz", f"{V2}/categoryFilesSmall", "meta_{}.json.gz", f"{V2}/metaFiles2"),
    2023: ("{}.jsonl.gz", f"{V3}/review_categories", "meta_{}.jsonl.gz", f"{V3}/meta_categories"),
}


class Amazon(harness.Dataset):
    """Amazon reviews: ratings, text and helpfulness votes. Each category is a domain.

    Files lie in a folder for their year. The 5-core reviews of 2014 are downloaded; no checksum is
    known for the others, so they are fetched by hand. A category's metadata file, if it lies beside
    its reviews, adds each item's text and deepest category, and undated relations: also bought is
    `complement`, and also viewed is `substitute`. 2023 has only bought together, as `complement`,
    and that is mostly empty; an item with no path of categories has its main category.
    """

    name = "amazon"
    credit = "McAuley et al. 2015; Ni et al. 2019; Hou et al. 2024"

    class Params(harness.Params):
        category: str | list[str] = param("Musical_Instruments", "one, or several as domains")
        year: Literal[2014, 2018, 2023] = 2014
        metadata: bool | None = param(None, "true requires it, false ignores it")
        text: bool = param(True, "keep the reviews' text; false saves memory")

        @property
        def categories(self) -> list[str]:
            names = [self.category] if isinstance(self.category, str) else self.category
            return list(dict.fromkeys(name.replace(" ", "_") for name in names))

        def check(self) -> None:
            if not self.categories:
                raise ValueError("'category' is empty")
            for name in self.categories:
                if not name.isidentifier() or (self.year == 2014 and name not in MD5_2014):
                    raise ValueError(
                        f"unknown category '{name}'; {harness.suggest(name, MD5_2014)}"
                    )

    def files(self) -> Sequence[harness.File]:
        p, files = self.params, []
        reviews, reviews_site, metadata, metadata_site = FILES[p.year]
        for category in p.categories:
            name = reviews.format(category)
            url, path = f"{reviews_site}/{name}", f"{p.year}/{name}"
            checked = p.year == 2014 and harness.File(path, f"md5:{MD5_2014[category]}", url)
            files.append(checked or harness.File(path, by_hand=url))
            if p.metadata is not False:
                name = metadata.format(category)
                url = f"{metadata_site}/{name}"
                files.append(harness.File(f"{p.year}/{name}", by_hand=url, optional=not p.metadata))
        return files

    def load(self, paths: Sequence[Path]) -> harness.Tables:
        p, frames = self.params, []
        for category, path in zip(p.categories, (f for f in paths if not _is_meta(f)), strict=True):
            rows = _read(path, json.loads, self.review)
            columns = ["user", "item", "time", "rating", "text", "helpful", "total"]
            frames.append(pd.DataFrame(rows, columns=columns).assign(domain=category))
            if frames[-1].empty:
                raise harness.InputError(f"{path} has no reviews")
        events = pd.concat(frames, ignore_index=True).astype({"time": np.int64, "rating": float})
        helpful, total = events.pop("helpful").to_numpy(), events.pop("total").to_numpy()
        events["helpfulness"] = helpfulness(helpful, total if p.year == 2014 else None)
        items = events.drop_duplicates("item").set_index("item")[["domain"]]
        events = events.drop(columns=["domain"] if p.text else ["domain", "text"])

        # The lines of 2014 are Python literals, which are parsed and never run.
        parse = ast.literal_eval if p.year == 2014 else json.loads
        products = {
            product["item"]: product
            for path in filter(_is_meta, paths)
            for product in _read(path, parse, _product)
            if product["item"] in items.index
        }
        if not products:
            return harness.Tables(events, items=items)
        facts = pd.DataFrame(products.values(), index=list(products))
        relations = {
            name: item_pairs({item: product[name] for item, product in products.items()})
            for name in ("complement", "substitute")
        }
        # With none, a model that needs relations is refused and not trained on nothing.
        notes = [f"the metadata has no {name}s" for name in relations if relations[name].empty]
        return harness.Tables(
            events,
            items=items.join(facts[["category", "text"]]),
            relations=relations if len(notes) < len(relations) else {},
            notes=notes,
        )

    def review(self, r: Record) -> tuple[Any, ...]:
        if self.params.year == 2023:
            head = r["user_id"], r["parent_asin"], r["timestamp"] * 1000, r["rating"]
            text, votes = r.get("text"), [r.get("helpful_vote", 0), 0]
        else:
            head = r["reviewerID"], r["asin"], r["unixReviewTime"] * 10**6, r["overall"]
            text = r.get("reviewText")
            votes = r.get("helpful") or [int(r.get("vote", "0").replace(",", "")), 0]
        if not (1 <= head[3] <= 5 and 0 <= head[2] < YEAR_2100):
            raise ValueError
        return *head, (self.params.text and text) or "", *votes


def _is_meta(path: Path) -> bool:
    return path.name.startswith("meta_")


def _product(r: Record) -> Record:
    related, description = r.get("related", r), r.get("description") or ""
    # A list of paths in 2014; later, one.
    paths = r.get("categories") or r.get("category") or [r.get("main_category") or ""]
    bought = related.get("also_bought") or related.get("also_buy")
    deepest = max(paths, key=len) if isinstance(paths[0], list) else paths
    return {
        "item": r.get("parent_asin") or r["asin"],
        "category": " > ".join(deepest),
        "text": " ".join([r.get("title") or "", *np.atleast_1d(description).tolist()]).strip(),
        "complement": bought or r.get("bought_together") or [],
        "substitute": related.get("also_viewed") or related.get("also_view") or [],
    }


def _read(path: Path, parse: Callable[[str], Any], pick: Callable[[Record], Any]) -> Iterator[Any]:
    with harness.open_text(path) as text:
        for number, line in enumerate(text, 1):
            try:
                if line.strip():
                    yield pick(parse(line))
            except KeyError as error:
                raise harness.InputError(f"{path}:{number}: the record has no {error}") from None
            except ValueError, SyntaxError, TypeError, AttributeError, RecursionError:
                raise harness.InputError(f"{path}:{number}: not a record of this year") from None
