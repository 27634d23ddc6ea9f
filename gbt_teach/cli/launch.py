"""Start the programs that run the lessons: JupyterLab for a learner, and nbval for a test."""

import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

from gbt_teach.cli.warm_up import compiling_in_background


def open_jupyterlab(lesson: Path, extra_options: Sequence[str]) -> None:
    """Serve the lesson's folder and show the lesson in the browser, until Ctrl+C."""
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
    with compiling_in_background():
        # In this process, so that it is this environment's JupyterLab.
        from jupyterlab.labapp import main as jupyterlab

        jupyterlab(options)


def run_nbval(lessons: Sequence[Path], extra_options: Sequence[str]) -> int:
    """Rerun every cell, compare its output with the saved one, and return pytest's exit code."""
    strict = ["--nbval", "--nbval-current-env", "--nbval-cell-timeout=300"]
    # The installed folder may be read-only, and a lesson may write a file beside itself.
    with tempfile.TemporaryDirectory() as folder:
        for lesson in lessons:
            shutil.copyfile(lesson, Path(folder, lesson.name))
        command = [sys.executable, "-m", "pytest", *strict, *extra_options]
        return subprocess.run(command, cwd=folder).returncode
