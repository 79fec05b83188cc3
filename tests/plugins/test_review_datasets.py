"""Readers of ratings, reviews, traits and relations, on small files in their formats."""

import gzip
import hashlib
import json
import zipfile
from pathlib import Path

import numpy as np
import pytest
from support import choice, events_of, lists, plugin, prepared, write

import harness
from harness.base.errors import UnavailableError
from harness.protocol.index import index_tables
from harness_plugins.datasets import amazon, movielens


def loaded(name, *paths, **params):
    """With its undated relations, and past the published checksums."""
    dataset = choice("dataset", name, **params).build()
    return index_tables(dataset.load(paths or dataset.files()))


def side(data, *names):
    return [data.side[name].tolist() for name in names]


def related(data, name):
    return data.item_ids[data.side[f"relation_{name}"]].tolist()


def write_lines(path, records, dump=json.dumps):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_bytes(gzip.compress("\n".join(map(dump, records)).encode()))
    return Path(path)


def review(item, **more):
    return {"reviewerID": "U", "asin": item, "overall": 4.0, "unixReviewTime": ord(item), **more}


def test_amazon_2014_with_two_domains_and_metadata(monkeypatch):
    for category, record in {
        "Baby": review("A", reviewText="Soft.", helpful=[3, 4]),
        "Books": review("B", helpful=[0, 0]),
    }.items():
        path = write_lines(f"data/amazon/2014/reviews_{category}_5.json.gz", [record])
        monkeypatch.setitem(amazon.MD5_2014, category, hashlib.md5(path.read_bytes()).hexdigest())
    data = prepared("amazon", category=["Baby", "Books"]).data
    assert events_of(data) == [("U", "A", 65 * 10**6), ("U", "B", 66 * 10**6)]
    assert side(data, "event_text", "event_helpfulness", "item_domain") == [
        ["Soft.", ""],
        [0.75, 0],
        ["Baby", "Books"],
    ]
    with pytest.raises(UnavailableError, match=r"meta_Baby\.json\.gz is not on disk"):
        prepared("amazon", category="Baby", metadata=True)

    product = {"asin": "A", "title": "Kid's cot", "categories": [["Baby"], ["Baby", "Beds"]]}
    product["related"] = {"also_bought": ["B", "gone"]}
    meta = write_lines("data/amazon/2014/meta_Baby.json.gz", [product, {"asin": "other"}], repr)
    data = prepared("amazon", category=["Baby", "Books"]).data  # and not from the cache
    assert side(data, "item_category", "item_text") == [["Baby > Beds", ""], ["Kid's cot", ""]]
    both = loaded("amazon", *sorted(meta.parent.iterdir()), category=["Baby", "Books"])
    assert (related(both, "complement"), related(both, "substitute")) == ([["A", "B"]], [])


def test_amazon_2018_and_2023():
    write("data/amazon/2018/Tools_5.json", json.dumps(review("A", vote="1,999")))
    assert side(prepared("amazon", category="Tools", year=2018).data, "event_helpfulness") == [
        [0.9995]
    ]
    record = {
        "user_id": "U",
        "parent_asin": "P",
        "rating": 2,
        "text": "Hm",
        "timestamp": 1500,
        "helpful_vote": 1,
    }
    write_lines("data/amazon/2023/Tools.jsonl.gz", [record])
    data = prepared("amazon", category="Tools", year=2023).data
    assert events_of(data) == [("U", "P", 1_500_000)]
    assert side(data, "event_rating", "event_text", "event_helpfulness") == [[2], ["Hm"], [0.5]]


@pytest.mark.parametrize(
    ("facts", "category", "complements"),
    [
        ({"categories": ["Tools", "Saws"], "bought_together": ["Q"]}, "Tools > Saws", [["P", "Q"]]),
        ({"categories": [], "bought_together": None}, "Home", None),
    ],
)
def test_amazon_2023_metadata_gives_what_it_has(facts, category, complements):
    reviews = [{"user_id": "U", "parent_asin": i, "rating": 2, "timestamp": 1} for i in "PQ"]
    product = {"parent_asin": "P", "main_category": "Home", "title": "Saw", "description": []}
    paths = write_lines("T.jsonl.gz", reviews), write_lines("meta_T.jsonl.gz", [product | facts])
    data = loaded("amazon", *paths, category="T", year=2023)
    assert side(data, "item_category", "item_text") == [[category, ""], ["Saw", ""]]
    has_relations = "relation_complement" in data.side
    assert (related(data, "complement") if has_relations else None) == complements


def test_amazon_names_a_bad_line_or_category_and_runs_no_metadata():
    path = write("r.json", json.dumps(review("A", helpful=[0, 0])) + '\n{"asin": "B"}\n')
    with pytest.raises(harness.InputError, match=r"r\.json:2: the record has no 'reviewerID'"):
        loaded("amazon", path)
    for fault in ({"overall": None}, {"overall": "n/a"}, {"unixReviewTime": 1_400_000_000_000}):
        with pytest.raises(harness.InputError, match=r"r\.json:1: not a record of this year"):
            loaded("amazon", write("r.json", json.dumps(review("A") | fault)))
    write("r.json", json.dumps(review("A", helpful=[0, 0])))
    with pytest.raises(harness.InputError, match=r"meta_x\.json:1: not a record"):
        loaded("amazon", path, write("meta_x.json", "{'asin': open('exploded', 'w')}"))
    assert not Path("exploded").exists()
    with pytest.raises(harness.InputError, match="did you mean 'Electronics'"):
        plugin("dataset", "amazon")(category="electronic")


def hold_to(monkeypatch, name, text):
    monkeypatch.setitem(movielens.MD5, name, f"md5:{hashlib.md5(text.encode()).hexdigest()}")


def test_movielens_from_its_checked_zip(monkeypatch):
    Path("data/movielens").mkdir(parents=True)
    with zipfile.ZipFile("data/movielens/ml-100k.zip", "w") as archive:
        archive.writestr("ml-100k/u.data", "7\t2\t3\t881250949\n")
        archive.writestr("ml-100k/u.item", "2|Léon (1994)|x||url|0|1|0|0|0|0|1\n".encode("latin-1"))
    with pytest.raises(harness.InputError, match=r"not the published ml-100k\.zip"):
        prepared("movielens")
    md5 = hashlib.md5(Path(archive.filename).read_bytes()).hexdigest()
    monkeypatch.setitem(movielens.EDITIONS, "100k", (md5, *movielens.EDITIONS["100k"][1:]))
    hold_to(monkeypatch, "u.data", "7\t2\t3\t881250949\n")
    data = prepared("movielens").data
    assert events_of(data) == [("7", "2", 881250949 * 10**6)]
    assert side(data, "event_rating", "item_text") == [[3], ["Léon (1994) Action Crime"]]


@pytest.mark.parametrize("place", ["", "ml-1m/"])
def test_movielens_unpacked_is_held_to_its_own_checksums(monkeypatch, place):
    files = {"ratings.dat": "1::5::4::978300760\n", "movies.dat": "5::Up: A Film::Comedy|Drama\n"}
    for name, text in files.items():
        write(f"data/movielens/{place}{name}", text)
    for name, text in files.items():
        with pytest.raises(harness.InputError, match=f"not the published {name}"):
            prepared("movielens", edition="1m")
        hold_to(monkeypatch, name, text)
    data = prepared("movielens", edition="1m").data
    assert side(data, "item_text") == [["Up: A Film Comedy Drama"]]


def test_another_edition_of_movielens_is_not_taken_for_the_one_asked_for():
    write("data/movielens/ml-10M100K/ratings.dat", "1::5::4::978300760\n")
    with zipfile.ZipFile("data/movielens/ml-10m.zip", "w") as archive:
        archive.writestr("ml-10M100K/ratings.dat", "1::5::4::978300760\n")
    with pytest.raises(UnavailableError, match=r"ml-1m\.zip is not on disk"):
        prepared("movielens", edition="1m")


def test_south_tyrol_reverses_stability_and_keeps_users_without_scores():
    header = (
        "userID itemID rating opennessToExperience conscientiousness extraversion agreeableness"
    )
    rows = [
        f"{header} emotionalStability category1 category2 category3",
        "1 9 4 1 2 3 4 5 3 8 NULL",
    ]
    rows.append("2 9 1 NULL NULL NULL NULL NULL 3 8 NULL")
    write("data/south-tyrol/Data_STS.csv", "\n".join(rows).replace(" ", "\t"))
    data = prepared("south-tyrol").data
    np.testing.assert_equal(data.side["user_traits"], [[1, 2, 3, 4, 3], [np.nan] * 5])
    assert side(data, "item_domain", "item_text") == [["3"], ["category3 category8"]]
    assert prepared("south-tyrol", ["with_traits"]).data.user_ids.tolist() == ["1"]

    dates = ["creationDate", "2014-02-01T10:00:00", "NULL"]
    rows = [f"{row} {date}" for row, date in zip(rows, dates, strict=True)]
    write("data/south-tyrol/Data_STS.csv", "\n".join(rows).replace(" ", "\t"))
    found = prepared("south-tyrol")
    assert (len(found.data), found.data.dated) == (2, False)
    assert "'creationDate' is not used" in found.notes[0]


def test_personality2018():
    write(
        "data/personality2018/ratings.csv",
        "useri, movie_id, rating, tstamp \nab, 1, 4.5, 2001-09-10 17:19:56 \n",
    )
    write(
        "data/personality2018/personality-data.csv",
        "userid, openness, agreeableness, emotional_stability, "
        "conscientiousness, extraversion, more\n"
        "ab, 7, 7, 7, 7, 7, x\nab, 1, 2, 3, 4, 5, x\n",
    )
    assert side(prepared("personality2018").data, "user_traits", "event_rating") == [
        [[1, 4, 5, 2, 5]],
        [4.5],
    ]


def test_cellphones():
    events = write("t.csv", "user_id\titem_id\ttime\n1\t1\t100\n1\t2\t200\n")
    meta = write(
        "m.csv",
        "item_id\ti_category\tr_complement\tr_substitute\n1\t4\t[2, 99]\t[]\n2\t0\t[]\t[1]\n",
    )
    data = loaded("cellphones", events, meta)
    assert side(data, "item_category") == [["4", ""]]
    assert (related(data, "complement"), related(data, "substitute")) == (
        [["1", "2"]],
        [["2", "1"]],
    )


def test_tafeng_baskets_and_sequences():
    data = prepared(
        "tafeng-baskets",
        path=write("b.json", json.dumps({"1": [[5, 3]] + [[n] for n in range(11)]})),
    ).data
    assert lists(data.sessions.pick(data.item_ids)) == [["5", "3"], *([str(n)] for n in range(11))]
    assert len(prepared("beauty", path=write("s.txt", "1 2 3\n2 4\n")).data) == 3


def test_table_with_reviews_and_side_tables():
    write("log.csv", 'Who;What;time;stars;said;yes;all\nu;a;1;4,5;"Fine; really";1;4\nv;b;2;2;;;\n')
    write(
        "people.csv",
        "who,neuroticism,agreeableness,extraversion,conscientiousness,openness\nu,5,4,3,2,1\n",
    )
    write("things.csv", "what,title,blurb,shop\nb,Bee,Buzzes,garden\nz,Zed,,x\n")
    write("links.csv", "what,other,relation\na,b,Complement\n")
    columns = {
        "user": "who",
        "item": "what",
        "rating": "stars",
        "text": "said",
        "helpful": "yes",
        "votes": "all",
    }
    tables = {"traits": "people.csv", "items": "things.csv", "relations": "links.csv"}
    data = loaded(
        "table", path="log.csv", content=["title", "blurb"], domain="shop", **columns, **tables
    )
    assert side(data, "event_rating", "event_text", "event_helpfulness") == [
        [4.5, 2],
        ["Fine; really", ""],
        [0.25, 0],
    ]
    assert side(data, "item_text", "item_domain") == [["", "Bee Buzzes"], ["", "garden"]]
    np.testing.assert_equal(data.side["user_traits"], [[1, 2, 3, 4, 5], [np.nan] * 5])
    assert related(data, "complement") == [["a", "b"]]


@pytest.mark.parametrize(
    ("rating", "problem"),
    [("five", "'five' is not a number"), ("inf", "not a number")],
)
def test_a_bad_rating_is_named(rating, problem):
    write("log.csv", f"user,item,time,r\nu,a,1,4\nu,b,2,{rating}\n")
    with pytest.raises(harness.InputError, match=rf"log\.csv:3: column 'r'.* {problem}"):
        prepared("table", path="log.csv", rating="r")


def test_a_recbole_file_needs_no_column_names():
    write(
        "ml.inter",
        "user_id:token\titem_id:token\trating:float\ttimestamp:float\n196\t242\t3\t881250949\n",
    )
    data = prepared("table", path="ml.inter", rating="rating").data
    assert (events_of(data), data.ratings.tolist()) == ([("196", "242", 881250949 * 10**6)], [3])


def test_samples_of_users_are_nested_and_a_domain_can_be_kept():
    half, quarter = (
        set(prepared("simulated", [{"sample_users": s}]).data.user_ids) for s in (0.5, 0.25)
    )
    assert (len(half), len(quarter & half)) == (250, 125)
    kept = prepared("simulated", [{"domains": [1, 2]}], ratings=True, users=30, domains=3).data
    assert set(kept.side["item_domain"]) == {"1", "2"}
