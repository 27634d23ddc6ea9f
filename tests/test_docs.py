"""The manual's Python runs, and its links lead somewhere."""

from pathlib import Path

import pytest
from markdown_it import MarkdownIt

ROOT = Path(__file__).parent.parent
PAGES = {
    page: MarkdownIt("commonmark").enable("table").parse(page.read_text(encoding="utf-8"))
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
}
CODE = {
    page: blocks
    for page, tokens in PAGES.items()
    if (blocks := [token.content for token in tokens if token.info == "python"])
}


@pytest.mark.parametrize("page", CODE, ids=lambda page: page.name)
def test_the_code_runs(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("gbt_teach.exercises.catalogue._declared", {})  # a page declares one
    names = {"__name__": "manual"}
    for block in CODE[page]:
        exec(compile(block, page.name, "exec"), names)


def test_links_lead_to_files():
    links = [
        page.parent / target.split("#")[0]
        for page, tokens in PAGES.items()
        for token in tokens
        for child in token.children or []
        if (target := child.attrs.get("href") or child.attrs.get("src")) and "://" not in target
    ]
    assert len(links) > 20
    assert [link for link in links if not link.exists()] == []
