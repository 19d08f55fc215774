"""What `promote` says of a release: in its output, on the page and in the feed."""

import html
import json
import re
from xml.etree import ElementTree

import pytest
from support import entries
from support.matching import Shop, release
from support.nightlies import night

from orchestrator.base.errors import InputError
from orchestrator.base.progress import Progress
from orchestrator.site import derived, feed, front
from orchestrator.store import channels
from orchestrator.store.store import open_store
from orchestrator.tasks import promote as task
from orchestrator.tasks.check.survey import problems, survey
from orchestrator.tasks.prune.store import prune

ATOM = {"": "http://www.w3.org/2005/Atom"}
UPSTREAM = "https://github.com/apache/tvm at v0.25.0"


@pytest.fixture
def store(project):
    return open_store(str(project.store))


def build(store, version="0.25.0", requires=("numpy",), backend="llvm", **options):
    """A build whose wheel requires these, and a wheel that was built with it."""
    options = {"version": version, "backend": backend, "origin": UPSTREAM, **options}
    whole = entries.add_build(store, **options).info.version
    wheels = [
        entries.add_wheel(store, whole, requires=(*requires, f"apache-tvm-ffi=={whole}")),
        entries.add_wheel(store, whole, project="apache-tvm-ffi", module="tvm_ffi"),
    ]
    return entries.publish(store, wheels=wheels, **options)


def promote(store, note="", source="stable"):
    return task.promote(store, [source], None, Progress(), note)


def withdraw(store, note="", globs=()):
    return task.put_back(store, globs, Progress(), note)


def lines_of(markup):
    text = re.sub(r"<[^>]+>", "", markup.replace("<br>", "\n"))
    return html.unescape(text).strip().splitlines()


def atom(store):
    return ElementTree.fromstring(store.storage.read(feed.KEY).content)


def news(store):
    """Each entry's title, and then its lines but for the last, which names the wheels."""
    found = []
    for entry in atom(store).findall("entry", ATOM):
        lines = list(filter(None, lines_of(entry.findtext("content", None, ATOM))))
        found.append([entry.findtext("title", None, ATOM), *lines[:-1]])
    return found


def page(store):
    return store.storage.read(front.PAGE).content.decode()


def files(project):
    return {path: path.read_bytes() for path in project.store.rglob("*") if path.is_file()}


def test_a_release_says_what_it_changed_and_a_withdrawal_why(project, store):
    build(store, options=("USE_RPC=ON",))
    promote(store)
    fix = {"patches": ("fix.patch@12ab",), "options": ("USE_RPC=OFF",), "commit": "89abcde"}
    fixed = build(store, "0.25.0.post1", ("numpy<2", "psutil"), **fix)
    said = project.run("promote", "stable", "--note", "Mends conv2d.\nNeeds numpy 1.")
    assert not said.err
    withdraw(store, "It crashes on AVX-512.")

    withdrawn, released, first = news(store)
    assert released == [
        "Released stable 0.25.0.post1 for llvm",
        "Mends conv2d.",
        "Needs numpy 1.",
        f"It replaces stable 0.25.0, and is built from {UPSTREAM} (upstream, patched).",
        "Commit: from 1234567 to 89abcde",
        "Patches: added fix.patch@12ab",
        "Options: added USE_RPC=OFF; removed USE_RPC=ON",
        "Requirements: added numpy<2, psutil; removed numpy",
    ]
    assert withdrawn[:3] == [
        "Withdrawn stable 0.25.0.post1 for llvm",
        "It crashes on AVX-512.",
        f"The release is stable 0.25.0 again, built from {UPSTREAM} (upstream).",
    ]
    assert "Patches: removed fix.patch@12ab" in withdrawn
    assert first[1:] == [
        f"This first release is built from {UPSTREAM} (upstream).",
        "Options: added USE_RPC=ON",
    ]
    assert all(line in said.out for line in released)
    assert {*released[1:], *withdrawn[1:]} <= {*lines_of(page(store))}
    assert page(store).count("later withdrawn") == 1
    assert re.search(r"0.25.0.post1, was withdrawn on [\d-]+\. It crashes", page(store))
    assert fixed.wheels[0].sha256 not in page(store)
    for link in atom(store).findall("entry/link", ATOM):
        name, _, anchor = link.get("href").partition("#")
        assert name == front.PAGE and f'id="{anchor}"' in page(store)

    (again,) = promote(store)
    assert again.warnings[0].startswith(f"{fixed.info.version} was withdrawn on")
    assert "was withdrawn" not in page(store)


def test_match_names_the_origin_and_warns_of_a_withdrawn_build(tmp_path, monkeypatch, capsys):
    shop = Shop(tmp_path, monkeypatch, capsys)
    for version in "0.25.0", "0.25.0.post1":
        build(shop.store, version)
        promote(shop.store)
    withdraw(shop.store, "It crashes.")
    shop.add("fork", origin="https://github.com/someone/tvm at v0.25.0")
    offer = shop.run("match")
    assert "TVM 0.25.0, commit 1234567\n" in offer.out and not offer.err
    assert f"# Origin: {UPSTREAM} (upstream)" in offer.out
    assert "someone/tvm at v0.25.0 (not from upstream)" in shop.run("match", "--tvm", "fork").out
    assert shop.match("--tvm", "fork")["upstream"] is False
    assert shop.match("--tvm", "0.25.0.post1")["warnings"][0].endswith(": It crashes.")


def test_a_dry_run_says_the_same_and_writes_nothing(project, store):
    build(store)
    promote(store)
    build(store, patches=("fix.patch@12ab",))
    for command in ["promote", "stable"], ["promote", "--back"]:
        before = files(project)
        dry = project.run(*command, "--note", "Why.", "--dry-run", "--json").json
        assert files(project) == before
        assert project.run(*command, "--note", "Why.", "--json").json == dry | {"dry_run": False}
        assert dry["dry_run"] and dry["releases"][0]["changes"][0]["what"] == "patches"
    with pytest.raises(InputError, match="no earlier release"):
        task.put_back(store, [], Progress(), dry_run=True)


def test_a_release_that_pip_would_not_upgrade_to_is_warned_of(store):
    build(store)
    promote(store)
    build(store, patches=("fix.patch@12ab",))
    assert "a higher `post` number" in promote(store)[0].warnings[0]
    build(store, "0.25.0.post1", patches=("fix.patch@12ab",))
    assert promote(store)[0].warnings == []
    assert news(store)[0][-1] == "The commit, patches, options and requirements are the same."


def test_one_command_is_one_entry_and_says_where_backends_and_cells_differ(store):
    for backend in "llvm", "cuda":
        build(store, backend=backend)
    promote(store)
    build(store, "0.25.1")
    build(store, "0.25.1", backend="cuda")
    build(store, "0.25.1", backend="cuda", python="3.13", target="colab", patches=("a.patch@1",))
    promote(store)
    second, first = news(store)
    assert (first[0], len(first)) == ("Released stable 0.25.0 for cuda, llvm", 2)
    assert [line.partition(":")[0] for line in second[1:5]] == ["cuda", "Patches", "Python", "llvm"]
    assert second[2] == "Patches: added a.patch@1 (for colab)"


def test_a_second_note_mends_the_first_and_announces_nothing_new(store):
    build(store)
    promote(store, "Teh first.")
    ids = [each.text for each in atom(store).findall(".//id", ATOM)]
    assert promote(store)[0].announcement is None
    promote(store, "The first.")
    assert [each[1] for each in news(store)] == ["The first."]
    assert [each.text for each in atom(store).findall(".//id", ATOM)] == ids
    assert channels.read(store).announcements[0].edited


def test_a_note_stays_text(store):
    build(store, options=("A=\x07</content>",))
    note = "<script>alert(1)</script> & ]]> {{ 1 }} é 🎉"
    promote(store, note)
    assert news(store)[0][1] == note
    assert note in lines_of(page(store)) and "<script>alert" not in page(store)
    for bad in "\x1b[2J", "\udcff", "\uffff", "x" * 4001:
        with pytest.raises(InputError, match="not text"):
            promote(store, bad)


def test_the_feed_outlives_pruned_builds_and_keeps_its_identity(store, monkeypatch):
    monkeypatch.setattr(channels, "MOST_ANNOUNCEMENTS", 6)
    ids = set()
    for day in range(1, 9):
        night(store, day)
        promote(store, f"Day {day}.", "nightly")
        ids.add(atom(store).findtext("id", None, ATOM))
    before = news(store)
    assert len(prune(store, keep=1).entries) == 8 - channels.REMEMBERED
    assert news(store) == before
    assert (len(before), len(ids)) == (6, 1)
    assert problems(store, survey(store)) == []


def test_a_repair_writes_the_feed_again(project, store):
    build(store)
    promote(store, "The first.")
    path = project.store / feed.KEY
    whole = path.read_bytes()
    path.write_bytes(whole[:100])
    assert [(p.key, p.kind) for p in problems(store, survey(store))] == [(feed.KEY, "stale")]
    path.unlink()
    assert feed.KEY in project.run("check", "--repair").out
    assert path.read_bytes() == whole


def test_lost_metadata_holds_up_no_withdrawal(store):
    build(store)
    promote(store)
    bad = build(store, "0.25.1")
    promote(store)
    store.storage.delete(bad.wheels[0].metadata_key)
    withdraw(store)
    assert news(store)[0][-1].startswith("What differs is not known")


def test_a_channel_from_before_notes_is_whole_and_can_be_given_one(project, store):
    release(store, build(store))
    path = project.store / channels.KEY
    path.write_text(json.dumps({"format": 1, "releases": json.loads(path.read_text())["releases"]}))
    derived.refresh(store, [(channels.RELEASED, "llvm")])
    before = files(project)
    promote(store)
    assert problems(store, survey(store)) == []
    assert files(project) == before and not (project.store / feed.KEY).exists()
    promote(store, "Late news.")
    assert news(store)[0][1] == "Late news."


def test_a_store_with_an_address_gives_the_feed_whole_links(project):
    store = open_store(str(project.store), "https://example.org/tvm")
    build(store)
    promote(store)
    links = [link.get("href").partition("#")[0] for link in atom(store).findall(".//link", ATOM)]
    assert links == [f"https://example.org/tvm/{key}" for key in (feed.KEY, *[front.PAGE] * 2)]
