"""The checks that need no real TVM to show how they judge, run on small packages."""

import json
import subprocess
import sys

import pytest

from orchestrator.base.files import RECIPES
from orchestrator.knowledge.backends import backends
from orchestrator.knowledge.checks import optional_checks, untried_checks, worker_packages
from orchestrator.knowledge.eras import named
from orchestrator.smoke.model import Gap


def run(folder, script, files, *arguments):
    """Returns the status, the last line and the gaps."""
    for name, text in {"site/tvm/__init__.py": "", **files}.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
        (folder / name).chmod(0o755)
    gaps = folder / "gaps"
    gaps.touch()
    done = subprocess.run(
        [sys.executable, "-B", RECIPES / "scripts/smoke" / script, *arguments],
        env={"PYTHONPATH": str(folder / "site"), "PYTHONUNBUFFERED": "1", "SMOKE_GAPS": str(gaps)},
        cwd=folder,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
    found = [Gap(**json.loads(line)) for line in gaps.read_text().splitlines()]
    return done.returncode, done.stdout.splitlines()[-1], {gap.name: gap.why for gap in found}


def test_a_broken_module_is_a_gap_and_an_absent_package_is_none(tmp_path):
    modules = {
        "a_twice.py": "import tvm\ntvm.registered = True",
        "b_twice/__init__.py": "import tvm\nassert not hasattr(tvm, 'registered')",
        "b_twice/member.py": "",
        "broken/__init__.py": "raise ValueError('two\\nlines\\x1b[2J')",
        "broken/member.py": "",
        "frontend.py": "try:\n import no_torch\nexcept ImportError:\n raise OSError from None",
        "msc.py": "raise RuntimeError('Cannot find type msc.core.MSCTensor')",
        "program.py": "import sys\nsys.exit('give me arguments')",
        "stale.py": "import tvm.removed",
        "__main__.py": "import os\nos.abort()",
    }
    files = {f"site/tvm/{name}": text for name, text in modules.items()}
    assert run(tmp_path, "imports.py", files) == (
        0,
        "5 modules import; 2 broken in the tree; 1 need a part that was not built; "
        "1 need optional packages (no_torch)",
        {
            "tvm.broken": "ValueError: two lines [2J",
            "tvm.stale": "ModuleNotFoundError: No module named 'tvm.removed'",
        },
    )


def test_a_gap_in_tvmscript_is_told_by_its_diagnostic(tmp_path):
    text = r"""
import os
class DiagnosticError(Exception): pass
os.write(2, b"error: No such slice.\n --> /site/tvm/rocm.py:339:17\n")
raise DiagnosticError("see above")
"""
    gaps = run(tmp_path, "imports.py", {"site/tvm/rocm.py": text})[2]
    assert gaps == {"tvm.rocm": "rocm.py:339:17: No such slice."}


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("import ctypes\nctypes.CDLL('libtvm_absent.so')", "cannot open shared object"),
        ("open(__file__ + '.json')", "FileNotFoundError"),
        ("import subprocess\nsubprocess.run(['no-tar'])", "no-tar"),
        ("import winreg", "winreg"),
        ("import os\nos.abort()", "crashed with SIGABRT"),
    ],
)
def test_a_module_that_the_wheel_or_its_image_breaks_fails(tmp_path, text, words):
    status, last, gaps = run(tmp_path, "imports.py", {"site/tvm/a.py": text, "site/tvm/b.py": ""})
    assert (status, gaps) == (1, {})
    assert "tvm.a (" in last and words in last


def test_a_broken_module_that_another_imports_first_is_run_only_twice(tmp_path):
    slow = f"open({str(tmp_path / 'runs')!r}, 'a').write('.')\nraise ValueError('broken')"
    files = {"a.py": "", "b.py": "import tvm.c", "c/__init__.py": slow, "c/d.py": "", "e.py": ""}
    files = {f"site/tvm/{name}": text for name, text in files.items()}
    assert run(tmp_path, "imports.py", files) == (
        0,
        "3 modules import; 2 broken in the tree",
        dict.fromkeys(["tvm.b", "tvm.c"], "ValueError: broken"),
    )
    assert (tmp_path / "runs").read_text() == ".."


def test_a_module_that_fails_only_after_another_is_not_blamed(tmp_path):
    clashes = "import sys\nassert 'tvm.a' not in sys.modules, 'registered twice'"
    files = {"a.py": "", "b.py": "import tvm.a, tvm.c", "c.py": clashes}
    files = {f"site/tvm/{name}": text for name, text in files.items()}
    gaps = run(tmp_path, "imports.py", files)[2]
    assert gaps == {"tvm.b": "AssertionError: registered twice"}


def with_command(code):
    return {
        "site/tvm-1.dist-info/entry_points.txt": "[console_scripts]\ntvmc = tvm.driver:main",
        "site/tvm-1.dist-info/RECORD": "tvm/__init__.py,,\n../bin/tvmc,,",
        "site/tvm/driver.py": code,
        "bin/tvmc": f"#!{sys.executable}\nfrom tvm.driver import main\nmain()",
    }


@pytest.mark.parametrize(
    ("code", "status", "words", "gaps"),
    [
        ("def main(): print('usage')", 0, "--help works for tvmc", []),
        ("def main(): open('configs')", 1, "tvmc --help ended with status 1: FileNotFound", []),
        ("def main(): pass", 1, "tvmc --help ended with status 0", []),
        ("def other(): pass", 1, "cannot import name 'main'", []),
        ("import no_pillow", 77, "tvmc needs the optional no_pillow", []),
        ("undefined", 77, "tvmc is broken in the tree", ["tvmc"]),
    ],
)
def test_each_command_is_asked_for_its_help(tmp_path, code, status, words, gaps):
    found = run(tmp_path, "commands.py", with_command(code))
    assert (found[0], list(found[2])) == (status, gaps)
    assert words in found[1]


def test_without_a_command_there_is_nothing_to_run(tmp_path):
    assert run(tmp_path, "commands.py", {}) == (77, "the wheels install no command", {})


@pytest.mark.parametrize(
    ("candidate", "status", "gaps"),
    [("/checkout/include", 77, ["extension"]), ("{tvm.__path__[0]}/include", 1, [])],
)
def test_absent_headers_are_a_gap_only_if_the_tree_never_looks_in_the_wheel(
    tmp_path, candidate, status, gaps
):
    finder = "import tvm\ndef find_include_path():\n"
    finder += f"  raise RuntimeError(f'List of candidates:\\n{candidate}')"
    found = run(tmp_path, "headers.py", {"site/tvm/libinfo.py": finder}, "extension")
    assert (found[0], list(found[2])) == (status, gaps)


def test_the_untried_checks_are_checks():
    assert untried_checks() < set(optional_checks())


def test_only_the_eras_that_do_not_require_the_workers_packages_get_them():
    assert worker_packages(named("0.24")) == []
    assert worker_packages(named("0.25")) == worker_packages(named("main")) != []


def test_the_checks_know_every_backend(tmp_path):
    code = "from api import FUNCTIONS; print(*FUNCTIONS)"
    path = f"{RECIPES / 'scripts/smoke'}:{tmp_path}"
    (tmp_path / "tvm").mkdir()
    (tmp_path / "tvm/__init__.py").touch()
    known = subprocess.check_output([sys.executable, "-Bc", code], env={"PYTHONPATH": path})
    assert set(known.decode().split()) == set(backends())


def test_the_longest_check_runs_beside_those_before_it_and_not_beside_later_ones(tmp_path):
    def meets(own, other):
        return f"touch({own!r})\nwhile not (HERE / {other!r}).exists(): pass\n"

    start = f"from pathlib import Path\nHERE = Path({str(tmp_path)!r})\n"
    start += "def touch(name): (HERE / name).touch()\n"
    scripts = {
        "first.py": meets("first", "longest"),
        "smoke/imports.py": meets("longest", "first") + "import time; time.sleep(1); touch('end')",
        "own.py": "assert (HERE / 'end').exists()",
    }
    files = {f"inputs/{name}": start + text for name, text in scripts.items()}
    files["inputs/smoke/runner.py"] = (RECIPES / "scripts/smoke/runner.py").read_text()
    files["inputs/smoke/main.py"] = (
        f"import runner\nresults = runner.run_all({[[name, name] for name in scripts]}, {{}}, 30)\n"
        "print(*(each['name'] + ' ' + each['result'] for each in results))"
    )
    status, said, _ = run(tmp_path, tmp_path / "inputs/smoke/main.py", files)
    assert (status, said) == (0, "first.py passed smoke/imports.py passed own.py passed")
