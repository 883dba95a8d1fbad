#!/usr/bin/env python3
"""Trains the model of the `tune` stage.

The stage itself makes the samples: for each project it wanders among its choices, compiles each
one, and writes down the bytes that it gained or lost. Two small networks then learn the mean gain
and the mean loss of a choice. plugins/tune/model.c describes their inputs and outputs.
"""

import argparse
import json
import os
import sys
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from corpus import CorpusError, Project, debian_corpus, run
from weights import Tensor, write_weights

ROOT = Path(__file__).resolve().parent.parent
SHIPPED = ROOT / "plugins" / "tune" / "tune.safetensors"

# How many times over each project is compiled.
BUDGET = 28
INLINE_KINDS = 3
WIDTH = 64
BATCH = 256
STEPS = {"inline": 400, "switch": 8000}
DECAY = {"inline": 3.0, "switch": 0.5}
# A gain or a loss of more than this many times its scale counts as this much.
LARGEST = 40.0


@dataclass
class Samples:
    """For each: the inputs, which pair of outputs it is about, its gain and its scale."""

    inputs: list[list[float]] = field(default_factory=list)
    pairs: list[int] = field(default_factory=list)
    gains: list[float] = field(default_factory=list)
    scales: list[float] = field(default_factory=list)

    def add(self, inputs: list[float], pair: int, gain: float, scale: float) -> None:
        self.inputs.append(inputs)
        self.pairs.append(pair)
        self.gains.append(gain)
        self.scales.append(scale)


def linkable(project: Project) -> tuple[list[Path], list[str]]:
    """The modules that can be merged, which leaves out a second `main`, and the functions to keep
    public. Those are what no other file uses and half of the rest, so that samples come both from
    code that is compiled as a whole program and from code that is not."""
    modules = []
    defined: dict[str, str] = {}
    used: set[str] = set()
    for module in project.modules:
        words: list[str | Path] = ["llvm-nm-22", "--extern-only", "--format=posix", module]
        listing = run(words) if module.suffix == ".bc" else ""
        symbols = [line.split()[:2] for line in listing.splitlines()]
        strong = {name: kind for name, kind in symbols if kind in "TDBR"}
        if not strong.keys() & defined.keys():
            modules.append(module)
            defined |= strong
            used |= {name for name, kind in symbols if kind == "U"}
    functions = {name for name, kind in defined.items() if kind == "T"}
    return modules, sorted(functions - used) + sorted(functions & used)[::2]


def make_samples(project: Project, mtlc_run: Path, folder: Path) -> Path:
    samples = folder / f"{project.name}.txt"
    if samples.exists():
        return samples
    modules, keep = linkable(project)
    private = {"passes": "globaldce", "whole_program": bool(keep), "keep": keep}
    wander = {"model": "none", "budget": BUDGET, "samples": str(samples)}
    stages = ["frontend", {"use": "opt", "with": private}, {"use": "tune", "with": wander}]
    pipeline = folder / f"{project.name}.yaml"
    pipeline.write_text(json.dumps({"target": "x86_64-pc-linux-gnu", "stages": stages}))
    run([mtlc_run, pipeline, *modules, "-j1", "-o", folder / f"{project.name}.bc"])
    return samples


def read_samples(paths: Sequence[Path]) -> tuple[list[str], dict[str, Samples]]:
    """Gives the heading, which is the model's name, its version and the switches."""
    heading: list[str] = []
    found = {"inline": Samples(), "switch": Samples()}
    for path in paths:
        first, *lines = path.read_text().splitlines()
        if heading and first.split() != heading:
            raise CorpusError(f"{path} is from another version of mtlc; delete {path.parent}")
        heading = first.split()
        for kind, gain, scale, *rest in map(str.split, lines):
            if kind == "inline":
                found[kind].add([*map(float, rest[1:])], int(rest[0]), float(gain), float(scale))
                continue
            switch, recipe, features = int(rest[0]), int(rest[1]), [*map(float, rest[2:])]
            # The outputs are about leaving the default, whichever way the switch is now.
            away = -float(gain) if recipe >> switch & 1 else float(gain)
            for state in (recipe, recipe ^ 1 << switch):
                bits = [float(state >> i & 1) for i in range(len(heading) - 2)]
                found[kind].add(features + bits, switch, away, float(scale))
    return heading, found


def fit(name: str, samples: Samples, unseen: Samples, pairs: int) -> dict[str, Tensor]:
    import torch

    def tensors(given: Samples) -> list[Any]:
        scales = torch.tensor(given.scales)
        gains = torch.tensor(given.gains) / scales
        targets = torch.stack([gains, -gains], 1).clamp(0, LARGEST)
        return [torch.tensor(given.inputs), torch.tensor(given.pairs), targets, scales.sqrt()]

    def deviance(outputs: Any, pair: Any, targets: Any, weights: Any) -> Any:
        """Poisson's, which a mean minimizes whatever the distribution."""
        logarithms = outputs.view(-1, pairs, 2)[torch.arange(len(pair)), pair]
        each = logarithms.exp() - targets * logarithms + torch.xlogy(targets, targets) - targets
        return (each.sum(1) * weights).sum() / weights.sum()

    if not samples.inputs:
        raise CorpusError(f"the code is too small to give any samples for the '{name}' network")
    torch.manual_seed(0)
    torch.set_num_threads(1)
    inputs, *rest = tensors(samples)
    mean, spread = inputs.mean(0), inputs.std(0, unbiased=False).clamp(min=0.5)
    inputs = (inputs - mean) / spread
    widths = [inputs.shape[1], WIDTH, WIDTH, 2 * pairs]
    layers = [torch.nn.Linear(a, b) for a, b in zip(widths, widths[1:], strict=False)]
    network = torch.nn.Sequential(layers[0], torch.nn.ReLU(), layers[1], torch.nn.ReLU(), layers[2])
    pair, targets, _ = rest
    totals = torch.zeros(pairs, 2).index_add(0, pair, targets) + 0.1
    usual = (totals / (pair.bincount(minlength=pairs)[:, None] + 1)).log().flatten()
    layers[2].bias.data = usual.clone()

    decayed = {"params": [layer.weight for layer in layers], "weight_decay": DECAY[name]}
    free = {"params": [layer.bias for layer in layers], "weight_decay": 0.0}
    optimizer = torch.optim.AdamW([decayed, free])
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 0.003, total_steps=STEPS[name])
    for _ in range(STEPS[name]):
        batch = torch.randint(len(inputs), (BATCH,))
        optimizer.zero_grad()
        deviance(network(inputs[batch]), *(column[batch] for column in rest)).backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0)
        optimizer.step()
        schedule.step()

    with torch.no_grad():
        layers[0].weight /= spread
        layers[0].bias -= layers[0].weight @ mean
        for title, given in (("training", samples), ("validation", unseen)):
            if given.inputs:
                raw, *rest = tensors(given)
                blind = deviance(usual.repeat(len(raw), 1), *rest)
                explained = 1 - deviance(network(raw), *rest) / blind
                print(
                    f"tune: {name}: {explained:.0%} of the deviance in {len(raw)} {title} samples"
                )
    result: dict[str, Tensor] = {}
    for index, layer in enumerate(layers):
        for part, tensor in (("weight", layer.weight.T), ("bias", layer.bias)):
            result[f"{name}.{index}.{part}"] = (list(tensor.shape), tensor.flatten().tolist())
    return result


def train(projects: Sequence[Project], mtlc_run: Path, work: Path, jobs: int, output: Path) -> None:
    """Samples that `work` already holds are used again."""
    folder = work.resolve() / "tune"
    folder.mkdir(parents=True, exist_ok=True)
    with ThreadPoolExecutor(jobs) as pool:
        paths = list(pool.map(lambda project: make_samples(project, mtlc_run, folder), projects))
    held = [path for path, project in zip(paths, projects, strict=True) if project.validation]
    (model, version, *switches), seen = read_samples([path for path in paths if path not in held])
    _, unseen = read_samples(held)
    tensors = fit("inline", seen["inline"], unseen["inline"], INLINE_KINDS)
    tensors |= fit("switch", seen["switch"], unseen["switch"], len(switches))
    write_weights(output, model, int(version), tensors, {"switches": " ".join(switches)})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path, help="where the source and the samples are kept")
    parser.add_argument("-j", "--jobs", type=int, default=os.cpu_count() or 1)
    parser.add_argument("-o", "--output", type=Path, default=SHIPPED)
    arguments = parser.parse_args()
    try:
        projects = debian_corpus(arguments.work, arguments.jobs)
        mtlc_run = ROOT / "build" / "bin" / "mtlc-run"
        train(projects, mtlc_run, arguments.work, arguments.jobs, arguments.output)
    except CorpusError as error:
        sys.exit(f"tune.py: {error}")


if __name__ == "__main__":
    main()
