"""A learner's folder of lessons: find it, fill it, and tell which copies are out of date."""

import hashlib
import json
from pathlib import Path

from gbt_teach.datasets import bundled_folder

COURSE_FOLDER = "gbt-course"
VERSION_KEY = "gbt_teach_lesson_version"


def originals() -> list[Path]:
    """The installed lessons, in order."""
    source = bundled_folder("notebooks")
    if lessons := sorted(source.glob("*.ipynb")):
        return lessons
    raise FileNotFoundError(f"There are no lessons in {source}. Install gbt_teach again.")


def original(number: str) -> Path:
    """The installed lesson of this number, such as "3" or "03"."""
    lessons = {lesson.name[:2]: lesson for lesson in originals()}
    if number.zfill(2) not in lessons:
        raise ValueError(f"There is no lesson {number}. Give a number from 00 to {max(lessons)}.")
    return lessons[number.zfill(2)]


def course_folder() -> Path:
    """Where the learner works, if they name no folder: whichever place holds more lessons."""
    here = Path.cwd()
    places = [here] if here.name == COURSE_FOLDER else [here, here / COURSE_FOLDER]
    held = {place: sum((place / each.name).exists() for each in originals()) for place in places}
    return max(places, key=held.__getitem__) if any(held.values()) else places[-1]


def fresh_copy(lesson: Path) -> bytes:
    """The lesson unrun, and stamped with its version, which the learner's edits leave alone."""
    notebook = json.loads(lesson.read_bytes())
    notebook["metadata"][VERSION_KEY] = _version(notebook)
    for cell in notebook["cells"]:
        if cell["cell_type"] == "code":
            cell.update(outputs=[], execution_count=None)
    return (json.dumps(notebook, indent=1, ensure_ascii=False) + "\n").encode()


def copy_lessons(folder: Path) -> list[Path]:
    """Copy the lessons that `folder` lacks, say what was kept, and return all of them in order."""
    lessons = originals()
    if folder == lessons[0].parent.resolve():
        raise ValueError(f"{folder} holds the original lessons. Name another folder to work in.")
    if folder.is_file():
        raise NotADirectoryError(f"{folder} is a file. Name a folder to work in.")
    folder.mkdir(parents=True, exist_ok=True)

    kept = [lesson for lesson in lessons if not _copy_if_absent(lesson, folder)]
    print(f"Copied {len(lessons) - len(kept)} of {len(lessons)} lessons to {folder}")
    if kept:
        print("Kept your own copy of:")
        for lesson in kept:
            outdated = _is_outdated(folder / lesson.name, lesson)
            print(f"  {lesson.name}{'  (there is a newer version)' if outdated else ''}")
        print("For a fresh copy of a lesson, rename yours and run this command again.")
    return [folder / lesson.name for lesson in lessons]


def _version(notebook: dict) -> str:
    sources = ["".join(cell["source"]) for cell in notebook["cells"]]
    return hashlib.sha256(json.dumps(sources).encode()).hexdigest()[:12]


def _is_outdated(copy: Path, lesson: Path) -> bool:
    """Copies had no stamp up to 0.1.1, and every lesson has changed since."""
    try:
        theirs = json.loads(copy.read_bytes())
        version = theirs["metadata"].get(VERSION_KEY) or _version(theirs)
    except (OSError, ValueError, LookupError, TypeError):  # it is not a notebook
        return False
    return version != _version(json.loads(lesson.read_bytes()))


def _copy_if_absent(lesson: Path, folder: Path) -> bool:
    content = fresh_copy(lesson)
    target = folder / lesson.name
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
