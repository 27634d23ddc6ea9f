"""The `gbt-teach` command: set up a learner's folder of lessons, or write a worksheet."""

import argparse
import os
import sys
from collections.abc import Sequence
from pathlib import Path

from gbt_teach.datasets import bundled_folder

COURSE_FOLDER = "gbt-course"


def main(arguments: Sequence[str] | None = None) -> None:
    """Run the command line, turning a problem that the user can mend into one plain message."""
    words = list(sys.argv[1:] if arguments is None else arguments)
    end = words.index("--") if "--" in words else len(words)
    options = _parser().parse_args(words[:end])
    try:
        folder = options.folder.expanduser().resolve()
        if options.command == "worksheet":
            _worksheet(options.seed, folder)
            return
        lessons = copy_lessons(folder)
    except (OSError, ValueError) as error:
        sys.exit(f"gbt-teach: {_explain(error)}")
    if not options.no_launch:
        open_jupyterlab(lessons[0], words[end + 1 :])


def copy_lessons(folder: Path) -> list[Path]:
    """Copy the lessons that `folder` lacks, say what was kept, and return all of them in order."""
    source = bundled_folder("notebooks")
    originals = sorted(source.glob("*.ipynb"))
    if not originals:
        raise FileNotFoundError(f"There are no lessons in {source}. Install gbt_teach again.")
    if folder == source.resolve():
        raise ValueError(f"{folder} holds the original lessons. Name another folder to work in.")
    if folder.is_file():
        raise NotADirectoryError(f"{folder} is a file. Name a folder to work in.")
    folder.mkdir(parents=True, exist_ok=True)

    kept = [original for original in originals if not _copy_if_absent(original, folder)]
    print(f"Copied {len(originals) - len(kept)} of {len(originals)} lessons to {folder}")
    if kept:
        print("Kept your own copy of:", *(f"  {lesson.name}" for lesson in kept), sep="\n")
        print("For a fresh copy of a lesson, rename yours and run this command again.")
    return [folder / original.name for original in originals]


def open_jupyterlab(lesson: Path, extra_options: Sequence[str]) -> None:
    """Serve the lesson's folder and show the lesson in the browser, until Ctrl+C."""
    # In this process, so that it is this environment's JupyterLab and Ctrl+C reaches only it.
    from jupyterlab.labapp import main as jupyterlab

    options = [
        f"--ServerApp.root_dir={lesson.parent}",
        f"--LabApp.default_url=/lab/tree/{lesson.name}",
        *extra_options,
    ]
    # In a container root is often the only user. The server stays local and asks for its token.
    if hasattr(os, "geteuid") and os.geteuid() == 0 and "--allow-root" not in options:
        print("You are root, so the notebooks will run as root. Prefer an ordinary user.")
        options.append("--allow-root")
    print("Opening JupyterLab. Leave this window open; press Ctrl+C twice to stop.", flush=True)
    jupyterlab(options)


def _copy_if_absent(original: Path, folder: Path) -> bool:
    content = original.read_bytes()
    target = folder / original.name
    try:
        # Mode "x" cannot overwrite, and a new file is writable even if the original is not.
        copy = target.open("xb")
    except FileExistsError:
        return False
    try:
        with copy:
            copy.write(content)
    except BaseException:
        target.unlink()  # Half a lesson would be kept next time as the learner's work.
        raise
    return True


def _worksheet(seed: int, folder: Path) -> None:
    from gbt_teach.exercises.worksheet import write_worksheet

    sheet, key = write_worksheet(seed, folder)
    print(f"Worksheet:  {sheet}\nAnswer key: {key}")


def _explain(error: Exception) -> str:
    if isinstance(error, OSError) and error.filename:
        return f"Cannot use {error.filename} ({error.strerror}). Name a folder you can write to."
    return str(error)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="gbt-teach", description="A step-by-step course on gradient boosted trees."
    )
    commands = parser.add_subparsers(dest="command", required=True)

    about = "copy the lessons to a folder of your own and open them in JupyterLab"
    epilog = "Options after -- go to JupyterLab: gbt-teach start -- --port=9000 --no-browser"
    start = commands.add_parser("start", help=about, description=about, epilog=epilog)
    start.add_argument(
        "folder",
        metavar="DIR",
        nargs="?",
        type=Path,
        # Someone who comes back to their folder wants their work, not a new course inside it.
        default="." if Path.cwd().name == COURSE_FOLDER else COURSE_FOLDER,
        help="where you work; files already there are kept (default: %(default)s)",
    )
    start.add_argument("--no-launch", action="store_true", help="copy the lessons and stop")

    about = "write a pencil-and-paper worksheet and its answer key"
    worksheet = commands.add_parser("worksheet", help=about, description=about)
    worksheet.add_argument(
        "--seed", metavar="N", type=int, required=True, help="each seed gives its own numbers"
    )
    worksheet.add_argument(
        "--out",
        dest="folder",
        metavar="DIR",
        type=Path,
        default="worksheets",
        help="where to write the two files (default: %(default)s)",
    )
    return parser
