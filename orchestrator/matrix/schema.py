"""The keys of matrix.yaml. These models check a file, and are the source of its JSON Schema."""

import re
from collections.abc import Callable
from typing import Annotated, Any, Literal, Self, TypeVar

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name
from pydantic import AfterValidator, BeforeValidator, model_validator

from orchestrator.base.errors import suggest
from orchestrator.base.model import Line, Model
from orchestrator.knowledge.eras import eras
from orchestrator.knowledge.system import system
from orchestrator.matrix import refs, spelling

UPSTREAM = "https://github.com/apache/tvm"

T = TypeVar("T")


def as_list(value: Any) -> list[Any]:
    return list(value) if isinstance(value, list | tuple) else [value]


def _form(pattern: str, example: str) -> AfterValidator:
    def check(text: str) -> str:
        if not re.fullmatch(pattern, text, re.ASCII):
            raise ValueError(f"{text!r} is not {example}.")
        return text

    return AfterValidator(check)


def _or_glob(spell: Callable[[str], str]) -> AfterValidator:
    return AfterValidator(lambda text: text.lower() if spelling.is_glob(text) else spell(text))


def _pinned(text: str) -> str:
    try:
        requirement = Requirement(text)
    except InvalidRequirement:
        requirement = None
    if requirement is None or requirement.url or requirement.marker:
        raise ValueError(f"{text!r} is not a package and version such as name==1.2.3.")
    return text


def _requirement(text: str) -> str:
    try:
        requirement = Requirement(text)
    except InvalidRequirement:
        requirement = None
    if requirement is None or re.search(r"[\x00-\x1f\x7f@/\\:]", text):
        raise ValueError(f"{text!r} is not a requirement of PyPI, such as numpy<2.")
    return str(requirement)


def _not_built_here(text: str) -> str:
    name = canonicalize_name(Requirement(text).name)
    for era in eras().values():
        if name in era.projects or (era.bindings and name == era.bindings.name):
            raise ValueError(
                f"{name} is built here, and the wheel pins that very build. "
                "Remove it, or patch the source."
            )
    return text


def _platform(text: str) -> str:
    if text not in system().platforms:
        raise ValueError(f"unknown platform {text!r}. {suggest(text, system().platforms)}")
    return text


_LOWER = BeforeValidator(lambda value: value.lower() if isinstance(value, str) else value)
_FOLDER = r"(?!/)(?!(.*/)?\.\.(/|$))[^\x00-\x1f\\]+"
_HOST_AND_PATH = r"[A-Za-z0-9][A-Za-z0-9.-]*(:[0-9]+)?(/[a-z0-9]+([._-]+[a-z0-9]+)*)"

Many = Annotated[tuple[T, ...], BeforeValidator(as_list)]
Python = Annotated[str, AfterValidator(spelling.python)]
PlatformName = Annotated[str, _LOWER, AfterValidator(_platform)]
Backend = Annotated[str, AfterValidator(spelling.backend)]
SourceName = Annotated[str, AfterValidator(spelling.source_name)]
Folder = Annotated[str, _form(_FOLDER, "a folder inside the source, such as 3rdparty/tvm")]
Ref = Annotated[str, AfterValidator(refs.checked)]
SourcePattern = Annotated[str, AfterValidator(refs.source_pattern)]
Option = Annotated[str, _form(r"[A-Za-z_]\w*", "the name of a CMake option, such as USE_CUBLAS")]
CondaSpec = Annotated[
    str, _form(r"[a-z0-9_][\w.+-]*[\w .*,|<>=!~+-]*", "a conda-forge package, such as cudnn=9")
]
PipRequirement = Annotated[str, AfterValidator(_requirement)]
_IMAGE = _HOST_AND_PATH + r"*(:\w[\w.-]*)?(@sha256:[0-9a-f]{64})?"
Image = Annotated[str, _form(_IMAGE, "an image, such as ubuntu:24.04")]
_REGISTRY_EXAMPLE = "a repository, such as registry.example.org/tvm, or the word store"
_CACHE_EXAMPLE = "local, store, or the https:// or s3:// URL of another store, with no password"
CacheChoice = Annotated[
    str,
    AfterValidator(lambda text: text if "://" in text else text.lower()),
    _form(r"local|store|(https?|s3)://[^\s@]+", _CACHE_EXAMPLE),
]
Registry = Annotated[str, _form(f"store|{_HOST_AND_PATH}+", _REGISTRY_EXAMPLE)]
DistributionName = Annotated[
    str, _form(r"[A-Za-z0-9]([\w.-]{0,60}[A-Za-z0-9])?", "a distribution name, such as apache-tvm")
]


class Section(Model):
    @model_validator(mode="before")
    @classmethod
    def _without_empty_keys(cls, data: Any) -> Any:
        if isinstance(data, dict):
            known = cls.model_fields
            return {k: v for k, v in data.items() if v is not None or k not in known}
        return data


def is_folder(address: str) -> bool:
    """Whether an address is a folder: neither a URL nor git's host:path."""
    return not re.match(r"[^/]{2,}:", address)


def github_page(address: str) -> str | None:
    """The page of a repository on GitHub, under which its commits can be linked."""
    found = re.fullmatch(r"(https://github\.com/[\w.-]+/[\w.-]+?)(?:\.git)?/?", address, re.ASCII)
    return found[1] if found else None


def is_local(address: str) -> bool:
    return is_folder(address) or address.startswith("file:")


class Source(Section):
    """Where a TVM tree comes from: exactly one of git, url, pypi and path."""

    git: Annotated[str, _form(r"(?!-)(?!\w+::)[^\x00-\x1f]+", "a git address")] | None = None
    """A repository's URL or folder."""
    ref: Ref | None = None
    """Whatever names a commit to git, such as v0.19.0, pull/123/head or main~2. Default: HEAD."""
    url: Annotated[str, _form(r"(https?|file)://[^\x00-\x1f]+", "an http(s) URL")] | None = None
    """A tar or zip archive."""
    sha256: Annotated[str, _LOWER, _form(r"[0-9a-f]{64}", "64 hexadecimal digits")] | None = None
    """The archive's hash. Default: whatever it is when first locked."""
    pypi: Annotated[str, AfterValidator(_pinned)] | None = None
    """A source distribution, as name==version."""
    path: Line | None = None
    """A local folder."""
    subdir: Folder | None = None
    """The folder inside the source that holds TVM."""
    keep: Many[Folder] = ()
    """Large folders that are otherwise left out, such as 3rdparty/cutlass."""

    @property
    def is_on_this_machine(self) -> bool:
        place = self.git or self.url
        return bool(self.path or (place and is_local(place)))

    @model_validator(mode="before")
    @classmethod
    def _from_a_bare_ref(cls, data: Any) -> Any:
        return {"git": UPSTREAM, "ref": data} if isinstance(data, str) else data

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        if sum(bool(place) for place in (self.git, self.url, self.pypi, self.path)) != 1:
            raise ValueError("a source needs exactly one of git, url, pypi and path.")
        if self.ref and not self.git:
            raise ValueError("ref goes only with git. Remove it.")
        if self.sha256 and not self.url:
            raise ValueError("sha256 goes only with url. Remove it.")
        return self


class Selector(Section):
    """Picks cells. Each key takes values or globs; a key left out picks all."""

    tvm: Many[SourcePattern] = ()
    python: Many[Annotated[str, _or_glob(spelling.python)]] = ()
    backend: Many[Annotated[str, _or_glob(spelling.backend)]] = ()
    platform: Many[Annotated[str, _LOWER, _or_glob(_platform)]] = ()


class Inclusion(Section):
    """More cells. A key left out stands for every value that the matrix lists."""

    tvm: Many[SourcePattern] = ()
    python: Many[Python] = ()
    backend: Many[Backend] = ()
    platform: Many[PlatformName] = ()
    runtime_only: bool = False
    """Whether their wheels have only the runtime, for a board. Full cells stay beside them."""


class ImageAdditions(Section):
    """What the image holds beside TVM. It is locked, and changes no wheel."""

    packages: Many[CondaSpec] = ()
    """conda-forge packages."""
    pip: Many[PipRequirement] = ()
    """PyPI packages."""


class Settings(Section):
    cmake: dict[Option, Annotated[str, _form(r"[^\x00]*", "text")]] = {}
    """CMake options, passed as written."""
    packages: Many[CondaSpec] = ()
    """More conda-forge packages for the builder."""
    llvm: Annotated[str, _form(r"\d{1,2}(\.\d+){0,2}", "an LLVM version, such as 19")] | None = None
    """The LLVM version, in place of the recipe's."""
    patches: Many[Line] = ()
    """Patch files, applied with `patch -p1` at the root of the tree."""
    base: Image | None = None
    """The image to build on, in place of scratch."""
    smoke: Many[Line] = ()
    """More checks: built-in names, or Python scripts."""
    allow: Many[str] = ()
    """Skip rules to lift, by name."""
    distribution: DistributionName | None = None
    """The wheel's distribution name."""
    batching: bool | None = None
    """Whether to compile C++ files in batches."""
    post: Annotated[str, _form(r"[1-9]\d{0,3}", "a whole number from 1, such as 1")] | None = None
    """A post-release number, so that `pip install -U` takes a rebuild of the same version."""
    requires: Many[Annotated[PipRequirement, AfterValidator(_not_built_here)]] = ()
    """More requirements for the wheel."""
    image: ImageAdditions = ImageAdditions()
    """More packages for the image."""


class Override(Settings):
    """Settings for some cells. Later values win, and lists add up."""

    match: Selector = Selector()
    """The cells that this applies to. Default: all."""
    runtime_only: bool | None = None
    """Whether their wheels have only the runtime, for a board, and no compiler."""


class Options(Section):
    """The keys of a matrix that hold one value."""

    version: Literal["1"] = "1"
    """The format of this file."""
    optimize: Annotated[Literal["release", "quick"], _LOWER] = "release"
    """quick compiles without optimisation, and keeps the wheels out of the indexes."""
    distribution: DistributionName = "apache-tvm"
    """The wheels' distribution name."""
    batching: bool = True
    """Whether to compile C++ files in batches."""
    store: Line = "artifacts"
    """A folder, or s3://bucket/prefix."""
    cache: CacheChoice = "local"
    """store shares compiled objects through the store. Another store's URL also reads its own."""
    store_url: Annotated[str, _form(r"https?://[^\s@]+", "an http(s) URL")] | None = None
    """The address at which users read the store, for install lines."""
    registry: Registry | None = None
    """The repository that images are pushed to, or `store` for an OCI layout in the store."""


class MatrixFile(Options):
    """Python versions, TVM sources and backends, every combination of which is built."""

    tvm: dict[SourceName, Source] | Many[Ref]
    """Sources by name, or a list of refs of apache/tvm."""
    python: Many[Python]
    """Python versions, or targets such as colab."""
    backend: Many[Backend] = ("llvm",)
    """llvm, cuda, cuda-12.8, opencl, vulkan, opengl, or unions such as opencl+vulkan."""
    platform: Many[PlatformName] = ()
    """linux-64, linux-aarch64 or both. Default: this machine's."""
    exclude: Many[Selector] = ()
    """Cells to leave out."""
    include: Many[Inclusion] = ()
    """Cells to add, after the exclusions."""
    overrides: Many[Override] = ()
    """Settings for some cells, applied in order."""
