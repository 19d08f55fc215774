"""Layers of small packages that are made here, in both of conda's formats."""

import io
import json
import tarfile
import zipfile

import pytest
import zstandard

from orchestrator.base.errors import InputError
from orchestrator.base.files import Cache
from orchestrator.base.model import sha256_of
from orchestrator.base.progress import Progress
from orchestrator.execute.layers import layer_file
from orchestrator.knowledge.images import Trim
from orchestrator.lock.file import CondaPackage
from orchestrator.plan.graph import Layer
from orchestrator.plan.images import UNPACKER, Packing

BUILT_IN = "/home/builder/a_long_placeholder"
TIME = 1_700_000_000


def tar_of(files, mode="w"):
    with tarfile.open(fileobj=(buffer := io.BytesIO()), mode=mode) as archive:
        for name, content in files.items():
            member = tarfile.TarInfo(name)
            member.mtime, member.uid, member.uname = TIME, 77, "builder"
            member.mode = 0o775 if name.startswith("bin/") else 0o600
            if isinstance(content, tuple):
                member.type, member.linkname = content
                archive.addfile(member)
            else:
                member.size = len(content)
                archive.addfile(member, io.BytesIO(content))
    return buffer.getvalue()


class Shelf:
    def __init__(self, folder, suffix=".conda"):
        self.cache, self.suffix = Cache(folder), suffix

    def package(self, name, files, version="1.0", **about):
        listed = [{"_path": path} for path in files if not path.startswith("info/")]
        for each in listed:
            if BUILT_IN.encode() in (content := files[each["_path"]]):
                mode = "binary" if b"\0" in content else "text"
                each.update(prefix_placeholder=BUILT_IN, file_mode=mode)
        about = {"paths": {"paths": listed}, "index": {"name": name, "license": "MIT"}} | about
        info = {f"info/{key}.json": json.dumps(it).encode() for key, it in about.items() if it}
        info["info/licenses/COPYING"] = b"of the info part"
        content = tar_of(files | info, "w:bz2")
        if self.suffix == ".conda":
            with zipfile.ZipFile(buffer := io.BytesIO(), "w") as outer:
                for part, members in ("pkg", files), ("info", info):
                    packed = zstandard.compress(tar_of(members))
                    outer.writestr(f"{part}-{name}.tar.zst", packed)
            content = buffer.getvalue()
        (self.cache.folder("downloads") / sha256_of(content)).write_bytes(content)
        file = f"{name}-{version}-0{self.suffix}"
        return CondaPackage(file=file, subdir="noarch", sha256=sha256_of(content))

    def layer(self, *packages, **packing):
        packing = Packing(**{"folder": "/opt/x", **packing})
        layer = Layer(name="x", platform="linux-64", text="", packing=packing, conda=packages)
        return layer_file(self.cache, Progress(), layer)

    def files(self, *packages, **packing):
        """The content of each file and the target of each link. No path may be there twice."""
        with tarfile.open(self.layer(*packages, **packing)) as archive:
            assert len(archive.getnames()) == len(set(archive.getnames()))
            return {
                each.name: each.linkname or archive.extractfile(each).read()
                for each in archive
                if not each.isdir()
            }


@pytest.fixture(params=[".conda", ".tar.bz2"])
def shelf(request, tmp_path):
    return Shelf(tmp_path, request.param)


def test_the_builders_folder_is_replaced_and_a_binary_keeps_its_layout(shelf):
    binary = f"\0{BUILT_IN}/lib:{BUILT_IN}/bin\0next\0".encode()
    own = {"bin/script": f"#!{BUILT_IN}/bin/sh\n".encode(), "lib/a.so": binary}
    files = shelf.files(shelf.package("a", own))
    assert files["opt/x/bin/script"] == b"#!/opt/x/bin/sh\n"
    assert files["opt/x/lib/a.so"].startswith(b"\0/opt/x/lib:/opt/x/bin\0")
    assert files["opt/x/lib/a.so"].index(b"next") == binary.index(b"next")


def test_a_pure_python_package_goes_to_the_prefixs_python_and_gets_its_commands(shelf):
    link = {"noarch": {"type": "python", "entry_points": ["tool = pure.cli:App.main"]}}
    own = {"site-packages/pure/cli.py": b"code", "python-scripts/old": b"script"}
    files = shelf.files(shelf.package("python", {}, "3.12.4"), shelf.package("p", own, link=link))
    assert files["opt/x/lib/python3.12/site-packages/pure/cli.py"] == b"code"
    assert files["opt/x/bin/old"] == b"script"
    first, *code = files["opt/x/bin/tool"].decode().splitlines()
    assert first == "#!/opt/x/bin/python"
    assert {"from pure.cli import App", "    sys.exit(App.main())"} <= set(code)


def test_licences_are_kept_from_either_part_and_the_files_are_noted(shelf):
    files = shelf.files(shelf.package("a", {"lib/a.a": b"", "info/licenses/NOTICE": b"of pkg"}))
    assert files["opt/x/share/licenses/a/COPYING"] == b"of the info part"
    assert files["opt/x/share/licenses/a/NOTICE"] == b"of pkg"
    note = json.loads(files["opt/x/conda-meta/a.json"])
    assert note == {"name": "a", "license": "MIT", "files": ["lib/a.a"]}


def test_the_later_package_has_a_path_that_two_claim(shelf):
    packages = (shelf.package(name, {"bin/same": name.encode()}) for name in ("b", "a"))
    assert shelf.files(*packages)["opt/x/bin/same"] == b"a"


def test_links_lead_to_their_files_wherever_those_go(shelf):
    own = {"root/lib/a": b"a", "root/lib/b": (tarfile.LNKTYPE, "root/lib/a"), "other": b""}
    package = shelf.package("a", own | {"root/lib/c": (tarfile.SYMTYPE, "a")})
    assert shelf.files(package)["opt/x/root/lib/b"] == "opt/x/root/lib/a"
    taken = shelf.files(package, folder="/lib64", only="root/lib", links={"/bin/sh": "/lib64/a"})
    assert taken == {"lib64/a": b"a", "lib64/b": "lib64/a", "lib64/c": "a", "bin/sh": "/lib64/a"}


def test_what_is_left_out_may_be_kept_all_the_same(shelf):
    package = shelf.package("a", dict.fromkeys(["bin/large", "bin/config", "lib/a"], b""))
    files = shelf.files(package, trim=Trim(leave_out=["bin/*"], keep=["bin/conf*"]))
    assert {"opt/x/bin/config", "opt/x/lib/a"} <= files.keys()
    assert "opt/x/bin/large" not in files


def test_only_the_prefix_is_its_owners_and_files_keep_their_times(shelf):
    package = shelf.package("a", {"bin/a": b"", "a.py": b""})
    with tarfile.open(shelf.layer(package, owner=1000, shared_folders=["/tmp"])) as archive:
        found = {each.name: (each.uid, each.mode) for each in archive}
        assert archive.getmember("opt/x/a.py").mtime == TIME
    assert [found[name] for name in ("opt", "opt/x", "opt/x/bin/a", "opt/x/a.py", "tmp")] == [
        *((0, 0o755), (1000, 0o755), (1000, 0o755), (1000, 0o644), (0, 0o1777))
    ]


def test_a_damaged_layer_is_made_again(shelf):
    package = shelf.package("a", {"a": b"whole"})
    whole = (path := shelf.layer(package)).read_bytes()
    path.write_bytes(whole.replace(b"whole", b"wrong"))
    assert shelf.layer(package).read_bytes() == whole


def test_a_package_that_lists_no_files_is_named(shelf):
    with pytest.raises(InputError, match=r"old-1\.0-0.* does not list its files"):
        shelf.layer(shelf.package("old", {"a": b""}, paths=None))


def test_the_bytes_change_only_with_the_unpackers_number(tmp_path):
    shelf = Shelf(tmp_path)
    link = {"noarch": {"type": "python", "entry_points": ["a = a:main"]}}
    own = {"site-packages/" + "long" * 30: BUILT_IN.encode(), "info/licenses/NOTICE": b""}
    layer = shelf.layer(shelf.package("a", own, link=link), texts={"/etc/a": "text"})
    assert (UNPACKER, layer.stem[:16]) == (1, "028214e63601e122")
