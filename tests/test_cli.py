"""`gbt-teach` sets up a working folder and never harms what is already in it."""

import json
import os
import re
import subprocess
import sys
import time
import urllib.error
import urllib.request
from pathlib import Path

import nbformat
import pytest
from nbformat import v4

from gbt_teach import cli
from gbt_teach.cli import course, warm_up

NAMES = ["00_start_here.ipynb", "01_boosting_by_hand.ipynb"]


def write_lesson(path, code="print('ν')", printed="ν\n"):
    output = v4.new_output("stream", text=printed)
    cells = [v4.new_markdown_cell(path.name), v4.new_code_cell(code, outputs=[output])]
    cells[1].execution_count = 1
    path.unlink(missing_ok=True)
    nbformat.write(v4.new_notebook(cells=cells), path)


@pytest.fixture
def originals(tmp_path, monkeypatch):
    """Two read-only lessons, as in an installation that the learner cannot change."""
    folder = tmp_path / "originals"
    folder.mkdir()
    for name in NAMES:
        write_lesson(folder / name)
        (folder / name).chmod(0o444)
    monkeypatch.setattr(course, "bundled_folder", lambda name: folder)
    monkeypatch.chdir(tmp_path)
    return folder


def start(*arguments):
    cli.main(["start", "--no-launch", *map(str, arguments)])


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir()}


def test_start_makes_writable_unrun_copies(originals, tmp_path, capsys):
    folder = tmp_path / "mes leçons" / "année 1"
    start(folder)
    assert capsys.readouterr().out == f"Copied 2 of 2 lessons to {folder}\n"
    for name in NAMES:
        assert (folder / name).stat().st_mode & 0o200
        copy = nbformat.read(folder / name, as_version=4)
        nbformat.validate(copy)
        text, code = copy.cells
        assert (text.source, code.source) == (name, "print('ν')")
        assert (code.outputs, code.execution_count) == ([], None)


def test_start_keeps_work_names_it_and_restores_what_is_missing(originals, tmp_path, capsys):
    folder = tmp_path / "course"
    folder.mkdir()
    work = {NAMES[1]: b"my answers", "notes.txt": b"my notes"}
    for name, content in work.items():
        (folder / name).write_bytes(content)
    start(folder)
    assert contents(folder) == {NAMES[0]: course.fresh_copy(originals / NAMES[0])} | work
    report = capsys.readouterr().out
    assert f"Kept your own copy of:\n  {NAMES[1]}\n" in report
    assert NAMES[0] not in report


def test_a_lesson_is_called_newer_when_it_changed_and_not_when_the_copy_did(originals, capsys):
    def called_newer():
        start("mine")
        return re.findall(r"(\S+)  \(there is a newer version", capsys.readouterr().out)

    start("mine")
    for name in NAMES:
        copy = nbformat.read(Path("mine", name), as_version=4)
        copy.cells[1].source = "my answer"
        nbformat.write(copy, Path("mine", name))
    write_lesson(originals / NAMES[0], printed="only the output is new")
    assert called_newer() == []
    write_lesson(originals / NAMES[1], code="print('mended')")
    assert called_newer() == [NAMES[1]]
    write_lesson(Path("mine", NAMES[0]), code="print('as 0.1.1 copied it, with no stamp')")
    assert called_newer() == NAMES


@pytest.mark.parametrize("named", [[], ["my trees"]])
def test_a_course_folder_is_found_again_from_inside(originals, tmp_path, monkeypatch, named):
    start(*named)
    folder = tmp_path.joinpath(*named or ["gbt-course"])
    monkeypatch.chdir(folder)
    (folder / NAMES[0]).unlink()
    start()
    assert sorted(contents(folder)) == NAMES


def test_a_stray_lesson_does_not_hide_the_course_beside_it(originals, tmp_path):
    start()
    write_lesson(tmp_path / NAMES[0])
    assert course.course_folder() == tmp_path / "gbt-course"


def test_the_test_command_compares_outputs_strictly(originals, capfd):
    write_lesson(originals / NAMES[1], printed="not what it prints\n")
    before = contents(originals)
    with pytest.raises(SystemExit, match="^1$"):
        cli.main(["test", "--", "--quiet"])
    report = capfd.readouterr().out
    assert "1 failed, 1 passed" in report and f"FAILED {NAMES[1]}" in report
    assert contents(originals) == before
    with pytest.raises(SystemExit, match="no lesson 7. Give a number from 00 to 01"):
        cli.main(["test", "1", "7"])


def test_the_warm_up_is_silent_and_ends_with_jupyterlab(monkeypatch, capfd):
    children, popen = [], subprocess.Popen

    def remember(*arguments, **options):
        children.append(popen(*arguments, **options))
        return children[-1]

    monkeypatch.setattr(subprocess, "Popen", remember)
    with warm_up.compiling_in_background():
        assert children[0].wait() == 0
    with pytest.raises(KeyboardInterrupt), warm_up.compiling_in_background():
        raise KeyboardInterrupt
    assert children[1].wait() != 0
    assert capfd.readouterr() == ("", "")


def test_git_ignores_the_default_folder():
    ignored = (Path(__file__).parent.parent / ".gitignore").read_text(encoding="utf-8")
    assert f"{course.COURSE_FOLDER}/" in ignored.splitlines()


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
