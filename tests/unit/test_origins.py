import pytest

from orchestrator.lock.origins import origins_of
from orchestrator.matrix.schema import Source

# Each row is one origin, and no two rows are the same.
SPELLINGS = [
    [
        {"git": "https://github.com/apache/tvm", "ref": "main"},
        {"git": "https://GitHub.com:443/apache/tvm.git/", "ref": "v0.19.0"},
        {"git": "https://alice:s3cret@github.com/apache/tvm.git"},
        {"git": "https://s3cret@github.com/apache/tvm?token=s3cret"},
        {"git": "ssh://git@github.com:22/apache/tvm.git"},
        {"git": "git@github.com:apache/tvm.git"},
    ],
    [{"git": "https://github.com/someone/tvm"}],
    [{"git": "https://github.com:8443/apache/tvm"}],
    [
        {"git": "https://github.com/apache/tvm", "ref": "pull/12/head"},
        {"git": "git@github.com:apache/tvm", "ref": "refs/pull/12/merge"},
    ],
    [{"git": "https://github.com/apache/tvm", "ref": "pull/123/head"}],
    [{"git": "alice@example.org:tvm"}],
    [{"git": "bob@example.org:tvm"}],
    [{"pypi": "some-fork==1.0"}, {"pypi": "Some_Fork==2.0", "subdir": "3rdparty/tvm"}],
    [{"path": "some-fork"}, {"path": "./some-fork/"}, {"git": "some-fork"}],
    [{"path": "/srv/my tvm"}, {"git": "file:///srv/my%20tvm"}],
    [
        {"url": "https://example.org/tvm.tar.gz"},
        {"url": "https://alice:s3cret@example.org/tvm.tar.gz"},
        {"url": "https://example.org/tvm.tar.gz?signature=s3cret", "sha256": "0" * 64},
    ],
    [{"url": "https://example.org/download?id=1"}],
    [{"url": "https://example.org/download?id=2"}],
]


def own_origin(keys):
    return origins_of(Source(**keys))[0]


@pytest.mark.parametrize("row", SPELLINGS, ids=lambda row: " ".join(row[0].values()))
def test_an_origin_is_the_same_however_it_is_spelt_and_holds_no_credential(row):
    (origin,) = set(map(own_origin, row))
    assert "s3cret" not in origin


def test_other_peoples_code_is_another_origin():
    assert len({own_origin(row[0]) for row in SPELLINGS}) == len(SPELLINGS)


def test_a_pull_request_may_read_its_targets_objects_but_not_the_other_way_round():
    main, proposal = (origins_of(Source.model_validate(ref)) for ref in ("main", "pull/7/head"))
    assert proposal[1:] == main
