"""The `gbt-teach` command: its arguments, and what each subcommand calls."""

import io
import secrets
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Sequence
from pathlib import Path

from gbt_teach.cli import assignment, course, launch, work
from gbt_teach.exercises.worksheet import write_worksheet


def main(arguments: Sequence[str] | None = None) -> None:
    """Run the command line, turning a problem that the user can mend into one plain message."""
    words = list(sys.argv[1:] if arguments is None else arguments)
    end = words.index("--") if "--" in words else len(words)
    options = _parser().parse_args(words[:end], Namespace(passed_on=words[end + 1 :]))
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # Not every terminal has a ✓ or a λ.
    try:
        options.run(options)
    except (OSError, ValueError) as error:
        sys.exit(f"gbt-teach: {_explain(error)}")


def _start(options: Namespace) -> None:
    lessons = course.copy_lessons(options.folder or course.course_folder())
    if not options.no_launch:
        launch.open_jupyterlab(lessons[0], options.passed_on)


def _progress(options: Namespace) -> None:
    work.show_progress(_saved_in(options))


def _export(options: Namespace) -> None:
    folder = _saved_in(options)
    work.export_booster(folder, options.out or folder / "my_booster.py")


def _assignment(options: Namespace) -> None:
    path = assignment.write_assignment(options.what, options.out)
    print(f"Wrote {path}\nNext, in {options.out}: nbgrader generate_assignment {path.stem}")


def _test(options: Namespace) -> None:
    lessons = [course.original(number) for number in options.lessons] or course.originals()
    sys.exit(launch.run_nbval(lessons, options.passed_on))


def _worksheet(options: Namespace) -> None:
    seed = secrets.randbelow(10**9) if options.seed is None else options.seed
    sheet, key = write_worksheet(seed, options.out, show_seed=options.show_seed)
    print(f"Worksheet:  {sheet}\nAnswer key: {key}")


def _saved_in(options: Namespace) -> Path:
    usual = course.course_folder()
    return options.folder or (usual if usual.is_dir() else Path.cwd())


def _explain(error: Exception) -> str:
    if isinstance(error, OSError) and error.filename:
        return f"Cannot use {error.filename} ({error.strerror}). Name a folder you can write to."
    return str(error)


def _path(text: str) -> Path:
    return Path(text).expanduser().resolve()


def _parser() -> ArgumentParser:
    parser = ArgumentParser(
        prog="gbt-teach", description="A step-by-step course on gradient boosted trees."
    )
    commands = parser.add_subparsers(dest="command", required=True)

    def command(name: str, run: Callable[[Namespace], None], about: str) -> ArgumentParser:
        new = commands.add_parser(name, help=about, description=about)
        new.set_defaults(run=run)
        return new

    start = command("start", _start, "copy the lessons to your folder and open them in JupyterLab")
    start.epilog = "Options after -- go to JupyterLab: gbt-teach start -- --port=9000 --no-browser"
    start.add_argument("--no-launch", action="store_true", help="copy the lessons and stop")

    progress = command("progress", _progress, "show which exercises pass in your saved notebooks")

    export = command("export", _export, "write the booster as one file, with your answers in it")
    export.add_argument("--out", metavar="FILE", type=_path, help="default: my_booster.py in DIR")

    for each in (start, progress, export):
        about = f"your folder (default: this one if it holds lessons, else {course.COURSE_FOLDER})"
        each.add_argument("folder", metavar="DIR", nargs="?", type=_path, help=about)

    test = command("test", _test, "check the install: rerun the original lessons with nbval")
    test.epilog = "Options after -- go to pytest: gbt-teach test 01 03 -- --quiet"
    test.add_argument("lessons", metavar="NN", nargs="*", help="lesson numbers (default: all)")

    task = command("assignment", _assignment, "write the source of an nbgrader assignment")
    task.add_argument("what", metavar="NN|FILE.py", help="a lesson's number, or your own exercises")
    task.add_argument(
        "--out",
        metavar="DIR",
        type=_path,
        default=".",
        help="nbgrader's folder (default: this one)",
    )

    sheet = command("worksheet", _worksheet, "write a pencil-and-paper worksheet and its key")
    sheet.add_argument("--seed", metavar="N", type=int, help="fixes the numbers (default: random)")
    sheet.add_argument("--show-seed", action="store_true", help="print it on the sheet too")
    sheet.add_argument(
        "--out", metavar="DIR", type=_path, default="worksheets", help="default: %(default)s"
    )
    return parser
