#!/usr/bin/python3
"""Rebuilds the data, rules and models of ml-rewrite and tune, from Debian's code or your own."""

import argparse
import importlib.util
import os
import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import rewrite_rules
import tune
from corpus import CorpusError, Project, debian_corpus, own_corpus
from rewrite_survey import Function, Surveyor
from weights import replace_file

ROOT = Path(__file__).resolve().parent.parent
MANY_PROJECTS = 10


def train_rewrite(
    projects: Sequence[Project], surveyor: Surveyor, output: Path, epochs: int
) -> None:
    # PyTorch takes seconds to load, which --help should not wait for.
    import rewrite_network

    def learned_from(functions: Sequence[Function]) -> list[Function]:
        return [function for function in functions if not function.project.validation]

    print(f"searching {sum(len(project.modules) for project in projects)} modules", flush=True)
    searches = surveyor.survey(projects, {"of": "search"})

    print("making rules of what was found", flush=True)
    mined = rewrite_rules.mine(
        learned_from(searches), surveyor.mtlc_run, surveyor.work, surveyor.jobs
    )
    all_rules = surveyor.work / "all-rules.txt"
    replace_file(all_rules, rewrite_rules.rules_text(mined))

    print(f"measuring the moves and {len(mined)} rules", flush=True)
    moves = surveyor.survey(projects, {"of": "moves", "rules": str(all_rules)})
    tallies = rewrite_rules.tally_rules(learned_from(moves))
    # Among many projects, a rule that only one has use for is unlikely to serve any other.
    least_projects = 2 if len(projects) >= MANY_PROJECTS else 1
    names = [name for name in mined if tallies[name].pays(least_projects)]
    names.sort(key=lambda name: -sum(tallies[name].savings))
    rules = {name: mined[name] for name in names}

    functions = []
    for searched, moved in zip(searches, moves, strict=True):
        kept = [p for p in moved.proposals if "rule" not in p or p["rule"] in rules]
        if searched.proposals or kept:
            functions.append(replace(searched, proposals=searched.proposals + kept))
    training = learned_from(functions)
    if not training:
        raise CorpusError("the code has nothing to rewrite, so there is nothing to learn from")
    count = sum(len(function.proposals) for function in training)
    print(f"training on {count} proposals in {len(training)} functions", flush=True)
    weights = rewrite_network.fit(training, [f for f in functions if f.project.validation], epochs)

    model = output / "ml-rewrite.safetensors"
    rewrite_network.save(weights, model, [p.name for p in projects if not p.validation])
    replace_file(output / "rules.txt", rewrite_rules.rules_text(rules, tallies))
    print(f"wrote {model}, and {len(rules)} rules to {output / 'rules.txt'}")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, epilog="Compiler flags for your code, such as -I and -D, go after --."
    )
    parser.add_argument("code", nargs="*", type=Path, help="files or folders of C, C++ or LLVM IR")
    parser.add_argument(
        "-o",
        "--output",
        type=Path,
        help="a folder; with no code, the default is the shipped files'",
    )
    parser.add_argument("--build", type=Path, default=ROOT / "build", help="or an installation")
    parser.add_argument("--work", type=Path, default=ROOT / "build" / "training")
    parser.add_argument("-j", "--jobs", type=int, default=os.cpu_count() or 1)
    parser.add_argument("--only", choices=["ml-rewrite", "tune"], help="train for this stage alone")
    parser.add_argument("--epochs", type=int, default=8, help="of ml-rewrite's network")
    parser.add_argument(
        "--resume", action="store_true", help="keep the measurements that --work holds"
    )
    split = sys.argv.index("--") if "--" in sys.argv else len(sys.argv)
    arguments = parser.parse_args(sys.argv[1:split])
    mtlc_run = arguments.build.resolve() / "bin" / "mtlc-run"
    if arguments.code and not arguments.output:
        parser.error("say with -o where the model and the rules for your code are to go")
    if min(arguments.jobs, arguments.epochs) < 1:
        parser.error("--jobs and --epochs must be at least 1")
    if not mtlc_run.exists():
        parser.error(f"there is no {mtlc_run}; run ./dev build, or name another with --build")
    if not importlib.util.find_spec("torch"):
        parser.error("PyTorch is missing; install python3-torch, or pytorch from conda-forge")
    work, jobs = arguments.work.resolve(), arguments.jobs
    output = arguments.output or ROOT / "plugins" / "ml-rewrite"
    try:
        output.mkdir(parents=True, exist_ok=True)
        if arguments.code:
            projects = own_corpus(arguments.code, sys.argv[split + 1 :], work, jobs)
        else:
            projects = debian_corpus(work, jobs)
        if arguments.only != "tune":
            surveyor = Surveyor(mtlc_run, work, jobs, arguments.resume)
            train_rewrite(projects, surveyor, output, arguments.epochs)
        if arguments.only != "ml-rewrite":
            for stale in [] if arguments.resume else (work / "tune").glob("*.txt"):
                stale.unlink()
            model = output / tune.SHIPPED.name if arguments.output else tune.SHIPPED
            tune.train(projects, mtlc_run, work, jobs, model)
            print(f"wrote {model}")
    except (CorpusError, OSError) as error:
        sys.exit(f"{parser.prog}: {error}")


if __name__ == "__main__":
    main()
