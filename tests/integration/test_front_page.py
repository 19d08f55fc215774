"""The store's front page, in Chromium."""

import shlex
from datetime import timedelta
from urllib.parse import unquote

import pytest
import requests
from support import entries
from support.browser import chromium
from support.matching import IMAGE, release
from support.servers import serving

from orchestrator.base.model import digest
from orchestrator.site import derived, front
from orchestrator.smoke.model import Check, Gap
from orchestrator.store.model import Catalogue, now
from orchestrator.store.store import open_store

NASTY = "</pre></script><img src=x onerror=\"document.title='owned'\">'; $(id)"
REQUIREMENT = "x" + NASTY.replace("/", "")  # as hostile as a store's model lets one be


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("the störe")
    store = open_store(str(folder))

    def add(*arguments, **options):
        store.list_entry(entries.add_build(store, *arguments, **{"image": IMAGE, **options}))

    for backend in ("llvm", "opencl", "vulkan"):
        add("stable", backend, "3.9")
        add("stable", backend, "3.12")
    add("stable", "llvm", "3.13", target="colab")
    unrun = [Check(name="kernel-cuda", result="not-run", detail="the engine has no GPU")]
    ran = [Check(name="kernel-cuda", result="passed", detail="equals numpy on Tesla T4")]
    add("stable", "cuda", "3.9", smoke=unrun)
    add("stable", "cuda", "3.12", smoke=unrun, also_install=("nvidia-cuda-nvrtc==13.*",))
    add(
        "stable", "cuda", "3.12", smoke=ran, also_install=("nvidia-cuda-nvrtc==13.*",), device="gpu"
    )
    add("stable", optimize="quick", version="0.26.0")
    add("stable", "vulkan", "3.9", optimize="debug", error="it crashed")
    gaps = [Check(name="modules", result="passed", gaps=[Gap(name="tvm.tune", why=NASTY)])]
    add("stable", "opencl", "3.12", smoke=gaps, options=(f"NOTE={NASTY}",), patches=("a.patch@12",))
    add("book", python="3.7", version="0.7.0")
    for day, error in enumerate([None, None, "Smoke tests failed"], 1):
        night = {"version": f"0.28.dev{day}", "commit": f"abcdef{day}", "error": error}
        add("nightly", **night, time=now() + timedelta(days=day - 4))
    nasty = {"origin": NASTY, "version": "0.1.0", "smoke": [Check(name=NASTY, result="failed")]}
    add("nasty", **nasty, error=NASTY)
    add("nasty", python="3.9", version="0.1.0", origin=NASTY, also_install=(REQUIREMENT,))
    release(store, min(store.catalogue().entries.values(), key=lambda entry: entry.listed))
    for key, text in front.pages(store, store.catalogue()).items():
        store.storage.write(key, text.encode())
    with serving(folder) as url:
        yield open_store(url)


@pytest.fixture(scope="module")
def browser():
    with chromium() as page:
        yield page


@pytest.fixture
def page(browser, site):
    browser.open(site.address("index.html"))
    yield browser
    assert browser.seen("Runtime.exceptionThrown") == []


def current(site, id_):
    return site.catalogue().current()[id_, "linux-64", "release"]


def test_the_picker_gives_the_lines_of_the_chosen_build(page, site):
    assert page.texts("article h2") == ["stable-llvm-py3.12"]
    page.choose(backend="cuda")
    install, pull, run = page.texts("article pre")
    assert install == site.install_line(current(site, "stable-cuda-py3.12"))
    assert pull == f"docker pull {IMAGE.pinned}"
    assert "--gpus all" in run
    assert page.texts("pre.match") == [f"tvm-matrix match --store {site.address('')[:-1]}"]

    page.call("Emulation.setFocusEmulationEnabled", enabled=True)
    page.call(
        "Browser.grantPermissions", permissions=["clipboardReadWrite", "clipboardSanitizedWrite"]
    )
    page.click(".chosen .install + button")
    assert page.value("navigator.clipboard.readText()") == install

    page.choose(tvm="book")
    assert page.texts("article h2") == []
    assert page.texts("#none a")[0] == "stable-cuda-py3.12"


def test_colab_gets_a_notebook_and_no_image(page):
    page.choose(python="colab")
    assert page.texts("article h2, article h3") == [
        "stable-llvm-colab",
        "Install",
        "Notebook",
        "Tested",
    ]
    page.choose(tvm="book")
    page.open(page.value("location.href"))  # as from a bookmark
    assert page.texts("article h2, article h3") == ["book-llvm-py3.7", "Notebook", "Tested"]
    assert "Python 3.7" in requests.get(
        page.value("document.querySelector('.chosen .button').href")
    ).text.replace("`", "")


def test_the_grid_shows_what_ran_where_and_what_broke(page, site):
    assert page.texts("a[href='#stable-cuda-py3.9']") == ["passed\non CPU, 1\xa0not\xa0run"]
    assert page.texts("a[href='#stable-cuda-py3.12']") == ["passed\non CPU, GPU"]
    page.click("a[href='#stable-cuda-py3.12']")
    page.click(".chosen details:last-of-type summary")
    assert page.texts(".checks li") == ["kernel-cuda equals numpy on Tesla T4"]

    assert page.texts("a[href='#nightly-llvm-py3.12']") == ["failed\nolder one works"]
    page.click("a[href='#nightly-llvm-py3.12']")
    assert page.value("document.querySelector('[name=tvm]').value") == "nightly"
    last_good, released = page.texts(".install")
    assert "0.28.dev2" in last_good and "0.28.dev1" in released
    assert "0.28.dev3, failed" in page.texts(".alert")[0]
    nights = [row.split()[1::2] for row in page.texts(".history tbody tr")]
    assert [night[0] for night in nights] == ["abcdef3", "abcdef2", "abcdef1"]


def test_trials_stand_beside_the_releases(page, site):
    assert page.texts(".install") == [site.install_line(current(site, "stable-llvm-py3.12"))]
    assert page.texts("a[href='#stable-vulkan-py3.9']") == ["passed\non CPU"]
    assert page.texts("a[href='#stable-vulkan-py3.9.debug']") == ["failed\nsee why"]
    assert page.texts("#results h3")[-2:] == ["stable (quick) 0.26.0", "stable (debug) 0.25.0"]
    page.choose(tvm="stable (quick)")
    assert page.texts("article h2") == ["stable-llvm-py3.12 (quick)"]
    assert "This is a quick build" in page.texts(".alert")[0]


def test_a_build_that_is_not_from_upstream_says_so_where_it_is_chosen(page):
    assert page.texts(".origin") == ["not from upstream https://example.org/tvm"]
    chosen = page.value("document.querySelector('[name=tvm]').selectedOptions[0].text")
    assert chosen == "stable · 0.25.0 · not from upstream"


def test_a_builds_options_and_known_gaps_are_shown_as_text(page):
    assert page.texts("a[href='#stable-opencl-py3.12']") == ["passed\non CPU, 1\xa0gap"]
    page.choose(backend="opencl")
    assert page.texts(".gaps li") == [f"tvm.tune {NASTY}"]
    assert page.texts(".additions code") == [f"NOTE={NASTY}", "patch a.patch@12"]


def test_it_loads_nothing_else_and_every_link_leads_somewhere(page, site):
    asked = {event["request"]["url"] for event in page.seen("Network.requestWillBeSent")}
    assert asked - {"data:,"} == {site.address("index.html")}
    assert page.seen("Log.entryAdded") == []
    ids = page.value("[...document.querySelectorAll('[id]')].map(e => e.id)")
    links = set(page.value("[...document.links].map(a => a.href)"))
    assert len(links) > 20
    for address, _, anchor in (link.partition("#") for link in links):
        assert unquote(anchor) in ids if anchor else requests.head(address).ok, address


def test_a_stores_text_stays_text(page):
    page.choose(tvm="nasty")
    assert NASTY in page.texts(".checks li")[0]
    page.choose(python="3.9")
    assert shlex.split(page.texts(".install")[0])[3:] == [REQUIREMENT]
    assert page.value("[document.images.length, document.title]") == [0, "Apache TVM builds"]


def test_it_fits_a_phone(page, site):
    page.open(site.address("index.html"), width=360)
    for choice in ({"backend": "cuda"}, {"tvm": "nightly", "backend": "llvm"}, {"tvm": "nasty"}):
        page.choose(**choice)
        assert page.value("document.documentElement.scrollWidth") == 360
    boxes = "[...document.querySelectorAll('.scroll')]"
    assert page.value(f"{boxes}.filter(e => e.scrollWidth > e.clientWidth).length") == 0


def test_it_works_without_scripts(page, site):
    page.call("Emulation.setScriptExecutionDisabled", value=True)
    try:
        page.open(f"{site.address('index.html')}#book-llvm-py3.7")
        assert page.texts("select, button") == []
        assert current(site, "book-llvm-py3.7").wheels[0].name in page.texts(".install")[0]
    finally:
        page.call("Emulation.setScriptExecutionDisabled", value=False)


def test_a_boards_wheel_comes_with_the_desktops(tmp_path, browser):
    store = open_store(str(tmp_path), "https://example.org/tvm")
    full = entries.add_build(store)
    options = {"platform": "linux-aarch64", "llvm": "none", "device": "emulated"}
    board = entries.add_build(store, desktop=full.info, **options)
    derived.publish(store, board.model_copy(update={"desktop_wheels": full.wheels}))
    browser.open((tmp_path / front.PAGE).as_uri())
    assert browser.texts(".install") == [store.install_line(board), store.install_line(full)]
    (text,) = browser.texts("article")
    assert "runtime only" in text and "On an emulator" in text and "LLVM" not in text


@pytest.mark.parametrize("sources", [10, 10_000])
def test_a_large_catalogue_gives_a_small_page(tmp_path, sources):
    store = open_store(str(tmp_path))
    assert "Nothing has been built" in front.pages(store, Catalogue())[front.PAGE]
    model = entries.add_build(store, image=IMAGE)
    made = {}
    for number in range(10_000):
        source, python = f"s{number % sources}", f"3.{number // sources % 40}"
        info = model.info.model_copy(update={"python": python, "commit": f"{number:07}"})
        fields = {"id": f"{source}-llvm-py{python}", "source": source, "build": digest(number)}
        listed = model.listed + timedelta(minutes=number)
        entry = model.model_copy(update={**fields, "info": info, "listed": listed})
        made[entry.key] = entry
    pages = front.pages(store, Catalogue(entries=made))
    assert sum(map(len, pages.values())) < 1_000_000
    shown, cells = pages[front.PAGE].count("<article"), min(10_000, sources * 40)
    assert shown == cells or f"{cells - shown} older cells" in pages[front.PAGE]
    assert pages == front.pages(store, Catalogue(entries=dict(reversed(made.items()))))
