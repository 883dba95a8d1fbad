"""Fuzzes the readers that mtlc has of its own, in the current folder.

BUILD must be configured with -DMTLC_SANITIZE=ON. For a long run, also give it
-DCMAKE_C_FLAGS=-fsanitize=fuzzer-no-link, so that coverage guides the search.
"""

import argparse
import json
import os
import re
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[2]

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("build", type=lambda path: Path(path).resolve())
parser.add_argument("readers", nargs="*", help="the default is all")
parser.add_argument("--seconds", type=int, help="for each reader, in place of a short run")
arguments = parser.parse_args()
BUILD = arguments.build


def build_driver():
    """Links the objects of both commands into bin/, beside links to the rest of the build."""
    Path("bin").mkdir(exist_ok=True)
    for name in ["lib", "share"]:
        Path(name).unlink(missing_ok=True)
        Path(name).symlink_to(BUILD / name)
    for command in ["run", "cc"]:
        objects = (BUILD / f"framework/{command}/CMakeFiles/mtlc-{command}.dir").glob("*.o")
        subprocess.check_call(["ld.lld-22", "-r", *objects, "-o", f"{command}.o"])
        renaming = f"--redefine-sym=main={command}_main"
        subprocess.check_call(["llvm-objcopy-22", renaming, f"{command}.o"])
    wrapped = re.findall(r"__wrap_(\w+)", (HERE / "driver.c").read_text())
    subprocess.check_call(
        ["clang-22", "-g", "-fsanitize=fuzzer,address,undefined", "-fuse-ld=lld", "-D_GNU_SOURCE"]
        + [f"-I{ROOT}/framework/{folder}" for folder in ["base", "host", "include"]]
        + [HERE / "driver.c", "run.o", "cc.o", *(BUILD / "framework").rglob("libmtlc-*.a")]
        + [f"-Wl,--wrap={name}" for name in wrapped]
        + ["-lyaml", "-lxxhash", "-ljansson", "-o", "bin/fuzzer"]
    )


def files(*patterns):
    return lambda: [path.read_bytes() for glob in patterns for path in sorted(ROOT.glob(glob))]


def texts(*seeds):
    return lambda: [seed.encode() for seed in seeds]


def mtlc_run(line, **variables):
    subprocess.run(
        [BUILD / "bin/mtlc-run", *line.split()],
        env=os.environ | variables,
        stdout=subprocess.DEVNULL,
        check=True,
    )


def made_by(line, path):
    def make():
        mtlc_run(line)
        return [Path(path).read_bytes()]

    return make


def cir_modules():
    cut = [text.split(b"//--- main")[0] for text in files("tests/frontend-cir/*.cir")()]
    return [re.sub(rb"(?m)^//.*\n", b"", text) for text in cut]


def cache_entries():
    mtlc_run("tac-stats sum.ir", MTLC_NO_CACHE="0")
    checksum = 16
    return [path.read_bytes()[:-checksum] for path in sorted(Path("cache/entries").glob("*.0"))]


def model(name):
    path = BUILD / f"share/mtlc/models/{name}.safetensors"
    return {"seeds": lambda: [path.read_bytes()[:2048]], "tail": str(path), "runs": 30}


def with_lines(*stages, **options):
    """A pipeline in which each "N" among the last stage's options is line N of the input."""
    steps = [*stages[:-1], {"use": stages[-1], "with": options}]
    pipeline = {"target": "x86_64-linux-gnu", "params": dict.fromkeys("123456"), "stages": steps}
    return re.sub(r'"(\d)"(?!:)', r'"${\1}"', json.dumps(pipeline))


@dataclass
class Reader:
    command: str
    input: str
    seeds: Callable[[], list[bytes]]
    runs: int = 150
    tail: str = ""


FIXED = {
    "sum.ir": (ROOT / "examples/tac/sum.ir").read_text(),
    "f.ll": "define i8 @f(i8 %a) {\n%b = mul i8 %a, 3\n%c = sub i8 %b, %a\nret i8 %c\n}\n",
    "f.c": "",
    "tree.c": "struct s { int a[2]; struct s *p; } g = {{1}, &g};\n"
    "int f(int n) { while (n--) switch (n) { case 1: g.p->a[n] /= 2.5; } return f(n); }",
    "cir.yaml": "stages: [frontend-cir]",
    "saved-tac.yaml": "{input_form: tac, stages: [tac-opt, lower-tac]}",
    "rules.yaml": "stages: [frontend, {use: ml-rewrite, with: {rules: input, model: none}}]",
    "ml.yaml": "stages: [frontend, {use: ml-rewrite, with: {model: input, rules: none}}]",
    "tune.yaml": "stages: [frontend, {use: tune, with: {model: input, budget: 1}}, emit-x86]",
    "to-tree.yaml": "{target: x86_64-linux-gnu, stages: [frontend, structure]}",
    "saved-tree.yaml": "{input_form: tree, stages: [emit-c]}",
    "to-tac.yaml": "stages: [frontend-tac]",
    "sweep.yaml": "{matrix: {a: [b, c], d: [e, f]}, sweep: {programs: a}, stages: [tac-optimize]}",
    "tuning.yaml": with_lines("frontend", "apply-tuning", inline=["1", "2"], recipes=["3", "4"]),
    "kernel.yaml": with_lines("run-kernel", args=["1", "2", "3"], expect="4", grid="5", block="6"),
}
READERS = {
    "pipeline": Reader(
        "mtlc-run ./input sum.ir --dry-run",
        "input",
        files("pipelines/tac-*.yaml", "tests/fuzz/Inputs/*.yaml"),
        400,
    ),
    "cir": Reader("mtlc-run cir.yaml input.cir -o /dev/null -- -g", "input.cir", cir_modules, 400),
    "tac": Reader("mtlc-run tac-optimize input", "input", files("examples/tac/*.ir")),
    "saved-tac": Reader(
        "mtlc-run saved-tac.yaml input", "input", made_by("to-tac.yaml sum.ir -o saved", "saved")
    ),
    "saved-tree": Reader(
        "mtlc-run saved-tree.yaml input",
        "input",
        made_by("to-tree.yaml tree.c -o saved -- -O0", "saved"),
    ),
    "rules": Reader(
        "mtlc-run rules.yaml f.ll",
        "input",
        lambda: [
            b"mtlc-rules 1\n" + line
            for line in files("plugins/ml-rewrite/rules.txt")()[0].splitlines()[::4]
        ],
    ),
    "ml-model": Reader("mtlc-run ml.yaml f.ll", "input", **model("ml-rewrite")),
    "tune-model": Reader("mtlc-run tune.yaml f.ll -o /dev/null", "input", **model("tune")),
    "cache": Reader("mtlc-run tac-stats sum.ir", "cache", cache_entries, 300),
    "results": Reader(
        "mtlc-run --merge input -o merged/",
        "input",
        made_by("sweep.yaml sum.ir -o shard.json", "shard.json"),
    ),
    "tuning": Reader(
        "mtlc-run tuning.yaml f.ll", "--set", texts("1 f\n2 f g\nf -licm\ng +early-select")
    ),
    "kernel": Reader(
        "mtlc-run kernel.yaml sum.ir --dry-run",
        "--set",
        texts(
            "int n = 1 << 4\nvalue float4 v[1] = {1, -2.5, n % 3 ? 1 : 0, sum(k, 3, k * i)}\n"
            "half x[n] = max(random(), i)\nx = x[i] * v[0]\nn / 4\n4"
        ),
        300,
    ),
    "cc": Reader(
        "mtlc-cc -### @input",
        "input",
        texts(
            "-c f.c -o 'a b.o' -MD -MF d -O2 --mtlc-set=cpu=skylake",
            '-x c "f.c" -x none -lm -Wl,-z,now -- f.ll',
            "-E -r -S -v -flto -fsanitize=address -",
        ),
        60,
    ),
}


def fuzz(name, reader):
    corpus = Path(f"corpus-{name}")
    corpus.mkdir(exist_ok=True)
    for i, seed in enumerate(reader.seeds()):
        (corpus / f"seed-{i}").write_bytes(seed)
    variables = {"FUZZ_COMMAND": reader.command, "FUZZ_INPUT": reader.input}
    variables |= {"FUZZ_TAIL": reader.tail} if reader.tail else {}
    variables["MTLC_NO_CACHE"] = "0" if reader.input == "cache" else "1"
    length = f"-max_total_time={arguments.seconds}" if arguments.seconds else f"-runs={reader.runs}"
    Path("accepted").unlink(missing_ok=True)
    done = subprocess.run(
        ["bin/fuzzer", corpus, length, "-seed=1", "-keep_seed=1", "-close_fd_mask=3"]
        + ["-print_funcs=0", f"-artifact_prefix={name}-"],
        env=os.environ | variables,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        errors="replace",
    )
    # A fork that crashes leaves its input, whatever the fuzzer's exit code.
    crashes = list(Path().glob(f"{name}-crash-*"))
    ok = done.returncode == 0 and Path("accepted").exists() and not crashes
    print(
        name, done.stderr.splitlines()[-1] if ok else f"FAILED\n{done.stderr[-4000:]}", flush=True
    )
    return ok


os.environ.update(MTLC_CACHE_DIR="cache", MTLC_NO_CACHE="1", TMPDIR=os.getcwd())
build_driver()
for name, text in FIXED.items():
    Path(name).write_text(text)
results = [fuzz(name, READERS[name]) for name in arguments.readers or READERS]
sys.exit(not all(results))
