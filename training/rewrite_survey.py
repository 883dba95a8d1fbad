"""Runs the ml-survey stage, and reads what it writes."""

import json
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import NotRequired, TypedDict

from corpus import Project, run

PIPELINE = Path(__file__).resolve().with_name("survey.yaml")


class Proposal(TypedDict):
    """Efforts are in the stage's counted units, of about a nanosecond."""

    kind: str
    anchor: int
    rows: list[int]
    estimate: int
    saved: int
    unwind_saved: NotRequired[int]
    rule: NotRequired[str]
    # Of a search.
    searching: NotRequired[int]
    proving: NotRequired[int]
    solver_work: NotRequired[int]
    # Of a search that found something.
    rewrite: NotRequired[str]
    input_bits: NotRequired[list[int]]
    shape: NotRequired[int]


@dataclass(frozen=True)
class Function:
    project: Project
    # For each instruction: its rows of the table, then the three instructions that it reads.
    nodes: list[list[int]]
    proposals: list[Proposal]


@dataclass(frozen=True)
class Surveyor:
    mtlc_run: Path
    work: Path
    jobs: int
    resume: bool

    def survey(self, projects: Sequence[Project], params: Mapping[str, str]) -> list[Function]:
        settings = [f"--set={name}={value}" for name, value in params.items()]
        folder = self.work / params["of"]
        folder.mkdir(parents=True, exist_ok=True)

        def survey_one(job: tuple[int, Project, Path]) -> list[Function]:
            index, project, module = job
            output = folder / f"{index}-{project.name}-{module.stem}.json"
            if not (self.resume and output.exists()):
                run([self.mtlc_run, PIPELINE, module, "-o", output, "-j1", *settings])
            with output.open() as lines:
                return [Function(project, **json.loads(line)) for line in lines]

        modules = [(project, module) for project in projects for module in project.modules]
        with ThreadPoolExecutor(self.jobs) as pool:
            found = pool.map(survey_one, [(index, *pair) for index, pair in enumerate(modules)])
            return [function for functions in found for function in functions]
