"""A store in an S3 bucket."""

import re
from collections.abc import Callable, Iterator
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING, Any, TypeVar
from urllib.parse import quote

from orchestrator.base import files
from orchestrator.base.errors import HostError, InputError
from orchestrator.base.lazy import boto3
from orchestrator.base.retries import retrying
from orchestrator.storage.bucket import Bucket, ChangedError, NoSuchKeyError, RefusedError
from orchestrator.storage.interface import Listed, Storage, Versioned

if TYPE_CHECKING:
    from mypy_boto3_s3 import S3Client
    from mypy_boto3_s3.type_defs import ObjectTypeDef

T = TypeVar("T")
_Request = Callable[["S3Client", dict[str, Any]], T]
"""Is given the client, and the `Bucket` and `Key` to ask about."""

# One request is whole or nothing, whereas a killed multipart upload is billed until it is aborted.
MULTIPART_BYTES = 1 << 30
# An empty object that is written over to try the server. No listing shows it.
PROBE = "leases/conditional-writes"
_TEXT = ("", ".log", ".txt", ".cmake", ".py", ".sh", ".patch", ".md", ".metadata")
_TYPES = {
    **dict.fromkeys(_TEXT, "text/plain; charset=utf-8"),
    ".html": "text/html; charset=utf-8",
    ".css": "text/css; charset=utf-8",
    ".js": "text/javascript; charset=utf-8",
    ".svg": "image/svg+xml",
    ".json": "application/json",
    ".xml": "application/xml",
}


class S3Storage(Storage):
    """Keeps keys under a prefix of a bucket.

    S3 does not answer `folder/`, which pip asks for, with `folder/index.html`. So each such page
    has a twin under the folder's own key, which callers never see.
    """

    def __init__(self, location: str, probe_key: str) -> None:
        """`location` is bucket/prefix, and `probe_key` a key that every store has."""
        name, *folders = location.split("/")
        is_name = re.fullmatch(r"[A-Za-z0-9][\w.-]{1,254}", name, re.ASCII)
        if not is_name or "." in folders or ".." in folders:
            raise InputError(
                f"s3://{location} is not a place in a bucket.", "Write it as s3://bucket/prefix."
            )
        self._bucket = Bucket(name)
        self._prefix = "".join(f"{folder}/" for folder in folders if folder)
        self._probe_key = probe_key
        self._writes = False

    def read(self, key: str) -> Versioned | None:
        def get(client: "S3Client", place: dict[str, Any]) -> Versioned:
            found = client.get_object(**place)
            return Versioned(found["Body"].read(), found["ETag"])

        first, *twins = (self._find(each, get) for each in self._copies(key))
        if first and any(twin is None or twin.content != first.content for twin in twins):
            return Versioned(b"", first.version)  # written by half, so to be written again
        return first

    def download(self, key: str, destination: Path) -> bool:
        def get(client: "S3Client", place: dict[str, Any]) -> bool:
            body = client.get_object(**place)["Body"]
            with files.replacing(destination) as file:
                file.writelines(body.iter_chunks(1 << 20))
            return True

        return bool(self._find(key, get))

    def write(self, key: str, content: bytes | Path) -> None:
        for each in self._copies(key):
            self._put(each, content, _headers(key))

    def swap(self, key: str, content: bytes, version: str | None) -> bool:
        condition: dict[str, Any] = {"IfMatch": version} if version else {"IfNoneMatch": "*"}
        attempts = 0

        def put(client: "S3Client", place: dict[str, Any]) -> None:
            nonlocal attempts
            attempts += 1
            client.put_object(Body=content, **place | _headers(key) | condition)

        self._prepare_to_write()
        if version and self.size(key) is None:  # MinIO lets If-Match pass on a key that is gone
            return False
        try:
            self._ask(key, put)
        except (ChangedError, NoSuchKeyError):
            # An earlier attempt may have been stored, and only its answer lost.
            found = self.read(key) if attempts > 1 else None
            if found is None or found.content != content:
                return False
        for twin in self._copies(key)[1:]:
            self._put(twin, content, _headers(key))
        return True

    def size(self, key: str) -> int | None:
        return self._find(key, lambda client, place: client.head_object(**place)["ContentLength"])

    def list(self, folder: str) -> Iterator[Listed]:
        found: list[ObjectTypeDef] = []

        def get(client: "S3Client", place: dict[str, Any]) -> None:
            # Another attempt goes on from where the last one failed.
            after: dict[str, Any] = {"StartAfter": found[-1]["Key"]} if found else {}
            pages = client.get_paginator("list_objects_v2")
            for page in pages.paginate(Bucket=place["Bucket"], Prefix=place["Key"], **after):
                found.extend(page.get("Contents", ()))

        self._ask(f"{folder}/".lstrip("/"), get)
        for each in found:
            key = each["Key"].removeprefix(self._prefix)
            if key.rpartition("/")[2] and key != PROBE:
                yield Listed(key, each["Size"], each["LastModified"].timestamp())

    def delete(self, key: str) -> None:
        self._sign_in()
        for each in reversed(self._copies(key)):
            self._ask(each, lambda client, place: client.delete_object(**place))

    def address(self, key: str) -> str:
        return f"{self._bucket.url}/{quote(self._prefix + key)}"

    def _copies(self, key: str) -> tuple[str, ...]:
        is_page = f"{self._prefix}{key}".endswith("/index.html") and not _is_immutable(key)
        return (key, key.removesuffix("index.html")) if is_page else (key,)

    def _put(self, key: str, content: bytes | Path, headers: dict[str, Any]) -> None:
        def put(client: "S3Client", place: dict[str, Any]) -> None:
            if isinstance(content, bytes):
                client.put_object(Body=content, **place, **headers)
                return
            config = boto3.s3.transfer.TransferConfig(
                MULTIPART_BYTES, multipart_chunksize=64 << 20, use_threads=False
            )
            with content.open("rb") as file:
                client.upload_fileobj(file, **place, ExtraArgs=headers, Config=config)

        self._prepare_to_write()
        self._ask(key, put)

    def _prepare_to_write(self) -> None:
        self._writes = True
        self._sign_in()
        if not self._honours_conditions:
            raise HostError(
                f"The server of s3://{self._bucket.name} ignores conditional writes, so two "
                "publishers would lose each other's builds.",
                "Use one that honours If-Match and If-None-Match, as Amazon S3 and MinIO do; or "
                "publish to a folder, and copy that to the bucket.",
            )

    @cached_property
    def _honours_conditions(self) -> bool:
        """Try conditional writes: some servers, such as Google's, store whatever is asked."""

        def is_stored(**condition: Any) -> bool:
            try:
                self._ask(PROBE, lambda client, place: client.put_object(**place, **condition))
            except ChangedError:
                return False
            return True

        # Only the first of these may find the key absent.
        if is_stored(IfNoneMatch="*") and is_stored(IfNoneMatch="*"):
            return False
        return not is_stored(IfMatch=f'"{"0" * 32}"')

    def _sign_in(self) -> None:
        with self._bucket.translated(self._prefix):
            self._bucket.sign_in()

    def _find(self, key: str, request: _Request[T]) -> T | None:
        try:
            return self._ask(key, request, may_be_absent=key != self._probe_key)
        except NoSuchKeyError:
            return None

    @retrying
    def _ask(self, key: str, request: _Request[T], may_be_absent: bool = False) -> T:
        """Make a request, and once more with credentials if it is refused without."""
        bucket = self._bucket
        place = {"Bucket": bucket.name, "Key": self._prefix + key}
        while True:
            try:
                with bucket.translated(place["Key"]):
                    client, anonymous = bucket.client, bucket.anonymous
                    return request(client, place)
            except RefusedError as error:
                if may_be_absent and self._hides_absence() and bucket.anonymous == anonymous:
                    raise NoSuchKeyError(error.message) from None
                if anonymous:
                    self._sign_in()
                if not anonymous or bucket.anonymous:
                    raise

    def _hides_absence(self) -> bool:
        """Whether a 403 may mean a missing key, as for whoever may read a bucket but not list it.

        A writer makes no such guess, as it would write over what it was only refused.
        """
        if self._writes or self.size(self._probe_key) is None:
            return False
        return self._bucket.anonymous or not self._may_list

    @cached_property
    def _may_list(self) -> bool:
        def list_one(client: "S3Client", place: dict[str, Any]) -> None:
            client.list_objects_v2(Bucket=place["Bucket"], Prefix=place["Key"], MaxKeys=1)

        try:
            self._ask("", list_one)
        except RefusedError:
            return False
        return True


def _is_immutable(key: str) -> bool:
    return "builds/files/" in key or "/blobs/sha256/" in key


def _headers(key: str) -> dict[str, Any]:
    suffix = PurePosixPath(key).suffix
    # A file that a build brought must never be run by a browser, whatever it is called.
    opaque = _is_immutable(key) and (suffix not in (*_TEXT, ".json") or "/blobs/" in key)
    known_type = None if opaque else _TYPES.get(suffix)
    return {
        "ContentType": known_type or "application/octet-stream",
        "CacheControl": "max-age=31536000, immutable" if _is_immutable(key) else "no-cache",
    }
