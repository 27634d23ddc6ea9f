"""`gbt-teach` sets up a working folder and never harms what is already in it."""

import json
import os
import subprocess
import sys
import time
import urllib.error
import urllib.request
from pathlib import Path

import pytest

from gbt_teach import cli

NAMES = ["00_start_here.ipynb", "01_boosting_by_hand.ipynb"]


@pytest.fixture
def originals(tmp_path, monkeypatch):
    """Two read-only lessons, as in an installation that the learner cannot change."""
    folder = tmp_path / "originals"
    folder.mkdir()
    for name in NAMES:
        (folder / name).write_text(f"ν in {name}", encoding="utf-8")
        (folder / name).chmod(0o444)
    monkeypatch.setattr(cli, "bundled_folder", lambda name: folder)
    monkeypatch.chdir(tmp_path)
    return folder


def start(*arguments):
    cli.main(["start", "--no-launch", *map(str, arguments)])


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir()}


def test_start_makes_writable_copies(originals, tmp_path, capsys):
    folder = tmp_path / "mes leçons" / "année 1"
    start(folder)
    assert contents(folder) == contents(originals)
    assert all(file.stat().st_mode & 0o200 for file in folder.iterdir())
    assert capsys.readouterr().out == f"Copied 2 of 2 lessons to {folder}\n"


def test_start_keeps_work_names_it_and_restores_what_is_missing(originals, tmp_path, capsys):
    folder = tmp_path / "course"
    folder.mkdir()
    work = {NAMES[1]: b"my answers", "notes.txt": b"my notes"}
    for name, content in work.items():
        (folder / name).write_bytes(content)
    start(folder)
    assert contents(folder) == contents(originals) | work
    report = capsys.readouterr().out
    assert f"Kept your own copy of:\n  {NAMES[1]}\n" in report
    assert NAMES[0] not in report


def test_the_default_folder_is_found_again_from_inside(originals, tmp_path, monkeypatch):
    start()
    monkeypatch.chdir(tmp_path / "gbt-course")
    start()
    assert contents(tmp_path / "gbt-course") == contents(originals)


def test_git_ignores_the_default_folder():
    ignored = (Path(__file__).parent.parent / ".gitignore").read_text(encoding="utf-8")
    assert f"{cli.COURSE_FOLDER}/" in ignored.splitlines()


@pytest.mark.parametrize(
    ("folder", "message"),
    [
        ("originals", "holds the original lessons"),
        (f"originals/{NAMES[0]}", "is a file"),
        (f"originals/{NAMES[0]}/course", "Name a folder you can write to"),
    ],
)
def test_an_unusable_folder_gets_a_plain_message(originals, folder, message):
    before = contents(originals)
    with pytest.raises(SystemExit, match=message):
        start(folder)
    assert contents(originals) == before


def test_a_worksheet_is_written_but_never_over_an_edited_one(tmp_path, capsys):
    folder = tmp_path / "classe 3ᵉ"
    command = ["worksheet", "--seed", "7", "--out", str(folder)]
    cli.main(command)
    report = capsys.readouterr().out
    sheet, key = (Path(line.split(":", 1)[1].strip()) for line in report.splitlines())
    assert set(folder.iterdir()) == {sheet, key}

    sheet.write_bytes(b"my own questions")
    with pytest.raises(SystemExit, match=f"^gbt-teach: .*{sheet.name}"):
        cli.main(command)
    assert sheet.read_bytes() == b"my own questions"


def test_start_serves_the_folder_and_opens_the_first_lesson(tmp_path):
    folder = tmp_path / "mes leçons"
    private = {"JUPYTER_RUNTIME_DIR": str(tmp_path), "JUPYTER_CONFIG_DIR": str(tmp_path)}
    command = [sys.executable, "-m", "gbt_teach", "start", folder]
    command += ["--", "--no-browser", "--ip=127.0.0.1", "--port=0"]
    with subprocess.Popen(command, env=os.environ | private) as server:
        try:
            while not (visit := front_page(tmp_path)):
                assert server.poll() is None, "JupyterLab stopped before it had started"
                time.sleep(0.1)
        finally:
            server.terminate()
    info, address = visit
    assert info["token"]
    assert Path(info["root_dir"]) == folder
    assert f"/lab/tree/{NAMES[0]}" in address


def front_page(runtime):
    """Return the server's details and where its front page leads, or None if it is not up yet."""
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    for file in runtime.glob("jpserver-*.json"):
        try:
            info = json.loads(file.read_bytes())
            with direct.open(f"{info['url']}?token={info['token']}", timeout=60) as page:
                return info, page.url
        except json.JSONDecodeError:
            pass  # the file is still being written
        except urllib.error.URLError as error:
            if not isinstance(error.reason, ConnectionRefusedError):
                raise
    return None
