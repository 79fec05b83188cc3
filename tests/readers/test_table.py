"""Files as people really save them."""

import gzip
import re
import zipfile
from datetime import UTC, datetime
from pathlib import Path

import pandas as pd
import pytest
from support import events_of, lists, prepared, write

import harness

CLEAN = "user,item,time,note\n007,é,2017-01-31,x\n7,b,2017-02-01,\n7,NA,2017-02-13,y\n"


def micros(*parts):
    return int(datetime(*parts, tzinfo=UTC).timestamp()) * 10**6


EVENTS = [
    ("007", "é", micros(2017, 1, 31)),
    ("7", "b", micros(2017, 2, 1)),
    ("7", "NA", micros(2017, 2, 13)),
]


def read(content, name="log.csv", **params):
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return events_of(prepared("table", path=name, **params).data)


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.rstrip(),
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", "\r\n", 2),
        *(CLEAN.replace(",", separator) for separator in (";", "\t", "|", "::", ", ")),
        CLEAN.replace("user,item,time", " USER,Item ,Time"),
        CLEAN.replace("\n", "\n\n") + ",,,\n  \n",
        CLEAN.replace("\n", ",\n"),
        "Orders by user, 2017\n\nexported;today\n" + CLEAN,
        CLEAN.replace("007", '"007"').replace("x", '"two,\nlines ""quoted"""'),
        CLEAN.replace("x", "x" * 300_000),
    ],
    ids=lambda content: repr(content[:45]),
)
def test_a_saved_variant_reads_as_the_clean_file(content):
    assert read(content) == EVENTS


def test_packed_files_and_awkward_names():
    assert read(gzip.compress(CLEAN.encode()), "log.csv.gz") == EVENTS
    with zipfile.ZipFile("made.zip", "w") as archive:
        archive.writestr("../elsewhere/log.csv", CLEAN)
    assert read(Path("made.zip").read_bytes(), "log.zip") == EVENTS
    frame = pd.DataFrame(EVENTS, columns=["user", "item", "time"])
    frame["time"] = pd.to_datetime(frame["time"], unit="us", utc=True).dt.tz_convert("Asia/Tokyo")
    frame[:1].to_parquet("it's1.parquet")
    assert read(frame.to_parquet(), "it's[1].parquet") == EVENTS
    write("orders1.csv", "user,item,time\nwrong,file,1\n")
    assert read(CLEAN, "orders[1].csv") == EVENTS


@pytest.mark.parametrize("encoding", ["latin-1", "utf-16", "utf-16-le"])
def test_another_encoding_is_refused_until_it_is_named(encoding):
    with pytest.raises(harness.InputError, match="set 'encoding'"):
        read(CLEAN.encode(encoding))
    assert read(CLEAN.encode(encoding), encoding=encoding) == EVENTS


def with_times(*times):
    rows = [f'{user};{item};"{time}"' for (user, item, _), time in zip(EVENTS, times, strict=True)]
    return "\n".join(["user;item;time", *rows])


@pytest.mark.parametrize(
    "pattern",
    [
        *(
            "%Y%m%d",
            "%Y%m%d%H%M%S",
            "%d.%m.%Y",
            "%d/%m/%Y",
            "%m/%d/%Y",
            "%m/%d/%y",
            "%Y/%m/%d %H:%M",
        ),
        *("%Y-%m-%dT%H:%M:%SZ", "%Y-%m-%d 09:00:00+09:00", "%Y-%m-%d %H:%M:%S.%f", "%d-%b-%Y"),
        *("%B %d, %Y", "%m/%d/%Y %I:%M %p"),
    ],
)
def test_each_spelling_of_a_date_gives_the_same_times(pattern):
    moments = [datetime.fromtimestamp(time / 1e6, UTC) for _, _, time in EVENTS]
    assert read(with_times(*(moment.strftime(pattern) for moment in moments))) == EVENTS


@pytest.mark.parametrize("suffix", ["", ".0", ",0", "000", "000000", "000000000"])
def test_each_unit_of_a_count_gives_the_same_times(suffix):
    assert read(with_times(*(f"{time // 10**6}{suffix}" for _, _, time in EVENTS))) == EVENTS


def test_an_ambiguous_date_is_refused_until_it_is_settled():
    content = with_times("01/02/2017", "03/04/2017", "05/06/2017")
    with pytest.raises(harness.InputError, match=r"log\.csv:2: .*'01/02/2017'.*'time_format'"):
        read(content)
    assert read(content, time_format="day-first")[0][2] == micros(2017, 2, 1)
    assert read(content, time_format="month-first")[0][2] == micros(2017, 1, 2)
    assert read(content, time_format="%m/%d/%Y")[0][2] == micros(2017, 1, 2)


def test_small_numbers_are_an_order_until_their_unit_is_given():
    write("log.csv", "user,item,time\nu,a,10\nu,b,9\nu,c,9\n")
    assert events_of(prepared("table", path="log.csv").data)[-1][1] == "a"
    with pytest.raises(harness.InputError, match=r"needs dates.*'time_format'"):
        prepared("table", ["sessions"], path="log.csv")
    data = prepared("table", ["sessions"], path="log.csv", time_format="days").data
    assert data.sessions.lengths.tolist() == [2, 1]


def test_a_spreadsheets_serial_dates_are_never_taken_for_seconds_in_silence():
    assert read(with_times(42766, 42767, "42779,0"), time_format="spreadsheet") == EVENTS
    with pytest.raises(harness.InputError, match="set 'time_format' to spreadsheet or order"):
        prepared("table", path="log.csv")
    assert not prepared("table", path="log.csv", time_format="order").data.dated


def test_without_times_the_files_order_is_kept_and_sessions_belong_to_a_user():
    write("log.csv", "user,item,visit,kind\nu,c,2,C\nv,a,2,A\nu,a,1,A\nu,b,2,\n")
    data = prepared("table", path="log.csv", time=None, session="visit", category="kind").data
    assert lists(data.sessions.pick(data.item_ids)) == [["c", "b"], ["a"], ["a"]]
    assert data.side["item_category"].tolist() == ["A", "", "C"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN.replace("item", "items"), "cannot tell which column is the item, of user, items, time"),
        (CLEAN.replace("note", "item"), "cannot tell which column is the item, of item, item"),
        ("Title\n\n" + CLEAN + "\n,b,2017-01-01,\n", "log.csv:8: column 'user' is empty"),
        (CLEAN.replace("x", '"a\nb"') + "u,,2017-01-01,\n", "log.csv:6: column 'item' is empty"),
        (CLEAN + "Total,3,,\n", "log.csv:5: column 'time' is empty"),
        (CLEAN + "u,b,today,\n", "log.csv:5: column 'time': 'today' is not a time"),
        (CLEAN + "u,b,2017-02-30,\n", "log.csv:5: column 'time': '2017-02-30'"),
        ("Title\n" + CLEAN + "\nu,b\n", "log.csv:7: the row ends before column 'time'"),
        (CLEAN.replace("x", '"a\nb"') + "u,b\n", "log.csv:6: the row ends before column 'time'"),
        (CLEAN + "\n\n\nu,b\n", "log.csv:8: the row ends"),
        ("user,item,time\nu\n", "log.csv:2: the row ends before column 'item'"),
        (CLEAN + "u,b,2017-01-01,x,y\n", "log.csv:5: the row has more than the header's 4"),
        (CLEAN.replace("x", '"x'), "log.csv:2: a quotation mark is not closed"),
        (with_times("13/01/2017", "14/01/2017", "01/15/2017"), "log.csv:4: column 'time': '01/15"),
        (with_times(1485820800, 1485820800000, 1485820801), "log.csv:3: column 'time': '1485820800000'"),
        (with_times(20170131, 20170230, 20170301), "log.csv:3: column 'time': '20170230'"),
        ("user,item,time\n", "log.csv has no rows"),
        ("\n", "log.csv is empty"),
    ],
)  # fmt: skip
def test_a_fault_is_named_with_its_line_and_column(content, message):
    with pytest.raises(harness.InputError, match=re.escape(message)):
        read(content)
