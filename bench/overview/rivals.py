"""The commands that race: each of mtlc's interfaces, and the peers."""

import shlex
import shutil
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import suite_mlir
from harness import ROOT, Bench, Command, Word, make_command, shell_pipe
from programs import Program
from suite_native import peer_build

from overview.inputs import Made


@dataclass(frozen=True)
class Job:
    bench: Bench
    pipeline: str
    params: Sequence[str]
    made: Made
    output: Path  # in a folder that is this rival's alone


Rival = Callable[[Job], Command]


def mtlc_run(job: Job) -> Command:
    words: list[Word] = [job.bench.mtlc_run, job.pipeline, *job.made.sources, "-o", job.output]
    return Command([*words, "-j", str(job.bench.jobs), *(f"--set={each}" for each in job.params)])


def mtlc_cc(job: Job) -> Command:
    name = "mtlc-c++" if job.made.sources[0].suffix == ".cpp" else "mtlc-cc"
    words: list[Word] = [job.bench.build / "bin" / name, f"--mtlc-pipeline={job.pipeline}"]
    words += [f"--mtlc-set={each}" for each in job.params] + ["-c"] * (job.output.suffix == ".o")
    return Command(
        [*words, *job.made.sources, "-o", job.output], variables={"MTLC_JOBS": str(job.bench.jobs)}
    )


def c_api(job: Job) -> Command:
    """mtlc_run_pipeline takes its inputs from the file, so they are added to a copy."""
    folder = shutil.copytree(job.bench.pipelines, job.output.parent / "pipelines")
    with open(folder / f"{job.pipeline}.yaml", "a") as file:
        file.write("inputs:\n" + "".join(f"  - {source}\n" for source in job.made.sources))
    client = job.bench.api_client(ROOT / "bench" / "overview" / "run_pipeline.c")
    return Command([client, file.name, job.output, str(job.bench.jobs), *job.params])


def pebble(job: Job) -> Command:
    """The example language, whose compiler uses the builder."""
    folder = ROOT / "examples" / "pebble"
    client = job.bench.api_client(folder / "pebble.c", folder / "main.c")
    return Command([client, *job.made.sources, *job.params, "-o", job.output])


def tool(template: str) -> Rival:
    """IN, TWIN and OUT stand for the files."""

    def rival(job: Job) -> Command:
        files = {"IN": job.made.sources[0], "TWIN": job.made.twin or "", "OUT": job.output}
        return Command([files.get(word, word) for word in template.split()], job.output.parent)

    return rival


def under_make(compiler: str) -> Rival:
    def rival(job: Job) -> Command:
        program = Program("", job.output.parent, list(job.made.sources), [], [], None, True)
        return peer_build(job.bench, compiler, program, job.output)

    return rival


def mlir_tools(job: Job) -> Command:
    return suite_mlir.chain(job.made.sources[0], suite_mlir.TO_LLVM, job.output)


def sweep_script(job: Job) -> Command:
    """What pipelines/sweep.yaml does, with the front end run once."""
    tried = "function(sroa,loop(loop-rotate),loop-unroll<O3;partial;runtime>)"
    front_end = ["clang-22", "-O2", "-Xclang", "-disable-llvm-passes", "-emit-llvm", "-c"]
    rules = {}
    for level in ("O2", "O3"):
        halves = [f"thinlto-pre-link<{level}>", f"thinlto<{level}>"]
        orders = [halves] + [[*halves[:place], tried, *halves[place:]] for place in range(3)]
        for number, passes in enumerate(orders):
            name = f"./{level}-{number}"
            optimize = ["opt-22", f"-passes={','.join(passes)}", "input.bc"]
            build = ["clang-22", "-O2", "-Xclang", "-disable-llvm-passes", "-xir", "-", "-o", name]
            steps = [shell_pipe([optimize, build]), f"size {name}", *[name] * 5]
            rules[f"{name}: input.bc"] = " && ".join(steps)
    goals = " ".join(rule.split(":")[0] for rule in rules)
    rules["input.bc:"] = shlex.join([*front_end, str(job.made.sources[0])])
    return make_command(job.bench, job.output.parent / "Makefile", {f"all: {goals}": "", **rules})
