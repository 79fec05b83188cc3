"""Files that could be misread in silence: each gives the right events, or is refused."""

import json
import re
from datetime import datetime
from pathlib import Path

import openpyxl
import pandas as pd
import pytest
from exports import loaded
from support import choice, events_of, lists, run, suite, write

import harness


def table(text, name="log.csv", **params):
    return loaded(path=str(write(name, text)), **params)


def refused(message):
    return pytest.raises(harness.InputError, match=re.escape(message))


def times(*texts, header="time", **params):
    rows = "".join(f"u;{number};{text}\n" for number, text in enumerate(texts))
    tables, _ = table(f"user;item;{header}\n{rows}", **params)
    return [str(pd.Timestamp(time, unit="us")) for time in tables.events["time"]]


def pairs(data):
    return [event[:2] for event in events_of(data)]


@pytest.mark.parametrize(
    ("texts", "time_format", "first"),
    [
        (["24/01/05", "24/02/13"], "year-first", "2024-01-05 00:00:00"),
        (["01.02.2024", "03.04.2024"], "month-first", "2024-01-02 00:00:00"),
        (["1022024", "3042024"], "day-first", "2024-02-01 00:00:00"),
        (["240105", "240213"], "year-first", "2024-01-05 00:00:00"),
    ],
)
def test_a_column_with_two_readings_is_refused_with_the_option(texts, time_format, first):
    with pytest.raises(harness.InputError, match=f"csv:2: .*'time_format' to .*{time_format}"):
        times(*texts)
    assert times(*texts, time_format=time_format)[0] == first


@pytest.mark.parametrize(
    ("text", "time"),
    [
        ("28122023", "2023-12-28 00:00:00"),
        ("20240105.0", "2024-01-05 00:00:00"),
        ("202401251015", "2024-01-25 10:15:00"),
        ("1704449700", "2024-01-05 10:15:00"),
    ],
)
def test_a_packed_date_is_not_taken_for_seconds(text, time):
    assert times(text) == [time]


def test_a_time_in_several_columns():
    assert times("2024-01-05;9:30 PM", header="Date;Time") == ["2024-01-05 21:30:00"]
    assert times("2024;1;5;7", header="year;month;day;hour") == ["2024-01-05 07:00:00"]
    with refused("log.csv:2: column 'day': '30' makes no date"):
        times("2024;2;30", header="year;month;day")


@pytest.mark.filterwarnings("error")
def test_a_pattern_may_have_no_year():
    assert times("0511", time_format="%m%d") == ["1900-05-11 00:00:00"]


def test_days_begin_on_each_times_own_clock():
    stamps = ["01T10:00-08:00", "01T20:00-08:00", "02T01:00-08:00"]
    _, data = table("user,item,time\n" + "".join(f"u,{t},2024-01-{t}\n" for t in stamps))
    for params, sizes in [({}, [2, 1]), ({"timezone": "UTC"}, [1, 2])]:
        days = choice("step", "sessions", **params).build().apply(data)
        assert days.sessions.lengths.tolist() == sizes


def test_stray_quotation_marks_swallow_no_row():
    text = 'user\titem\tsong\nu\ta\t"Blue\nu\tb\tRed\nv\tc\tGreen 12"\nv\td\tGold\n'
    with refused("log.csv:2: a quotation mark joins 3 lines"):
        table(text, time=None)
    assert len(table(text, time=None, quotes=False)[1]) == 4
    assert len(table(text, time=None, quotes=True)[1]) == 2


def test_a_marker_for_no_value_that_holds_many_rows_is_asked_about():
    def log(count):
        users = ["NA"] * count + list(range(100))
        return "user,item,time\n" + "".join(f"{u},a,{n}\n" for n, u in enumerate(users))

    assert "NA" in table(log(10))[1].user_ids
    with refused("""'NA' is in 10% of the rows; set 'missing' to ["NA"]"""):
        table(log(11))
    assert "NA" in table(log(11), missing=[])[1].user_ids
    tables, data = table(log(11), missing=["NA"], guests="drop")
    assert (data.n_users, tables.all_notes[-1]) == (100, "dropped 11 rows of guests")


def test_returns_are_asked_about_and_filters_count_what_they_drop():
    text = "user;item;time;Qty;stars\nu;a;1;2;4,5\nu;a;2;-2;1\nv;b;3;1.000,5;\nv;c;4;1;2\n"
    with refused("""log.csv:3: column 'Qty': '-2' is one of 1 negative quantities"""):
        table(text)
    assert len(table(text, where=[])[1]) == 4
    tables, data = table(text, where=["qty > 0"], rating="stars")
    assert data.ratings.tolist() == [4.5, 2]
    assert dict(tables.dropped) == {"without qty > 0": 1, "with no 'stars'": 1}
    assert pairs(table(text, where=["Qty > 1000"])[1]) == [("v", "b")]


@pytest.mark.parametrize(
    "text", ["1234.5", "1,234.5", "1.234,5", "1 234,5", "1'234.5", "1.2345E+3", "$1,234.50"]
)
def test_a_number_in_any_usual_notation(text):
    assert table(f"user|item|r\nu|a|{text}\n", time=None, rating="r")[1].ratings[0] == 1234.5


def test_a_number_with_two_readings_is_refused_with_the_option():
    text, params = "user;item;r\nu;a;1,234\n", {"time": None, "rating": "r"}
    with refused("'1,234' could be thousands or decimals; set 'decimal'"):
        table(text, **params)
    assert table(text, decimal=",", **params)[1].ratings[0] == 1.234
    assert table(text, decimal=".", **params)[1].ratings[0] == 1234


def test_the_visible_sheet_is_read_and_named():
    book = openpyxl.Workbook()
    book.active.title = "old"
    for sheet in (book.active, book.create_sheet("new")):
        sheet.append(["user", "item", "date"])
        sheet.append([sheet.title, "a", datetime(2024, 1, 5)])
    book["old"].sheet_state, book.active = "hidden", 1
    book.save("log.xlsx")
    tables, data = loaded(path="log.xlsx")
    assert pairs(data) == [("new", "a")]
    assert "read the sheet 'new', and not 'old'" in tables.notes
    assert pairs(loaded(path="log.xlsx", sheet="old")[1]) == [("old", "a")]
    book.create_sheet("cover", 0).append(["Our orders"])
    book.save("log.xlsx")
    with pytest.raises(harness.InputError, match=r"the sheet 'cover'.* set 'sheet'"):
        loaded(path="log.xlsx")


def test_a_damaged_spreadsheet_is_not_blamed_on_its_encoding():
    Path("log.xls").write_bytes(bytes.fromhex("d0cf11e0a1b11ae1") + bytes(504))
    with refused("cannot be read as a spreadsheet"):
        loaded(path="log.xls")


def test_a_file_with_no_header_loses_no_row_and_a_header_is_no_row():
    text = "1\t30\t881250949\n2\t40\t881250950\n"
    with refused("seems to have no header"):
        table(text)
    assert pairs(table(text, columns=["user", "item", "time"])[1]) == [("1", "30"), ("2", "40")]
    with refused("looks like a header"):
        table("user,item\n1,2\n", columns=["user", "item"])


@pytest.mark.parametrize("line", ["u a b", "u, a, b", "u\ta,b", "u;a;b;", "u ['a', 'b']"])
def test_punctuation_is_no_part_of_a_sequences_ids(line):
    tables, data = loaded("sequences", path=str(write("log.txt", f"{line}\nlone\n")))
    assert pairs(data) == [("u", "a"), ("u", "b")]
    assert tables.all_notes == ["dropped 1 row with no items"]


def test_sequences_that_could_be_read_in_two_ways_are_refused():
    path = str(write("log.txt", "green tea,rye bread\n"))
    with refused("log.txt:1: the line has both spaces and punctuation"):
        loaded("sequences", path=path)
    _, data = loaded("sequences", path=path, separator=",", first="item")
    assert data.item_ids.tolist() == ["green tea", "rye bread"]
    with refused("each line begins with its number of items; set 'first'"):
        loaded("sequences", path=str(write("log.txt", "2 a b\n2 b c\n")))


def test_a_list_in_each_row_is_a_basket():
    text = """user,item,time\nu,"['b', 'a']",1\nu,"['c', 'a']",2\nv,[],3\n"""
    with refused("is a list; set 'item_separator'"):
        table(text)
    tables, data = table(text, item_separator=",")
    assert lists(data.sessions.pick(data.item_ids)) == [["b", "a"], ["c", "a"]]
    assert dict(tables.dropped) == {"with no items": 1}
    with refused("holds lists or records"):
        table("""user;item;time\nu;{'id': 7, 'size': 2};1\n""", item_separator=",")


def test_nested_json_has_a_column_for_each_leaf_and_a_row_for_each_member():
    records = [
        {"user": {"id": "007"}, "cart": [{"sku": 2}, {"sku": 1}], "seen": [{"sku": 5}]},
        {"user": {"id": 7}, "cart": [], "seen": [{"sku": 6}]},
    ]
    params = {"text": "\n".join(map(json.dumps, records)), "name": "log.jsonl", "time": None}
    assert pairs(table(item="seen[].sku", **params)[1]) == [("007", "5"), ("7", "6")]
    tables, data = table(item="cart[].sku", incomplete="drop", **params)
    assert pairs(data) == [("007", "2"), ("007", "1")]
    assert dict(tables.dropped) == {"with no 'cart[].sku'": 1}
    with refused("the columns lie in several lists (cart and seen)"):
        table(item="cart[].sku", session="seen[].sku", **params)
    with refused("log.jsonl:2: not JSON"):
        table('{"user": 1, "item": 2}\n{"user": 1,\n', "log.jsonl")


def test_the_note_gives_the_dates_and_a_warning_names_the_remedy_for_tied_times():
    rows = [f"{u},{(u + n) % 9},2024-01-0{u + 1}" for u in range(5) for n in range(5)]
    write("log.csv", "\n".join(["user,item,time", *rows]))
    for ties, warns in [("random", True), ("file", False)]:
        entry = {"use": "table", "with": {"path": "log.csv"}, "split": "last-item"}
        outcome = run(suite(entry | {"time_ties": ties}, task="next-item"))
        report = (outcome.out / "report.html").read_text("utf-8")
        assert "from 2024-01-01 to 2024-01-05" in report
        assert ("time_ties: file" in report) == warns
