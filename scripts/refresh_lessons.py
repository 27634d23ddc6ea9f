"""Format, run and clean lessons, ready to commit: all of them, or those that are named.

A lesson that fails is reported and left as it was.
"""

import argparse
import base64
import hashlib
import io
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

import nbformat
import zmq
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError, CellTimeoutError, DeadKernelError
from nbformat import NotebookNode
from PIL import Image
from slides import slide_types

from gbt_teach.exercises.catalogue import exercises
from gbt_teach.exercises.guidance import example_text

ROOT = Path(__file__).resolve().parent.parent
LESSONS = sorted((ROOT / "notebooks").glob("*.ipynb"))
WIDGET_VIEW = "application/vnd.jupyter.widget-view+json"
CELL_METADATA = ("tags", "jupyter", "site_record", "site_tasks")
NOTEBOOK_METADATA = {
    "kernelspec": {"display_name": "Python 3 (ipykernel)", "language": "python", "name": "python3"},
    "language_info": {"name": "python", "pygments_lexer": "ipython3"},
}


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("lessons", metavar="NOTEBOOK", nargs="*", type=Path, default=LESSONS)
    failed = []
    for lesson in parser.parse_args(arguments).lessons:
        started = time.perf_counter()
        try:
            refresh(lesson)
        except (OSError, ValueError, CellExecutionError, CellTimeoutError, DeadKernelError) as why:
            print(f"{lesson.name}: {why}", file=sys.stderr)
            failed.append(lesson.name)
        else:
            seconds = time.perf_counter() - started
            print(f"{lesson.name}: {seconds:.0f} s, {lesson.stat().st_size / 1000:.0f} kB")
    if failed:
        sys.exit(f"Failed, and left unchanged: {', '.join(failed)}")


def refresh(lesson: Path) -> None:
    notebook = nbformat.reads(formatted(lesson), as_version=4)
    write_examples(notebook)
    execute(notebook, lesson.parent)
    clean(notebook)
    lesson.write_text(nbformat.writes(notebook) + "\n", encoding="utf-8", newline="\n")


def formatted(lesson: Path) -> str:
    """Return the notebook's text with its code laid out by ruff."""
    ruff = [sys.executable, "-m", "ruff", "format", "--config", ROOT / "pyproject.toml"]
    result = subprocess.run(
        [*ruff, "--stdin-filename", lesson],
        input=lesson.read_text(encoding="utf-8"),
        capture_output=True,
        encoding="utf-8",
    )
    if result.returncode:
        raise ValueError(result.stderr.strip())
    return result.stdout


def write_examples(notebook: NotebookNode) -> None:
    """Above each exercise, fill in the paragraph "**Example.**" with the one that is checked."""
    for prose, code in pairwise(notebook.cells):
        for exercise in exercises():
            if f"check({exercise.name})" in code.source.splitlines():
                prose.source = "\n\n".join(
                    example_text(exercise) if paragraph.startswith("**Example.**") else paragraph
                    for paragraph in prose.source.split("\n\n")
                )


def execute(notebook: NotebookNode, folder: Path) -> None:
    """Run every cell in a new kernel that works in `folder`."""
    # With no folders to search, the only kernel is that of this very Python.
    kernel = AsyncKernelManager(kernel_spec_manager=KernelSpecManager(kernel_dirs=[]))
    if zmq.has("curve"):
        kernel.transport_encryption = "auto"  # or each kernel warns that it talks in plain text
    client = NotebookClient(notebook, km=kernel, timeout=600, record_timing=False)
    client.execute(cwd=folder, cleanup_kc=True)


def clean(notebook: NotebookNode) -> None:
    """Remove all that differs between runs or machines, or needs a kernel. Mark the slides."""
    notebook.metadata = nbformat.from_dict(NOTEBOOK_METADATA)
    notebook.nbformat_minor = 5  # the first version in which cells have ids
    notebook.cells = [cell for cell in notebook.cells if cell.source.strip()]
    seen: Counter[str] = Counter()
    for cell in notebook.cells:
        # An id made from the text changes only when that cell does, which keeps diffs short.
        seen[cell.source] += 1
        cell.id = hashlib.sha256(f"{seen[cell.source]}{cell.source}".encode()).hexdigest()[:8]
        cell.metadata = {key: cell.metadata[key] for key in CELL_METADATA if cell.metadata.get(key)}
        if cell.cell_type == "code":
            cell.outputs = clean_outputs(cell.outputs)
    for cell, slide_type in zip(notebook.cells, slide_types(notebook.cells), strict=True):
        cell.metadata["slideshow"] = {"slide_type": slide_type}


def clean_outputs(outputs: list[NotebookNode]) -> list[NotebookNode]:
    kept: list[NotebookNode] = []
    for output in outputs:
        if "data" in output:
            output.data.pop(WIDGET_VIEW, None)
            if not any(output.data.values()):
                continue  # a progress bar or a passing notice, of which nothing is left to show
            if "image/png" in output.data:
                output.data["image/png"] = smaller_png(output.data["image/png"])
        if output.output_type == "stream" and kept and kept[-1].get("name") == output.name:
            kept[-1].text += output.text
        else:
            kept.append(output)
    return kept


def smaller_png(encoded: str) -> str:
    """Store a figure in 256 colours, which is plenty for a plot and much smaller."""
    opened = Image.open(io.BytesIO(base64.b64decode(encoded)))
    if opened.mode == "P":  # it has a palette already, as the pictures of `viz` do
        return encoded
    picture = opened.convert("RGBA")
    if picture.getchannel("A").getextrema() == (255, 255):
        # The default method favours common colours, and would repaint a lone marked point.
        picture = picture.convert("RGB").quantize(method=Image.Quantize.MAXCOVERAGE)
    file = io.BytesIO()
    picture.save(file, "png", optimize=True)
    return base64.b64encode(file.getvalue()).decode("ascii")


if __name__ == "__main__":
    main()
