"""`leaklab backup` and `leaklab restore`, within and between the two databases."""

import json
import sqlite3
import subprocess
import sys
import time
import zipfile
from contextlib import closing

import pandas as pd
import pytest

from leaklab.cli import main
from tests.lab.store.contents import LARGE, room_with_votes
from tests.support.project import ROOT

pytestmark = pytest.mark.slow

KILLED = """
import os, shutil, sys, zipfile
from leaklab.cli import main

def die(*_):
    os._exit(9)

%s = die
main(sys.argv[1:])
"""


def command(name, lab, *arguments):
    place = ["--data-dir", str(lab.settings.data_dir), "--database-url", lab.settings.database_url]
    with pytest.raises(SystemExit) as ended:
        main([name, *map(str, arguments), *place])
    return ended.value.code


@pytest.mark.parametrize("to", ["sqlite", "postgres"])
def test_a_course_moves_whole(lab, new_store, to, tmp_path, capsys):
    code, table, deleted = room_with_votes(lab.rooms), lab.add(LARGE * 5), lab.rooms.create()[0]
    lab.rooms.delete(deleted)
    other = new_store(to)()
    own = other.rooms.create()[0]
    assert command("backup", lab, tmp_path / "course.zip") == command("restore", other, tmp_path / "course.zip") == 0
    assert "Restored 1 upload, 1 room, 0 courses, 0 classes and 0 assignments." in capsys.readouterr().out
    assert repr(other.rooms.load(code)) == repr(lab.rooms.load(code))
    assert (other.uploads.find(table), other.files) == (lab.uploads.find(table), lab.files)
    pd.testing.assert_frame_equal(other.catalog.load(table).frame, lab.catalog.load(table).frame)
    assert not other.rooms.is_locked(own)


def test_later_answers_are_overwritten_only_on_request(lab, tmp_path):
    code, file = room_with_votes(lab.rooms, voters=[1]), tmp_path / "course.zip"
    lab.add()
    command("backup", lab, file)
    lab.rooms.answer(code, 2, lambda *_: 0)
    assert (command("restore", lab, file), len(lab.rooms.load_round(code).answers)) == (0, 2)
    assert (command("restore", lab, file, "--replace"), len(lab.rooms.load_round(code).answers)) == (0, 1)


@pytest.mark.parametrize(
    "fault", ["cut short", "garbled", "a path for an id", "a path for a key", "a file lacking", "a row twice", "newer"]
)
def test_a_bad_backup_changes_nothing(lab, new_store, tmp_path, capsys, fault):
    source, good, bad = new_store("sqlite")(), tmp_path / "good.zip", tmp_path / "bad.zip"
    table, _ = source.add(), room_with_votes(source.rooms)
    command("backup", source, good)
    with zipfile.ZipFile(good) as whole, zipfile.ZipFile(bad, "w") as changed:
        files = {name: whole.read(name) for name in whole.namelist()}
        if fault == "a path for an id":
            files = {name.replace(table, ".."): text.replace(table.encode(), b"..") for name, text in files.items()}
        elif fault == "a path for a key":
            key = source.files[0]
            files = {name.replace(key, "../x"): text.replace(key.encode(), b"../x") for name, text in files.items()}
        elif fault == "a file lacking":
            del files[f"uploads/{source.files[0]}"]
        elif fault == "a row twice":
            files["tables/students.json"] = json.dumps(2 * json.loads(files["tables/students.json"]))
        elif fault == "newer":
            files["leaklab-backup.json"] = '{"format": 99}'
        for name, content in files.items():
            changed.writestr(name, content)
    if fault == "cut short":
        bad.write_bytes(good.read_bytes()[:-40])
    elif fault == "garbled":
        content, name = good.read_bytes(), b"tables/students.json"
        start = content.index(name) + len(name)
        bad.write_bytes(content[:start] + b"\xff" * 8 + content[start + 8 :])
    assert command("restore", lab, bad) == 2
    assert ("newer Leak Lab" if fault == "newer" else "Nothing was changed") in capsys.readouterr().err
    assert (lab.uploads.all(), lab.files) == ([], [])


def test_a_backup_leaves_the_store_of_an_older_lab_as_it_is(new_store, tmp_path, capsys):
    old, new = new_store("sqlite")(), new_store("sqlite")()
    zipfile.ZipFile(ROOT / "tests/released/format-2.zip").extractall(tmp_path)
    (tmp_path / "data").replace(old.settings.data_dir)
    with closing(sqlite3.connect(old.database.path)) as running:
        before = list(running.iterdump())
        assert command("backup", old, tmp_path / "backup.zip") == 0
        assert (list(running.iterdump()), old.database.stored_format()) == (before, 2)
    assert command("restore", new, tmp_path / "backup.zip") == 0
    assert f"The store is in {new.settings.data_dir}." in capsys.readouterr().out
    assert (new.uploads.all(), new.files) == (old.uploads.all(), old.files) != ([], [])


def test_a_backup_overwrites_only_a_backup(lab, tmp_path, capsys):
    lab.add()
    with zipfile.ZipFile(course := tmp_path / "course.zip", "w") as archive:
        archive.writestr("course.yaml", "title: A term's work")
    (marks := tmp_path / "marks.csv").write_text("student,total")
    for file in (course, marks):
        before = file.read_bytes()
        assert (command("backup", lab, file), file.read_bytes()) == (2, before)
        assert "is not a backup" in capsys.readouterr().err
    assert command("backup", lab, tmp_path / "backup.zip") == command("backup", lab, tmp_path / "backup.zip") == 0


def test_a_restore_from_a_wrong_path_makes_no_store(lab, tmp_path):
    assert (command("restore", lab, tmp_path / "mistyped.zip"), lab.database.stored_format()) == (2, 0)


def test_a_restore_over_a_damaged_store_names_the_way_out(new_store, tmp_path, capsys):
    source, damaged = new_store("sqlite")(), new_store("sqlite")()
    source.add()
    command("backup", source, tmp_path / "backup.zip")
    damaged.database.path.write_bytes(b"junk" * 3000)
    assert command("restore", damaged, tmp_path / "backup.zip") == 2
    assert "move that file away" in capsys.readouterr().err
    damaged.database.path.replace(tmp_path / "damaged")
    assert command("restore", damaged, tmp_path / "backup.zip") == 0


def test_a_room_that_was_deleted_by_mistake_comes_back(lab, tmp_path):
    code = room_with_votes(lab.rooms)
    before = repr(lab.rooms.load(code))
    command("backup", lab, tmp_path / "backup.zip")
    for _ in range(2):
        lab.rooms.delete(code)
        assert (command("restore", lab, tmp_path / "backup.zip"), repr(lab.rooms.load(code))) == (0, before)


def test_a_place_with_no_store_gives_no_empty_backup(lab, tmp_path, capsys):
    assert (command("backup", lab, tmp_path / "course.zip"), lab.database.stored_format()) == (2, 0)
    assert "There is no store" in capsys.readouterr().err and not (tmp_path / "course.zip").exists()


def killed_in_mid_write(lab, within, *words):
    place = ["--data-dir", lab.settings.data_dir, "--database-url", ""]
    return subprocess.run([sys.executable, "-c", KILLED % within, *words, *place]).returncode


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux has files with no name.")
def test_a_killed_backup_leaves_no_file(new_store, tmp_path):
    lab = new_store("sqlite")()
    lab.add()
    assert (
        killed_in_mid_write(lab, "zipfile.ZipFile.close", "backup", tmp_path / "b.zip"),
        list(tmp_path.iterdir()),
    ) == (9, [])


def test_a_killed_restore_harms_no_table_and_leaves_no_junk(new_store, tmp_path, monkeypatch):
    lab = new_store("sqlite")()
    table, before = lab.add(), lab.files
    command("backup", lab, tmp_path / "b.zip")
    assert killed_in_mid_write(lab, "shutil.copyfileobj", "restore", tmp_path / "b.zip", "--replace") == 9
    monkeypatch.setattr(time, "time", lambda now=time.time(): now + 3601)  # noqa: B008
    lab.sweep(starting=False)
    assert len(lab.catalog.load(table).frame) == 3
    assert sorted(path.name for path in (lab.settings.data_dir / "uploads").iterdir()) == before


def test_the_lab_can_write_while_a_restore_copies_bytes(lab, open_store, tmp_path, monkeypatch):
    table, running, read = lab.add(), open_store(), zipfile.ZipFile.read
    command("backup", lab, tmp_path / "b.zip")
    before, opened = lab.files, []
    lab.read(table, "second", header=False)

    def read_and_open_a_room(archive, name):
        opened.append(name.startswith("uploads/") and running.rooms.create())
        return read(archive, name)

    monkeypatch.setattr(zipfile.ZipFile, "read", read_and_open_a_room)
    assert command("restore", lab, tmp_path / "b.zip", "--replace") == 0
    assert (sum(map(bool, opened)), lab.files) == (3, before)
