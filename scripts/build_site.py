"""Build the course as a static site: lessons, manual, API reference, source and downloads.

A broken link or docstring fails the build.
"""

import argparse
import logging
import re
import shutil
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import site_source
from refresh_lessons import ROOT
from site_lessons import lesson_for_the_site
from sphinx.application import Sphinx
from sphinx.util.docutils import docutils_namespace, patch_docutils

from gbt_teach.cli.course import fresh_copy

SKELETON = ROOT / "docs" / "site"
MANIFEST = ".built-files"
BAR_OUTSIDE_CODE = re.compile(r"(`+[^`]+`+)|\|")


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=ROOT / "site", help="(default: site/)")
    parser.add_argument(
        "--address",
        metavar="URL",
        default="",
        help="where the site will be served, so that its install lines can name the package there",
    )
    options = parser.parse_args(arguments)
    if options.address and not re.fullmatch(r"https?://[\w.:/~%@-]+", options.address):
        parser.error("--address must be a folder's web address, beginning with https:// or http://")
    logging.getLogger("traitlets").setLevel(logging.WARNING)  # the theme turns on chatter
    if not build(ROOT, options.out, options.address):
        sys.exit(f"The site is in {options.out}, but has the faults that are listed above.")
    print(f"Open {(options.out / 'index.html').resolve().as_uri()}")


def build(project: Path, out: Path, address: str = "") -> bool:
    """Write the site of the clone `project` into `out`, and say whether it has no faults."""
    with tempfile.TemporaryDirectory() as scratch, patch_docutils(SKELETON), docutils_namespace():
        html, doctrees = Path(scratch, "html"), Path(scratch, "doctrees")
        wheel = write_downloads(project, html / "downloads")
        reporting = {"status": None, "warning": sys.stderr, "warningiserror": True}
        sphinx = Sphinx(project, SKELETON, html, doctrees, "html", **reporting)
        sphinx.connect("source-read", partial(adapt_page, wheel=wheel, address=address))
        sphinx.connect("autodoc-process-docstring", keep_bars)
        sphinx.connect("autodoc-skip-member", skip_metadata_routing)
        site_source.connect(sphinx)
        sphinx.build()
        shutil.copyfile(html / "README.html", html / "index.html")
        publish(html, out)
    return sphinx.statuscode == 0


def write_downloads(project: Path, folder: Path) -> str:
    """Write the wheel and the unrun lessons, singly and zipped. Return the wheel's name."""
    hatchling = [sys.executable, "-m", "hatchling", "build", "--target=wheel"]
    subprocess.run([*hatchling, f"--directory={folder}"], cwd=ROOT, check=True)
    with zipfile.ZipFile(folder / "gbt-course.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        for lesson in sorted(project.glob("notebooks/*.ipynb")):
            (folder / lesson.name).write_bytes(fresh_copy(lesson))
            archive.write(folder / lesson.name, f"gbt-course/{lesson.name}")
    return next(folder.glob("*.whl")).name


def publish(built: Path, out: Path) -> None:
    """Copy the site to `out`, and delete there what an earlier build wrote and this one did not."""

    def files(folder: Path) -> set[str]:
        return {path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file()}

    manifest, written = out / MANIFEST, files(built)
    if manifest.exists():
        earlier = set(manifest.read_text(encoding="utf-8").splitlines())
        for name in (files(out) & earlier) - written:
            (out / name).unlink()
    shutil.copytree(built, out, dirs_exist_ok=True)
    manifest.write_text("\n".join(sorted(written)), encoding="utf-8")


def adapt_page(sphinx: Sphinx, name: str, text: list[str], wheel: str, address: str) -> None:
    """Change a page's text as Sphinx reads it. The file itself is left alone."""
    if name == "README":
        text[0] = front_page(text[0], sphinx.srcdir)
    elif name == "docs/running":
        package = f"{address.rstrip('/')}/downloads/{wheel}" if address else wheel
        # On the site, a list of downloads replaces the paragraph that says where to find them.
        title, _, rest = text[0].split("\n\n", 2)
        downloads = skeleton("downloads.md").format(wheel=wheel)
        text[0] = "\n\n".join([title, downloads, rest.replace("PACKAGE", package)])
    elif name == "docs/api/2-models":
        manual = (sphinx.srcdir / "docs/models.md").read_text(encoding="utf-8")
        tables = manual[manual.index("## Parameters") : manual.index("## Held-out scores")]
        tables = re.sub(r"\]\((?=[\w-]+\.md)", "](../", tables).replace("](#", "](../models.md#")
        text[0] = text[0].replace("## Classes", f"{tables}## Classes")
    elif name.startswith("notebooks/"):
        text[0] = lesson_for_the_site(Path(sphinx.env.doc2path(name)))


def front_page(readme: str, project: Path) -> str:
    """A welcome for readers, in place of the README's lines for those who have a clone."""
    _, heading, rest = readme.partition("\n## Lessons\n")
    manual = re.findall(
        r"(?m)^\| *\[.*?\]\((docs/[\w-]+)\.md\)", rest.partition("\n## Manual\n")[2]
    )
    if not manual:
        raise ValueError("The front page needs the README's Lessons, and its Manual after them.")
    manual += sorted({f"docs/{page.stem}" for page in project.glob("docs/*.md")} - set(manual))
    navigation = skeleton("navigation.md").format(manual="\n".join(manual))
    return "\n".join([skeleton("welcome.md"), heading, rest, navigation])


def skeleton(name: str) -> str:
    return (SKELETON / name).read_text(encoding="utf-8")


def skip_metadata_routing(_sphinx: Sphinx, _what: str, name: str, *_: Any) -> bool | None:
    """scikit-learn adds these methods to every model, with links that lead into its own manual."""
    return True if re.fullmatch(r"set_\w+_request|get_metadata_routing", name) else None


def keep_bars(*event: Any) -> None:
    """In a docstring, |r| is an absolute value and not a reStructuredText substitution."""
    lines = event[-1]
    lines[:] = [BAR_OUTSIDE_CODE.sub(lambda found: found[1] or r"\|", line) for line in lines]


if __name__ == "__main__":
    main()
