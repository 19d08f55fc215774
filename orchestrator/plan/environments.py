"""Plans a cell's environments, and renders each as its part of the Dockerfile."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from orchestrator.base import templates
from orchestrator.knowledge.images import image_recipe
from orchestrator.knowledge.system import system
from orchestrator.lock.file import CondaPackage, Lock, PipPackage
from orchestrator.lock.needs import CondaNeed, PipNeed, base_key, conda_needs
from orchestrator.matrix.profile import Profile
from orchestrator.plan.graph import Environment, Layer, WheelStep
from orchestrator.plan.images import USER, Assembly, Packing
from orchestrator.plan.model import BuildInfo, File
from orchestrator.plan.scripts import script

Environments = dict[str, Environment]
"""For each prefix of a builder, the first image that has it."""

HOME = "/home/tvm"
SYSTEM_PATH = "/opt/base/bin:/usr/local/bin:/usr/bin:/bin:/usr/sbin:/sbin"
# pip installs into the home folder for a user who does not own /opt/python.
USERS_PATH = f"{HOME}/.local/bin:/opt/python/bin:/opt/extra/bin:/opt/cc/bin:/usr/local/cuda/bin"
FOR_USERS = Assembly(
    env={"PATH": f"{USERS_PATH}:{SYSTEM_PATH}", "HOME": HOME, "USER": "tvm"},
    user=f"{USER}:{USER}",
    workdir="/work",
    command=("python",),
)
UNCHANGED = Assembly()


class EnvironmentPlanner:
    """Plans environments, each only once, as most are the same for most cells."""

    def __init__(self, lock: Lock, platform: str) -> None:
        """`platform` is the engine's."""
        self._lock = lock
        self._platform = platform
        self._machine = system().platforms[platform].machine
        self._known: dict[object, Environment] = {}
        self._prefixes: dict[object, Layer] = {}

    def base(self, profile: Profile) -> Environment:
        """A C library and a shell: on the matrix's base image, or else on nothing."""
        needs, recipe = conda_needs(profile), image_recipe()
        shell, settings = self._prefix(needs["base"], "shell"), Assembly(env={"PATH": SYSTEM_PATH})
        if key := base_key(profile.cell):
            pinned = self._lock.bases.get(key)
            image = pinned or profile.cell.settings.base
            return Environment(
                name="base",
                platform=self._platform,
                text=_text(
                    "base", image=image, glibc=profile.glibc, settings=settings, shell=shell
                ),
                parents=(shell,),
                base=pinned,
                files=tuple(script(f"image/{name}", name) for name in ("base.sh", "glibc.sh")),
            )
        links = dict(recipe.links)
        if loader := recipe.loaders.get(self._machine):
            links[loader] = loader.replace("/lib/", "/lib64/")
        skeleton = {"shared_folders": recipe.shared_folders, "links": links, "texts": recipe.texts}
        c_library = self._c_library("system", needs["cc"], **skeleton)
        return self._image("base", None, [c_library, shell], settings)

    def builder(self, profile: Profile, pip: PipNeed | None) -> Environments:
        needs, base = conda_needs(profile), self.base(profile)
        tools = [self._prefix(needs["tools"]), self._prefix(needs["compiler"])]
        if "allocator" in needs and self._lock.environment(needs["allocator"].key):
            tools.append(self._prefix(needs["allocator"]))
        image = toolchain = self._image("toolchain", base, tools)
        found = {"base": base, "tools": toolchain, "compiler": toolchain}
        if "cross" in needs:
            layer = self._prefix(needs["cross"])
            image = toolchain = found["cross"] = self._image("with-cross", toolchain, [layer])
        layers = [self._prefix(needs[name]) for name in ("llvm", "sdk") if name in needs]
        if pip:
            layers.append(self._layer("pypi", Packing(folder="/opt/pypi"), pip=self._wheels(pip)))
        for layer in layers:
            image = found[layer.name] = self._image(f"with-{layer.name}", image, [layer])
        if "bindings" in needs:
            layer = self._prefix(needs["bindings"])
            found["bindings"] = self._image("with-bindings", toolchain, [layer])
        return found

    def with_python(self, profile: Profile, base: Environment, pip: PipNeed | None) -> Environment:
        """All of the runtime image but the wheels, in layers from the most shared to the least."""
        needs = conda_needs(profile)
        image = self._image("with-cc", base, [self._prefix(needs["cc"])])
        if "glibc" in needs and base.assembly:
            layer = self._c_library("glibc", needs["glibc"])
            image = self._image("with-glibc", image, [layer])
        for name, backend in profile.backends.items():
            if need := needs.get(f"{name}-runtime"):
                links = {link: profile.fill(target) for link, target in backend.links.items()}
                env = {variable: profile.fill(value) for variable, value in backend.env.items()}
                # A base image may have these paths already, or links on the way to them.
                own, unless_there = (links, {}) if base.assembly else ({}, links)
                layers = [self._prefix(need, links=own)]
                image = self._image(f"with-{name}", image, layers, Assembly(env=env), unless_there)
        layers = [self._prefix(needs["extra"])] if "extra" in needs else []
        links = image_recipe().python_links if base.assembly else {}
        # Its owner can then install into it.
        layers.append(self._prefix(needs["python"], owner=USER, links=links))
        image = self._image("with-python", image, layers, FOR_USERS)
        return self._installing("requirements", image, pip) if pip else image

    def runtime(
        self, parent: Environment, info: BuildInfo, steps: tuple[WheelStep, ...]
    ) -> Environment:
        """The image that users get."""
        labels = {
            "title": "Apache TVM",
            "description": f"TVM with {', '.join(info.backends)} on Python {info.python}",
            "version": info.version,
            "revision": info.commit,
            "licenses": "Apache-2.0",
        }
        named = {f"org.opencontainers.image.{name}": text for name, text in labels.items() if text}
        settings = Assembly(labels=named)
        return Environment(
            name="runtime",
            platform=self._platform,
            text=_text("runtime", settings=settings),
            parents=(parent,),
            installs=steps,
            assembly=parent.assembly and settings,
            files=_pip_script(parent),
        )

    def checks(self, runtime: Environment, pip: PipNeed) -> Environment:
        return self._installing("checks", runtime, pip)

    def board(self, profile: Profile, desktop: Environment, pip: PipNeed | None) -> Environment:
        """The desktop's image with a second Python, which a runtime-only wheel is tested on."""
        needs = conda_needs(profile)
        layers = [self._prefix(needs["emulator"])] if "emulator" in needs else []
        layers.append(self._prefix(needs["board"], owner=USER))
        if pip:
            folder = f"/opt/board/lib/python{pip.python}/site-packages"
            packing = Packing(folder=folder, owner=USER)
            layers.append(self._layer("board-requirements", packing, pip=self._wheels(pip)))
        return self._image("with-board", desktop, layers)

    def _installing(self, name: str, parent: Environment, pip: PipNeed) -> Environment:
        if (memo := (name, parent.key, pip)) not in self._known:
            wheels = self._wheels(pip)
            self._known[memo] = Environment(
                name=name,
                platform=self._platform,
                text=_text("pip", name=name, listed=[f"{w.name} {w.version}" for w in wheels]),
                parents=(parent,),
                pip=wheels,
                assembly=parent.assembly and UNCHANGED,
                files=_pip_script(parent),
            )
        return self._known[memo]

    def _image(
        self,
        name: str,
        parent: Environment | None,
        layers: Sequence[Layer],
        settings: Assembly = UNCHANGED,
        links: Mapping[str, str] | None = None,
    ) -> Environment:
        parents = (parent, *layers) if parent else tuple(layers)
        if (memo := (name, *(each.key for each in parents), repr(settings))) not in self._known:
            self._known[memo] = Environment(
                name=name,
                platform=self._platform,
                text=_text("image", parent=parent, layers=layers, settings=settings, links=links),
                parents=parents,
                assembly=settings if parent is None or parent.assembly else None,
            )
        return self._known[memo]

    def _prefix(self, need: CondaNeed, name: str | None = None, **more: Any) -> Layer:
        """The need's packages, installed as /opt/NAME."""
        if (memo := (need, repr(more))) not in self._prefixes:
            trim = image_recipe().trim_of(need.name)
            packing = Packing(folder=f"/opt/{need.name}", trim=trim, **more)
            packages = self._lock.environment(need.key) or ()
            self._prefixes[memo] = self._layer(name or need.name, packing, need.specs, packages)
        return self._prefixes[memo]

    def _c_library(self, name: str, need: CondaNeed, **more: Any) -> Layer:
        """The libraries of the need's sysroot, as the image's own."""
        specs = [spec for spec in need.specs if spec.startswith("sysroot_")]
        locked = self._lock.environment(need.key) or ()
        packages = tuple(each for each in locked if each.name.startswith("sysroot_"))
        only = f"{self._machine}-conda-linux-gnu/sysroot/lib64"
        return self._layer(name, Packing(folder="/lib64", only=only, **more), specs, packages)

    def _layer(
        self,
        name: str,
        packing: Packing,
        specs: Sequence[str] = (),
        conda: tuple[CondaPackage, ...] = (),
        pip: tuple[PipPackage, ...] = (),
    ) -> Layer:
        listed = [*_listing(specs, conda), *(f"{wheel.name} {wheel.version}" for wheel in pip)]
        text = _text("layer", name=name, packing=packing, listed=listed)
        return Layer(
            name=name, platform=self._platform, text=text, packing=packing, conda=conda, pip=pip
        )

    def _wheels(self, need: PipNeed) -> tuple[PipPackage, ...]:
        resolved = self._lock.requirements.get(need.key)
        return resolved.packages if resolved else ()


def _text(template: str, **values: object) -> str:
    return templates.render(f"stages/{template}.j2", **values)


def _pip_script(parent: Environment) -> tuple[File, ...]:
    return (script("image/pip_layer.py", "pip_layer.py"),) if parent.assembly else ()


def _listing(specs: Sequence[str], packages: Sequence[CondaPackage]) -> list[str]:
    """What was asked for: at its locked version, or in a preview as it was asked."""
    locked = {package.name: package for package in packages}
    names = (re.split(r"[^\w.+-]", spec)[0] for spec in specs)
    return [
        f"{name} {locked[name].version}" if name in locked else spec
        for name, spec in zip(names, specs, strict=True)
    ]
