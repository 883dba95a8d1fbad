# UNSUPPORTED: sanitized
# RUN: %fresh && mkdir own
# RUN: %build-stage %{root}/examples/count-calls/count_calls.c -o own/count-calls.so
# RUN: %python %s %{root}
"""A real validator, given the schema, agrees with mtlc-run on what is a pipeline."""

import json
import os
import subprocess
import sys
from pathlib import Path

import yaml
from jsonschema import Draft7Validator

root = Path(sys.argv[1])
os.environ["MTLC_PLUGIN_PATH"] = str(Path("own").resolve())
schema = json.loads(subprocess.check_output(["mtlc-run", "--schema"]))
Draft7Validator.check_schema(schema)
validator = Draft7Validator(schema)

shipped = [
    path
    for folder in ["pipelines", "examples", "plugins", "framework"]
    for path in (root / folder).rglob("*.yaml")
    if "build" not in path.relative_to(root).parts
]
assert len(shipped) > 30
for path in shipped:
    errors = [error.message for error in validator.iter_errors(yaml.safe_load(path.read_text()))]
    assert not errors, (path, errors)


def step(text):
    return f"params: {{p: O1, n: 3}}\nstages: [frontend, {text}]"


def top(text):
    return f"{text}\nstages: [frontend]"


GOOD = [
    step("{use: opt, with: {level: O1, explain: yes, keep: main, passes: }}"),
    step("{use: opt, with: {level: '${p}', explain: 'on', keep: [a, 1]}}"),
    step("{use: split, with: {part_size: '${n}00', inline_size: '7'}}"),
    step("{use: emit-x86, with: {align_loops: 32}}"),
    step("{use: emit-spirv, with: {version: 1.1, opencl: 2.0}}"),
    step("{use: measure, with: {generate: true}}"),
    step("{use: [opt, merge], when: {p: [O1, O2]}, if_output: .o, verify: true}"),
    step("{use: opt, validate: {unroll: 4}, on_refuted: revert}"),
    step("{use: optimize, with: {explain: true}}"),
    step("{use: count-calls, with: {at_least: 2}}"),
    step("own/count-calls.so"),
    top("target: {triple: x86_64-pc-linux-gnu, cpu: haswell}"),
    top("target: aarch64-linux-gnu\nflags: -g\nparams:\nmatrix:\nsweep:"),
    top("matrix: {a: [1, [2, 3]], b: [{name: x, y: [1]}]}\nsweep: {control: {a: 1}, timeout: 5}"),
]
BAD = [
    "description: no stages",
    "stages: []",
    "stages: frontend",
    "[frontend]",
    step("optt"),
    step("{with: {level: O1}}"),
    step("{use: opt, whit: {}}"),
    step("{use: opt, with: [level]}"),
    step("{use: opt, with: {levl: O1}}"),
    step("{use: opt, with: {level: O7}}"),
    step("{use: opt, with: {level: [O1]}}"),
    step("{use: opt, with: {explain: perhaps}}"),
    step("{use: opt, with: {keep: {a: b}}}"),
    step("{use: merge, with: {level: O1}}"),
    step("{use: split, with: {part_size: 0}}"),
    step("{use: split, with: {part_size: 1.5}}"),
    step("{use: split, with: {part_size: big}}"),
    step("{use: emit-x86, with: {align_loops: 3}}"),
    step("{use: opt, verify: 2}"),
    step("{use: opt, validate: {unrol: 4}}"),
    step("{use: opt, validate: true, on_refuted: ignore}"),
    step("{use: optimize, with: {level: O1}}"),
    step("{use: optimize, with: {explain: perhaps}}"),
    step("{use: count-calls, with: {at_most: 2}}"),
    step("[opt]"),
    top("input: [a.c]"),
    top("output: [a, b]"),
    top("target: {tripel: x}"),
    top("matrix: {a: []}"),
    top("matrix: {a: [{y: 1}]}"),
    top("matrix: {a: [1]}\nsweep: {contrl: {a: 1}}"),
]
for text in GOOD + BAD:
    Path("case.yaml").write_text(text)
    host = subprocess.run(["mtlc-run", "case.yaml", "--dry-run"], capture_output=True, text=True)
    assert host.returncode == (0 if text in GOOD else 2), (text, host.stderr)
    assert validator.is_valid(yaml.safe_load(text)) == (text in GOOD), text

del os.environ["MTLC_PLUGIN_PATH"]
assert b"count-calls" not in subprocess.check_output(["mtlc-run", "--schema"])
