#!/usr/bin/python3
"""Measures mtlc against its peers. Each bench/suite_NAME.py is a suite."""

import argparse
import importlib
import os
import sys
import tempfile
from pathlib import Path

from harness import Bench, CommandError


def main() -> int:
    here = Path(__file__).resolve().parent
    suites = sorted(path.stem.removeprefix("suite_") for path in here.glob("suite_*.py"))
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    parser.add_argument(
        "suite", nargs="*", help=f"all, or any of {', '.join(suites)}; the default is overview"
    )
    parser.add_argument("--build", type=Path, default=here.parent / "build", help=argparse.SUPPRESS)
    parser.add_argument(
        "--programs",
        action="append",
        type=Path,
        default=[],
        metavar="DIR",
        help="add the programs in this folder; see docs/performance.md",
    )
    parser.add_argument(
        "--only",
        action="append",
        default=[],
        metavar="NAME",
        help="measure only this program; in the overview, a pipeline, an input, or PIPELINE:INPUT",
    )
    parser.add_argument("--pipeline", default="native", help="measure this instead of native")
    parser.add_argument(
        "--repeats",
        type=int,
        default=3,
        help="turns for each rival (default 3); the overview scales its time by this",
    )
    parser.add_argument("-j", "--jobs", type=int, default=len(os.sched_getaffinity(0)))
    arguments = parser.parse_args()
    for name in arguments.suite:
        if name not in [*suites, "all"]:
            parser.error(f"unknown suite '{name}'; choose from {', '.join(suites)}")
    for folder in arguments.programs:
        if not folder.is_dir():
            parser.error(f"'{folder}' is not a folder")
    if arguments.repeats < 1 or arguments.jobs < 1:
        parser.error("--repeats and --jobs must be at least 1")

    os.environ["MTLC_NO_CACHE"] = "1"
    pipeline = Path(arguments.pipeline)
    with tempfile.TemporaryDirectory(prefix="mtlc-bench-") as work:
        bench = Bench(
            build=arguments.build.resolve(),
            work=Path(work),
            repeats=arguments.repeats,
            jobs=arguments.jobs,
            program_folders=[folder.resolve() for folder in arguments.programs],
            only=arguments.only,
            pipeline=str(pipeline.resolve() if pipeline.suffix else pipeline),
        )
        try:
            for name in suites if "all" in arguments.suite else arguments.suite or ["overview"]:
                importlib.import_module(f"suite_{name}").run(bench)
        except CommandError as error:
            print(f"bench: {error}", file=sys.stderr)
            return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
