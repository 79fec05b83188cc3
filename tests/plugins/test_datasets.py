"""The public datasets' readers on small files in their formats, and downloads on loopback."""

import gzip
import hashlib
import socket
import threading
import zipfile
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support import events_of, lists, prepared, run, suite, value, write

import harness
from harness.base.errors import UnavailableError
from harness.protocol import downloads


def dated(name, **params):
    data = prepared(name, [], **params).data
    return [
        (user, item, str(pd.Timestamp(time, unit="us"))) for user, item, time in events_of(data)
    ]


def test_gowalla():
    lines = "3\t2010-10-19T23:55:27Z\t30.2\t-97.7\t91\n3\t2010-10-18T02:17:43Z\t30.1\t-97.5\t42\n"
    Path("g.txt.gz").write_bytes(gzip.compress(lines.encode()))
    assert dated("gowalla", path="g.txt.gz") == [
        ("3", "42", "2010-10-18 02:17:43"),
        ("3", "91", "2010-10-19 23:55:27"),
    ]


def test_gowalla_small():
    write("g.csv", "use_ID,ite_ID,rating,time\n5,8,1,31\n")
    assert dated("gowalla-small", path="g.csv") == [("5", "8", "2010-05-02 00:00:00")]


def test_tmall_keeps_purchases_and_is_read_from_its_zip():
    Path("data/tmall").mkdir(parents=True)
    with zipfile.ZipFile("data/tmall/data_format1.zip", "w") as archive:
        archive.writestr("data_format1/user_info_format1.csv", "other")
        archive.writestr(
            "data_format1/user_log_format1.csv",
            "user_id,item_id,cat_id,seller_id,brand_id,time_stamp,action_type\n"
            "1,10,7,3,,1111,2\n1,11,7,3,4,0601,0\n1,12,8,3,4,0511,2\n",
        )
    assert dated("tmall") == [
        ("1", "12", "2014-05-11 00:00:00"),
        ("1", "10", "2014-11-11 00:00:00"),
    ]
    assert prepared("tmall", []).data.side["item_category"].tolist() == ["7", "8"]


def test_tmall_ijcai16_keeps_its_order():
    write("t.csv", "3,5\n0,4:1@2:3:1\n1,0:2\n")
    data = prepared("tmall-ijcai16", path="t.csv").data
    assert lists(data.sessions.pick(data.item_ids)) == [["4", "1"], ["2", "3", "1"], ["0", "2"]]
    assert not data.dated
    write("t.csv", "3,5\n0,4:1@2\n1,0::2\n")
    with pytest.raises(harness.InputError, match=r"t\.csv:3: expected user,item"):
        prepared("tmall-ijcai16", path="t.csv")
    with pytest.raises(harness.InputError, match="should have a line of two counts"):
        prepared("tmall-ijcai16", path=write("t.csv", "0,4:1@2\n1,0:2\n"))


def test_tafeng():
    header = '\ufeff"TRANSACTION_DT","CUSTOMER_ID","PRODUCT_SUBCLASS","PRODUCT_ID"\r\n'
    Path("t.csv").write_bytes(f'{header}"11/1/2000","00123","5","0047"\r\n'.encode())
    assert dated("tafeng", path="t.csv") == [("00123", "0047", "2000-11-01 00:00:00")]


def test_completejourney_needs_no_network():
    demo = prepared("completejourney")
    assert demo.counts[0]["events"] == 1_469_307
    assert np.ptp(demo.data.times) / harness.DAY == pytest.approx(60, abs=1)
    assert demo.data.sessions.lengths.min() == 2
    assert "SOFT DRINKS" in demo.data.side["item_category"]


def test_simulated_is_seeded_and_its_sessions_keep_to_a_category():
    data = prepared("simulated", users=50, noise=0).data
    assert events_of(data) == events_of(
        prepared("simulated", [{"last_days": 999}], users=50, noise=0).data
    )
    assert events_of(data) != events_of(prepared("simulated", users=50, noise=0, seed=1).data)
    assert {len(set(row)) for row in lists(data.sessions.pick(data.side["item_category"]))} == {1}


def test_a_file_that_is_not_the_published_one_is_refused_and_left_alone():
    path = write("data/gowalla-small/gowalla_data.csv", "use_ID,ite_ID,rating,time\n5,8,1,31\n")
    with pytest.raises(harness.InputError, match=r"not the published gowalla_data\.csv"):
        prepared("gowalla-small")
    assert path.read_text().endswith("5,8,1,31\n")


@pytest.fixture
def served(tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    write("site/log.csv", "published")
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path / "site")
    with HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        checksum = "sha256:" + hashlib.sha256(b"published").hexdigest()
        yield harness.File("log.csv", checksum, f"http://127.0.0.1:{server.server_port}/log.csv")
        server.shutdown()


def test_a_download_happens_once_and_never_offline(served):
    with pytest.raises(UnavailableError, match=r"downloads are off\. Get it from http://127"):
        downloads.obtain(served, Path("data"), offline=True)
    Path("data").mkdir()
    Path("data").chmod(0o755)
    assert downloads.obtain(served, Path("data"), offline=False).read_text() == "published"
    assert Path("data/log.csv").stat().st_mode & 0o777 == 0o644  # colleagues can read it
    write("data/log.csv", "edited")
    assert downloads.obtain(served, Path("data"), offline=False).read_text() == "edited"


@pytest.mark.parametrize(
    ("change", "message"),
    [(lambda path: path.write_text("tampered"), "wrong checksum"), (Path.unlink, "HTTP 404")],
)
def test_a_bad_download_leaves_nothing(served, change, message):
    change(Path("site/log.csv"))
    with pytest.raises(UnavailableError, match=f"{message}.* Get it from http.* put it in data"):
        downloads.obtain(served, Path("data"), offline=False)
    assert not list(Path("data").iterdir())


def test_a_silent_server_is_given_up_on(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(downloads, "READ_SECONDS", 0.1)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        file = harness.File("a", "md5:00", f"http://127.0.0.1:{silent.getsockname()[1]}/a")
        with pytest.raises(UnavailableError, match="timed out"):
            downloads.obtain(file, Path("data"), offline=False)


def address(served, name, content):
    Path("site", name).write_bytes(content)
    url = served.url.replace("log.csv", name)
    return {"url": url, "sha256": hashlib.sha256(content).hexdigest()}


def test_a_suite_names_files_by_address(served, monkeypatch):
    monkeypatch.delenv("HARNESS_OFFLINE")  # the addresses are on loopback
    path = [
        address(served, "train.txt", b"2 a b\n1 a\n2 a c\n"),
        address(served, "test.txt", b"0\n1 b\n0\n") | {"folder": "mine"},
    ]
    entry = {"use": "sequences", "with": {"path": path, "first": "count"}}
    entry["split"] = {"use": "given", "with": {"validation": False}}
    given = suite(entry, task="top-n", metrics=["recall@2"])
    assert value(run(given), "top", "recall@2") == 1
    assert Path("data/mine/test.txt").exists()
    Path("site/train.txt").unlink()
    assert len(prepared("sequences", path=path, first="count").data) == 6
    write("data/mine/test.txt", "0\n1 c\n0\n")
    with pytest.raises(harness.InputError, match=r"not the published test\.txt"):
        prepared("sequences", path=path, first="count")


def test_a_table_by_address_with_no_checksum_is_fetched_by_hand(served):
    path = {"url": served.url, "sha256": None, "folder": "mine"}
    with pytest.raises(UnavailableError, match=r"not on disk\. Get it from .* in data/mine"):
        prepared("table", path=path)
    write("data/mine/log.csv", "user,item,time\nu,i,2024-01-05\n")
    assert dated("table", path=path) == [("u", "i", "2024-01-05 00:00:00")]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"url": "file:///log.csv"}, "should begin with http"),
        ({"url": "http://127.0.0.1/a/.."}, "end in a file name"),
        ({"sha256": "abc"}, "64 hexadecimal"),
        ({"folder": "../up"}, "plain name"),
    ],
)
def test_a_bad_address_is_refused(change, message):
    path = {"url": "http://127.0.0.1/log.csv", "sha256": "0" * 64} | change
    with pytest.raises(harness.InputError, match=message):
        prepared("sequences", path=path)


def test_a_count_that_is_not_the_lines_is_refused():
    write("counts.txt", "2 a b\n3 a b\n")
    with pytest.raises(harness.InputError, match=r"counts\.txt:2: .* '3', and has 2 items"):
        prepared("sequences", path="counts.txt", first="count")
