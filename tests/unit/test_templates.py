"""Compiled templates are kept in the cache folder, which must never change what they render."""

import jinja2
import pytest

from orchestrator.base import templates


@pytest.fixture
def render(tmp_path, monkeypatch):
    """Renders a template as a new process would."""
    monkeypatch.setenv("TVM_MATRIX_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(templates, "TEMPLATES", tmp_path)

    def anew(text):
        (tmp_path / "page.html.j2").write_text(text)
        templates._environment.cache_clear()
        return templates.render("page.html.j2", name="<")

    yield anew
    templates._environment.cache_clear()


def test_a_template_is_compiled_once_until_it_changes(render, monkeypatch):
    assert render("a {{ name }}") == "a &lt;"
    assert render("b {{ name }}") == "b &lt;"
    monkeypatch.delattr(jinja2.Environment, "compile")
    assert render("b {{ name }}") == "b &lt;"


def test_a_damaged_cache_or_one_that_cannot_be_written_changes_nothing(render, tmp_path):
    render("a {{ name }}")
    (path,) = tmp_path.glob("cache/templates/*")
    whole = path.read_bytes()
    for at in range(0, len(whole), len(whole) // 10):
        path.write_bytes(whole[:at] + bytes([whole[at] ^ 0xFF]) + whole[at + 1 :])
        assert render("a {{ name }}") == "a &lt;"
    path.unlink()
    path.parent.rmdir()
    path.parent.touch()
    assert render("a {{ name }}") == "a &lt;"
