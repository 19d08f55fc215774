"""Runs the shipped workflows' own commands, each job in a checkout and a cache of its own.

It stands in for GitHub: it carries outputs and the lock from job to job.
"""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import yaml

from support.project import ROOT, new_cache

WORKFLOWS = ROOT / ".github/workflows"


def load(name):
    return yaml.safe_load((WORKFLOWS / name).read_text())


def scheduled_jobs(folder):
    """The (marker, file) of each job of the long tests, from the workflow's own listing step."""
    workflow = load("long-tests.yml")
    assert "schedule" in workflow[True]  # YAML reads the key `on` so
    listing, tests = workflow["jobs"]["list"], workflow["jobs"]["tests"]
    assert tests["strategy"]["matrix"] == {"include": "${{ fromJSON(needs.list.outputs.jobs) }}"}
    assert tests["steps"][-1]["run"].endswith('.ci/run "$MARKER" "$FILE"')
    output = folder / "output"
    env = {**os.environ, "GITHUB_OUTPUT": output}
    subprocess.run(["bash", "-ec", listing["steps"][-1]["run"]], cwd=ROOT, env=env, check=True)
    jobs = set()
    for row in json.loads(output.read_text().removeprefix("jobs=")):
        values = {f"matrix.{key}": value for key, value in row.items()}
        jobs.add((_fill(tests["env"]["MARKER"], values), _fill(tests["env"]["FILE"], values)))
    return jobs


def collected_tests(folder):
    """Every test, with its file, its markers and whether a plain `pytest` selects it."""
    output = folder / "tests.json"
    command = [sys.executable, "-m", "pytest", "--collect-only", "-qq", "-p", "support.census"]
    env = {**os.environ, "CENSUS": output, "PYTHONPATH": f"{ROOT}{os.pathsep}{ROOT / 'tests'}"}
    done = subprocess.run(command, cwd=ROOT, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return json.loads(output.read_text())


class Actions:
    def __init__(self, root, repository, store, env):
        self.root, self.repository, self.env = root, repository, env
        self.values = {"vars.STORE": store}
        self.runs = 0
        (root / "bin").mkdir(parents=True)
        command = root / "bin/tvm-matrix"
        command.write_text(f'#!/bin/sh\nexec {shlex.quote(sys.executable)} -m orchestrator "$@"\n')
        command.chmod(0o755)

    def run(self, name, **inputs):
        """Returns each job's log by its name."""
        self.runs += 1
        values = dict(self.values)
        values |= {f"inputs.{key}": value for key, value in inputs.items()}
        workflow, logs = load(name), {}
        for id_, job in workflow["jobs"].items():
            if "uses" in job:
                given = {f"inputs.{k}": _fill(v, values) for k, v in job["with"].items()}
                logs |= self._fan_out(load(job["uses"].rpartition("/")[2]), values | given)
                continue
            own = dict(values)
            logs[id_] = self._job(id_, {**job, "env": workflow["env"]}, own)
            for key, value in job.get("outputs", {}).items():
                values[f"needs.{id_}.outputs.{key}"] = _fill(value, own)
        return logs

    def _fan_out(self, workflow, values):
        (job,) = workflow["jobs"].values()
        assert job["strategy"]["matrix"] == "${{ fromJSON(inputs.jobs) }}"

        def one(row):
            own = {"matrix.name": row["name"], "join(matrix.cells, ' ')": " ".join(row["cells"])}
            return row["name"], self._job(row["name"], job, values | own)

        with ThreadPoolExecutor() as pool:
            return dict(pool.map(one, json.loads(values["inputs.jobs"])["include"]))

    def _job(self, name, job, values):
        home = self.root / f"{self.runs}-{name}"
        checkout = shutil.copytree(self.repository, home / "checkout")
        files = {"GITHUB_OUTPUT": home / "output", "GITHUB_STEP_SUMMARY": home / "summary"}
        for file in files.values():
            file.touch()
        env = {
            **os.environ,
            **self.env,
            **files,
            **{key: _fill(value, values) for key, value in job["env"].items()},
            "PATH": f"{self.root / 'bin'}{os.pathsep}{os.environ['PATH']}",
            "TVM_MATRIX_CACHE": new_cache(home / ".cache/tvm-matrix"),
        }
        log = ""
        for step in job["steps"]:
            if "uses" in step:
                self._action(step, home, values)
            elif "tvm-matrix" in step["run"]:
                command = ["bash", "-e", "-c", step["run"]]
                done = subprocess.run(
                    command, cwd=checkout, env=env, capture_output=True, text=True
                )
                log += done.stdout + done.stderr
                assert done.returncode == 0, f"{step['run']}\n{log}"
            for line in files["GITHUB_OUTPUT"].read_text().splitlines():
                key, _, value = line.partition("=")
                values[f"steps.{step.get('id')}.outputs.{key}"] = value
        return log + files["GITHUB_STEP_SUMMARY"].read_text()

    def _action(self, step, home, values):
        action, given = step["uses"].partition("@")[0], step["with"]
        if "artifact" not in action:
            return
        given = {key: _fill(value, values) for key, value in given.items()}
        path = home / "checkout" / given["path"]
        artifact = self.root / f"artifacts/{self.runs}/{given.get('name')}"
        if action == "actions/upload-artifact":
            artifact.mkdir(parents=True)
            shutil.copy(path, artifact)
        elif action == "actions/download-artifact":
            shutil.copytree(artifact, path, dirs_exist_ok=True)


def _fill(text, values):
    return re.sub(r"\$\{\{ (.+?) \}\}", lambda found: values[found[1]], text)
