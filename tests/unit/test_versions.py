"""Post-release numbers and origins, as all that reads a version or a source sees them."""

from itertools import pairwise

import pytest
from packaging.version import Version

from orchestrator.plan.model import BuildInfo
from orchestrator.plan.versions import is_upgrade, wheel_version, without_hashes, without_post
from orchestrator.store import origins

PUBLIC = ["0.19.0", "0.5", "0.25.0rc1", "0.27.0.post1", "0.25.dev0", "0.28.dev20260304"]


@pytest.mark.parametrize("public", PUBLIC)
def test_each_post_number_outranks_the_one_before_whatever_the_hashes(public):
    hashes = ["ffffffff", "eeeeeeee", "1ddddddd", "0000000a"]
    labels = [f"vulkan.1234567a.{key}" for key in hashes]
    built = list(map(wheel_version, [public] * 4, [None, "1", "2", "10"], labels))
    assert [str(Version(version)) for version in built] == built
    for old, new in pairwise(built):
        assert Version(old) < Version(new)
        assert is_upgrade(old, new) and not is_upgrade(new, old)
    assert {without_post(version).rpartition(".")[0] for version in built} == {
        without_post(f"{public}+vulkan.1234567a")
    }


@pytest.mark.parametrize(
    ("public", "later"),
    [
        ("0.19.0", "0.19.1"),
        ("0.27.0.post1", "0.27.0.post2"),
        ("0.28.dev20260304", "0.28.dev20260305"),
    ],
)
def test_the_next_version_outranks_any_rebuild(public, later):
    assert Version(wheel_version(public, "9999", "llvm.f.f")) < Version(f"{later}+llvm.a.a")


def test_a_luckier_hash_is_no_upgrade():
    assert not is_upgrade("0.19.0+llvm.a.a", "0.19.0+llvm.a.b")
    assert without_hashes("0.25.dev0+2.cuda128.1a.2b.quick") == "0.25.dev0+2"
    assert without_hashes("0.25.0.post2+llvm.1a.2b") == "0.25.0.post2"


@pytest.mark.parametrize(
    ("origin", "upstream"),
    [
        ("https://github.com/apache/tvm at v0.19.0", True),
        ("https://github.com/Apache/tvm.git", True),
        ("git@github.com:apache/tvm.git at main", True),
        ("https://dlcdn.apache.org/tvm/tvm-v0.19.0/apache-tvm-src-v0.19.0.tar.gz", True),
        ("https://github.com/apache/tvm at pull/123/head", False),
        ("https://github.com/apache/tvm at refs/pull/123/merge", False),
        ("https://github.com/apache/tvm-fork at main", False),
        ("https://github.com/apache/tvm/../../someone/tvm at main", False),
        ("https://github.com/someone/tvm at v0.19.0", False),
        ("https://example.org/github.com/apache/tvm", False),
        ("tilelang==0.1.16 (3rdparty/tvm)", False),
        ("apache/tvm", False),
    ],
)
def test_only_what_upstream_supplied_is_called_upstream(origin, upstream):
    info = BuildInfo.model_construct(origin=origin)
    assert origins.describe(info) == f"{origin} ({'upstream' if upstream else 'not from upstream'})"
    patched = BuildInfo.model_construct(origin=origin, patches=("fix.patch@12",))
    assert origins.label(patched) == ("upstream, patched" if upstream else "not from upstream")
