"""The bindings step: builds tvm-ffi from the tree's own copy, with its own build backend."""

import json
import os
import re
import shutil
from pathlib import Path

import objects
import toolchain
import wheels
from step import SOURCE, WORK, Settings, main, report, rewrite, run


def build_bindings(settings: Settings) -> None:
    report("phase", name="bindings")
    toolchain.activate(settings)
    os.environ[objects.ALLOCATOR] = json.dumps(settings["allocator"])
    wheel = settings["wheel"]
    os.environ["SETUPTOOLS_SCM_PRETEND_VERSION"] = wheel["version"].partition("+")[0]
    rewrite((SOURCE / settings["folder"]).rglob("*.pxi"), settings["rewrite"])
    built = WORK / "bindings"
    shutil.rmtree(built, ignore_errors=True)
    run(
        "python",
        "-m",
        "build",
        "--wheel",
        "--no-isolation",
        "--skip-dependency-check",
        "-Cbuild.verbose=false",
        *(f"-Ccmake.define.{name}={value}" for name, value in settings["cmake"].items()),
        "--outdir",
        built,
        SOURCE / settings["folder"],
    )
    (plain,) = built.glob("*.whl")
    folder = wheels.unpack(plain)
    _relabel(folder, wheel)
    wheels.finish(
        folder, wheel, "-".join(plain.stem.split("-")[-3:-1]), [toolchain.static_libstdcxx()]
    )


def _relabel(folder: Path, wheel: Settings) -> None:
    """Give the wheel the version that names this exact code."""
    (info,) = folder.glob("*.dist-info")
    info = info.rename(folder / f"{wheel['file_name']}-{wheel['version']}.dist-info")
    metadata = (info / "METADATA").read_text(encoding="utf-8")
    metadata = re.sub(r"(?m)^Version: .*", f"Version: {wheel['version']}", metadata, count=1)
    (info / "METADATA").write_text(metadata, encoding="utf-8")


if __name__ == "__main__":
    main("bindings", build_bindings)
