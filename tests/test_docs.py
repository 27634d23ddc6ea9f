"""The manual's Python runs, its links lead somewhere, and its reference leaves nothing out."""

import inspect
import re
from pathlib import Path

import pytest
from markdown_it import MarkdownIt
from sklearn.base import BaseEstimator

import gbt_teach
from gbt_teach import datasets, exercises, viz

ROOT = Path(__file__).parent.parent
API = sorted(ROOT.glob("docs/api/*.md"))
PAGES = {
    page: MarkdownIt("commonmark").enable("table").parse(page.read_text(encoding="utf-8"))
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")), *API]
}
CODE = {
    page: blocks
    for page, tokens in PAGES.items()
    if (blocks := [token.content for token in tokens if token.info == "python"])
}
PUBLIC = {
    name: getattr(module, name)
    for module in (gbt_teach, exercises, viz)
    for name in module.__all__
    if callable(getattr(module, name))
}
MODELS = [
    each for each in PUBLIC.values() if isinstance(each, type) and issubclass(each, BaseEstimator)
]


def code_words(text):
    return set(re.findall(r"`+\**(\w+)[^`]*`+", text))


@pytest.mark.parametrize("page", CODE, ids=lambda page: page.name)
def test_the_code_runs(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("gbt_teach.exercises.catalogue._own", {})  # a page declares one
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


@pytest.mark.parametrize("model", MODELS, ids=lambda model: model.__name__)
def test_the_manual_gives_each_parameter_and_fitted_attribute(model):
    X, y = datasets.load_box_office()
    fitted = model().fit(X, (y > 60).astype(int))
    attributes = {name for name in dir(fitted) if re.fullmatch(r"[a-z]\w*_", name)}
    manual = code_words((ROOT / "docs/models.md").read_text(encoding="utf-8"))
    assert {*fitted.get_params(), *attributes} - manual == set()


@pytest.mark.parametrize("name", [name for name in PUBLIC if PUBLIC[name] not in MODELS])
def test_the_reference_gives_each_function_and_parameter(name):
    entry = rf":: gbt_teach[\w.]*\.{name}\n"
    if name in exercises.__all__:
        entry = r"automodule:: gbt_teach\.exercises\n"
    pages = [page.read_text(encoding="utf-8") for page in API]
    [page] = [re.sub(r"(?s)```.*?```", "", page) for page in pages if re.search(entry, page)]
    explained = code_words(page) | code_words(PUBLIC[name].__doc__) | {"X", "y"}
    assert set(inspect.signature(PUBLIC[name]).parameters) - explained == set()
