"""`leaklab backup` and `leaklab restore`, within and between the two databases."""

import json
import zipfile

import pandas as pd
import pytest

from leaklab.cli import main
from tests.store.contents import LARGE, room_with_votes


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
    assert "Restored 1 upload, 1 room, 0 courses and 0 assignments." in capsys.readouterr().out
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


@pytest.mark.parametrize("fault", ["cut short", "a path for an id", "a file lacking", "a row twice", "newer"])
def test_a_bad_backup_changes_nothing(lab, new_store, tmp_path, capsys, fault):
    source, good, bad = new_store("sqlite")(), tmp_path / "good.zip", tmp_path / "bad.zip"
    table, _ = source.add(), room_with_votes(source.rooms)
    command("backup", source, good)
    with zipfile.ZipFile(good) as whole, zipfile.ZipFile(bad, "w") as changed:
        files = {name: whole.read(name) for name in whole.namelist()}
        if fault == "a path for an id":
            files = {name.replace(table, ".."): text.replace(table.encode(), b"..") for name, text in files.items()}
        elif fault == "a file lacking":
            del files[f"uploads/{table}/original"]
        elif fault == "a row twice":
            files["tables/students.json"] = json.dumps(2 * json.loads(files["tables/students.json"]))
        elif fault == "newer":
            files["leaklab-backup.json"] = '{"format": 99}'
        for name, content in files.items():
            changed.writestr(name, content)
    if fault == "cut short":
        bad.write_bytes(good.read_bytes()[:-40])
    assert command("restore", lab, bad) == 2
    assert ("newer Leak Lab" if fault == "newer" else "Nothing was changed") in capsys.readouterr().err
    assert (lab.uploads.all(), lab.files) == ([], [])


def test_a_folder_with_no_store_gives_no_empty_backup(new_store, tmp_path, capsys):
    assert command("backup", new_store("sqlite")(), tmp_path / "course.zip") == 2
    assert "There is no store" in capsys.readouterr().err and not (tmp_path / "course.zip").exists()
