"""Turns a folder of files into a manylinux wheel whose bytes depend on nothing but those files."""

import hashlib
import json
import os
import shutil
import sys
import tempfile
import zipfile
from collections.abc import Iterable, Sequence
from email.parser import BytesHeaderParser
from functools import cache
from pathlib import Path

from elftools.elf.elffile import ELFFile
from elftools.elf.sections import SymbolTableSection
from step import OUT, SCRIPTS, WORK, Settings, StepError, run, unzip
from wheel.wheelfile import WheelFile

FROM_PYPI = Path("/opt/pypi")
LIBSTDCXX_TEXTS = Path("/opt/compiler/share/licenses/libstdc++")


def finish(folder: Path, wheel: Settings, tag: str, static: Sequence[str] = ()) -> None:
    """Audit the unpacked wheel in `folder`, add the licences of what it carries, and write it.

    `tag` is the Python and ABI part of the wheel's tag; `static` lists the archives linked in.
    """
    stem = "-".join(filter(None, [wheel["file_name"], wheel["version"], wheel["build_tag"]]))
    info = f"{wheel['file_name']}-{wheel['version']}.dist-info"
    pure = not binaries(folder)
    platform = "any" if pure else wheel["platform"]
    lines = ["Wheel-Version: 1.0", "Generator: tvm-matrix", f"Root-Is-Purelib: {str(pure).lower()}"]
    lines += [f"Build: {wheel['build_tag']}"] if wheel["build_tag"] else []
    (folder / info / "WHEEL").write_text("\n".join([*lines, f"Tag: {tag}-{platform}", ""]))
    name = f"{stem}-{tag}-{platform}.whl"

    carried = {}
    if not pure:
        _name_modules_for(_machine_of(wheel), folder)
        _set_search_paths(folder, [])  # so that auditwheel takes none of them for a stranger
        folder = _audit(folder, name, wheel)
        carried = _add_licences(folder, info, static)
        _set_search_paths(folder, wheel["search"])
        _refuse_llvm_symbols(folder)
    (OUT / "wheels").mkdir(exist_ok=True)
    _write(folder, OUT / "wheels" / name, zipfile.ZIP_DEFLATED)
    (OUT / "wheels" / f"{name}.json").write_text(json.dumps(carried, sort_keys=True))


def unpack(wheel: Path) -> Path:
    folder = Path(tempfile.mkdtemp(dir=WORK))
    unzip(wheel, folder)
    return folder


def binaries(folder: Path) -> list[Path]:
    """Its shared libraries and programs."""
    found = []
    for path in sorted(folder.rglob("*")):
        if path.is_file():
            with path.open("rb") as file:
                if file.read(4) == b"\x7fELF" and any(ELFFile(file).iter_sections("SHT_DYNAMIC")):
                    found.append(path)
    return found


def _machine_of(wheel: Settings) -> str:
    return str(wheel["platform"].split("_", 3)[-1])


def _name_modules_for(machine: str, folder: Path) -> None:
    """A cross-compiled module is named, like its headers, by the builder's Python.

    The headers do for both CPUs, whose C types have the same sizes and byte order.
    """
    ours = f"-{os.uname().machine}-linux-gnu.so"
    for path in sorted(folder.rglob(f"*{ours}")):
        path.rename(path.with_name(path.name.replace(ours, f"-{machine}-linux-gnu.so")))


def _audit(folder: Path, name: str, wheel: Settings) -> Path:
    """auditwheel refuses symbols too new for the tag, and copies in the libraries it forbids."""
    scratch = Path(tempfile.mkdtemp(dir=WORK))
    _write(folder, scratch / name, zipfile.ZIP_STORED)
    excluded = [f"--exclude={pattern}" for pattern in wheel["external"]]
    run(
        "env",
        "LD_LIBRARY_PATH=/opt/sdk/lib:/opt/llvm/lib:/opt/compiler/lib",
        sys.executable,
        SCRIPTS / "audit.py",
        _machine_of(wheel),
        "repair",
        "--plat",
        wheel["platform"],
        "--only-plat",
        "--no-update-tags",
        "--zip-compression-level",
        "0",
        *excluded,
        "-w",
        scratch / "out",
        scratch / name,
    )
    (repaired,) = (scratch / "out").iterdir()
    return unpack(repaired)


def _set_search_paths(folder: Path, search: Sequence[str]) -> None:
    """Replace the builder's folders. A relative entry of `search` starts at site-packages."""
    libraries = binaries(folder)
    own = sorted({str(library.parent.relative_to(folder)) for library in libraries})
    for library in libraries:
        up = "/".join([".."] * (len(library.relative_to(folder).parts) - 1))
        paths = [path if path[0] == "/" else f"$ORIGIN/{up}/{path}" for path in [*own, *search]]
        # RPATH, unlike RUNPATH, lets a conda Python supply its own libstdc++.
        run("patchelf", "--force-rpath", "--set-rpath", ":".join(paths), library)


def _refuse_llvm_symbols(folder: Path) -> None:
    for library in binaries(folder):
        with library.open("rb") as file:
            tables = ELFFile(file).iter_sections("SHT_DYNSYM")
            names = [
                symbol.name
                for table in tables
                if isinstance(table, SymbolTableSection)
                for symbol in table.iter_symbols()
            ]
        if leaked := [name for name in names if "4llvm" in name or name.startswith("LLVM")]:
            raise StepError(
                f"{library.name} shares {len(leaked)} LLVM symbols, such as {leaked[0]}, and would "
                "crash beside another LLVM. Do not override USE_LLVM or the linker flags."
            )


@cache
def _owners() -> dict[str, tuple[Path, Settings]]:
    """Each library in the builder, with its prefix and its conda package."""
    owners = {}
    for path in sorted(Path("/opt").glob("*/conda-meta/*.json")):
        package, prefix = json.loads(path.read_text(encoding="utf-8")), path.parents[1]
        for name in package["files"]:
            # Some packages list links that lead nowhere.
            if (name.endswith(".a") or ".so" in name) and (prefix / name).is_file():
                owners[str(prefix / name)] = prefix, package
    return owners


def _grafted(folder: Path) -> Iterable[str]:
    """The originals of auditwheel's copies, which it names after their hashes."""
    for copy in sorted(folder.glob("*.libs/*")):
        stem, _, suffix = copy.name.partition(".")
        stem, _, digest = stem.rpartition("-")
        for original in map(Path, _owners()):
            if original.name == f"{stem}.{suffix}" and hashlib.sha256(
                original.read_bytes()
            ).hexdigest().startswith(digest):
                yield str(original)
                break


def _add_licences(folder: Path, info: str, static: Sequence[str]) -> Settings:
    carried = {}
    for linking, files in ("static", static), ("bundled", _grafted(folder)):
        for prefix, package in (_owners()[file] for file in files if file in _owners()):
            name = package["name"]
            # GCC's packages have no texts of their own, and install the shared one themselves.
            texts = LIBSTDCXX_TEXTS if "libstdcxx" in name else prefix / "share/licenses" / name
            if name not in carried and texts.is_dir():
                shutil.copytree(texts, folder / info / "licenses" / name, dirs_exist_ok=True)
            carried[name] = {
                "version": package["version"],
                "license": package.get("license", ""),
                "linking": linking,
            }
    for archive in map(Path, static):
        if archive.is_relative_to(FROM_PYPI):
            carried |= _add_licence_of_wheel(FROM_PYPI / archive.parts[3], folder / info)
    return carried


def _add_licence_of_wheel(package: Path, info: Path) -> Settings:
    (its_info,) = FROM_PYPI.glob(f"{package.name}-*.dist-info")
    metadata = BytesHeaderParser().parsebytes((its_info / "METADATA").read_bytes())
    for texts in its_info / "licenses", package / "licenses":
        if texts.is_dir():
            shutil.copytree(texts, info / "licenses" / metadata["Name"], dirs_exist_ok=True)
    licence = (metadata["License-Expression"] or metadata["License"] or "").partition("\n")[0]
    found = {"version": metadata["Version"], "license": licence, "linking": "static"}
    return {metadata["Name"]: found}


def _write(folder: Path, destination: Path, compression: int) -> None:
    for path in folder.rglob("*"):
        path.chmod(0o755 if path.stat().st_mode & 0o100 else 0o644)
    with WheelFile(destination, "w", compression) as archive:
        archive.write_files(str(folder))
