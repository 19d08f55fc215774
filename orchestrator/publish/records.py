"""Writes down a build: its wheels, a run of its smoke test, and the record that can repeat it."""

import gzip
import json
import zipfile
from collections.abc import Sequence
from pathlib import Path

from packaging.utils import parse_wheel_filename

from orchestrator.base.errors import StepFailedError
from orchestrator.base.metadata import metadata_of, requires_python
from orchestrator.base.model import sha256_of
from orchestrator.execute import SmokeReport
from orchestrator.plan import dockerfile
from orchestrator.plan.graph import Build, WheelStep
from orchestrator.publish.attestations import describe
from orchestrator.publish.publisher import Publisher, tested_tag
from orchestrator.store.format1 import recorded
from orchestrator.store.model import SNAPSHOT, Dropped, Record, Run, StepOutput, Stored, Wheel, now
from orchestrator.store.store import Store


def add_run(store: Store, report: SmokeReport) -> Run:
    log = store.add_file("smoke.log", report.output.encode())
    return Run(time=now(), device=report.device, error=report.error, smoke=report.checks, log=log)


def add_snapshot(store: Store, tree: Path) -> Stored:
    return store.add_file(SNAPSHOT, gzip.compress(tree.read_bytes(), 1, mtime=0))


def add_rendered(store: Store, build: Build) -> tuple[Stored, ...]:
    texts = dockerfile.rendered(build)
    return tuple(store.add_file(name, text.encode()) for name, text in texts.items())


def add_record(
    publisher: Publisher,
    title: str,
    build: Build,
    outputs: Sequence[StepOutput],
    report: SmokeReport,
    dropped: Sequence[Dropped],
    tree: Path | None,
) -> Record:
    """Store the build's record, and publish its image unless that is published already."""
    store = publisher.store
    inputs = [store.add_file(Path(path).name, file.content) for path, file in build.files().items()]
    if tree:
        inputs.append(add_snapshot(store, tree))
    described = report.attachments | describe(build, outputs)
    record = Record(
        build=recorded(build),
        outputs=tuple(outputs),
        inputs=tuple(inputs),
        attachments=(*add_rendered(store, build), *(store.add_file(*x) for x in described.items())),
        dropped=(*dropped, *(each for output in outputs for each in output.dropped)),
    )
    old = store.intact_record(build.key)
    keep = old and old.wheels == record.wheels and publisher.holds(old.image)
    if build.desktop:  # a runtime-only build has no image
        image = None
    elif old and keep and build.smoke.registry:
        image = old.image
    else:
        image = publisher.add_image(title, record.build, tested_tag(build.smoke, record.wheels))
    record = record.model_copy(update={"image": image})
    record = store.add_record(record, stale=None if keep else old)
    # If two machines pushed an image each, the fixed tag is for the one in the record.
    if record.image and build.smoke.registry:
        publisher.point(record.image.reference, record.image)
    return record


def add_wheels(
    store: Store, step: WheelStep, left: Sequence[Path], logs: Sequence[Path]
) -> StepOutput:
    """Store a step's output. `left` is not trusted. The last of the `logs` is the step's own."""
    wheels = [path for path in left if path.suffix == ".whl"]
    reports = [path for path in left if path.name == "dropped.json"]
    try:
        output = StepOutput(
            key=step.key,
            wheels=tuple(map(_wheel, wheels)),
            components={p.name: json.loads(Path(f"{p}.json").read_bytes()) for p in wheels},
            logs=(),
            dropped=json.loads(reports[0].read_bytes()) if reports else (),
        )
    except (ValueError, FileNotFoundError, zipfile.BadZipFile) as error:
        logs[-1].touch()
        names = ", ".join(ascii(path.name) for path in wheels)
        raise StepFailedError(
            f"The {step.name} step left a file that is no proper wheel among {names}: "
            f"{str(error)[:200]!a}",
            logs[-1],
        ) from None
    for path, wheel in zip(wheels, output.wheels, strict=True):
        store.add_file(path.name, path)
        store.storage.write(wheel.metadata_key, metadata_of(path))
    stored = tuple(store.add_file(log.name, log) for log in logs if log.exists())
    return store.add_output(output.model_copy(update={"logs": stored}))


def _wheel(path: Path) -> Wheel:
    project, version, _, _ = parse_wheel_filename(path.name)
    metadata = metadata_of(path)
    return Wheel(
        **dict(Stored.of(path.name, path)),
        project=project,
        version=str(version),
        requires_python=requires_python(metadata),
        metadata_sha256=sha256_of(metadata),
    )
