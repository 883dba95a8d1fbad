"""matrix.py ROW...: every front end through these rows of PIPELINES.

Each pair either gives a result that prints 42 when it is run, or is refused with exit code 2 before
anything runs. Only the tables say which.
"""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).parent
KERNELS = ["answer.cl", "answer.cu"]
# Both kinds of bitcode are made here, and `builder` is a program that uses the C API.
PROGRAMS = ["answer.c", "answer.cpp", "answer.ll", "neutral.bc", "x86.bc", "answer.cir"]
PROGRAMS += ["answer.mlir", "answer.ir", "answer.adb", "builder"]
NO_LINES = ["answer.ll", "neutral.bc"]


def output_of(*words):
    done = subprocess.run(words, capture_output=True, text=True, stdin=subprocess.DEVNULL)
    assert done.returncode == 0, (words, done.returncode, done.stdout, done.stderr)
    return done.stdout


def run_by(*runner):
    return lambda front, path: output_of(*runner, f"./{path}")


def compiled_by(*compiler):
    def run(front, path):
        output_of(*compiler, "-w", path, "-o", "compiled", *(["-lgnat"] if ".adb" in front else []))
        return output_of("./compiled")

    return run


def launch(front, path):
    if front not in KERNELS and path.endswith(".ptx"):
        # The tests' PTX machine cannot print.
        return (
            "42"
            if re.search(r"vprintf.*\.entry \w*main", Path(path).read_text(), re.DOTALL)
            else ""
        )
    if front not in KERNELS:
        return output_of("mtlc-launch", path, "grid=1", "block=1", "repeats=0")
    options = ["args=int out[1]", "grid=1", "block=1", "repeats=0", "show=out"]
    return output_of("mtlc-launch", path, *options)


def check_symbols(front, path):
    """Nothing runs a symbol table, so it is checked as the tests of to-goto check one."""
    output_of(sys.executable, HERE / "../../to-goto/Inputs/symtab.py", path)
    return "42" if "main" in json.loads(Path(path).read_text())["symbolTable"] else ""


def holds(check):
    """For a result that cannot be run."""
    return lambda front, path: "42" if check(front, Path(path).read_text()) else ""


def but(fronts, *refused):
    return [front for front in fronts if front not in refused]


ELSEWHERE = but(PROGRAMS, "x86.bc", "answer.adb")
ON_GPU = but(ELSEWHERE, "answer.cir")
# The pipeline with its words, the result's ending, the front ends that it takes, and the runner.
PIPELINES = {
    "native": ("native", "", PROGRAMS, run_by()),
    "whole": ("native --set whole_program=true", "", PROGRAMS, run_by()),
    "clang-O2": ("clang-O2", "", PROGRAMS, run_by()),
    "quick": ("quick", "", PROGRAMS, run_by()),
    "quick-1": ("quick --set level=1", "", PROGRAMS, run_by()),
    "size": ("size --set budget=1", "", PROGRAMS, run_by()),
    "ml": ("ml", "", PROGRAMS, run_by()),
    "arm64": ("arm64 -- -g", "", ELSEWHERE, run_by("qemu-aarch64")),
    "windows": ("windows -- -g", ".exe", ELSEWHERE, run_by("wine")),
    "ptx": ("ptx", ".ptx", ON_GPU + KERNELS, launch),
    "spirv": ("spirv -- -g", ".spv", [*ON_GPU, "answer.cl"], launch),
    "to-llvm": ("to-llvm", ".ll", PROGRAMS + KERNELS, compiled_by("clang")),
    "to-c": ("to-c", ".c", PROGRAMS, compiled_by("gcc")),
    "to-goto": ("to-goto", ".json_symtab", PROGRAMS, check_symbols),
    "statements": (
        "statements",
        ".txt",
        PROGRAMS + KERNELS,
        holds(lambda f, text: "add" in text),
    ),
    "tac-run": ("tac-run", ".json", ["answer.ir"], lambda front, path: Path(path).read_text()),
}


def prepare():
    for source in HERE.glob("answer.*"):
        shutil.copy(source, ".")
    shutil.copy("answer.c", "answer.cpp")
    output_of("llvm-as", "answer.ll", "-o", "neutral.bc")
    output_of("clang", "-g", "-O1", "-c", "-emit-llvm", "answer.c", "-o", "x86.bc")


def build(front, words, path):
    pipeline, _, flags = words.partition(" -- ")
    name, *options = pipeline.split()
    Path(path).unlink(missing_ok=True)
    if front == "builder":
        params = dict(option.split("=") for option in options[1::2])
        Path("p.yaml").write_text(json.dumps({"stages": [{"use": name, "with": params}]}))
        command = ["./builder", "p.yaml", path, *flags.split()]
    else:
        command = ["mtlc-run", name, front, "-o", path, "--time", *options, "--", *flags.split()]
    return subprocess.run(command, capture_output=True, text=True)


def try_pair(front, row):
    words, ending, takes, run = PIPELINES[row]
    path = f"out{ending}"
    done = build(front, words, path)
    if front not in takes:
        # The API has no exit codes. A run that had begun would have printed its times.
        assert done.returncode == (1 if front == "builder" else 2), done.stderr
        assert len(done.stderr.splitlines()) == 1 and not Path(path).exists(), done.stderr
    elif row == "statements" and front in NO_LINES:
        assert done.returncode == 1 and "make it with -g" in done.stderr, done.stderr
    else:
        assert done.returncode == 0, done.stderr
        if front in KERNELS and row == "to-llvm":
            output_of("llvm-as", path)
        else:
            printed = run(front, path)
            assert re.search(r"\b42\b", printed), printed


def main():
    prepare()
    failures = []
    for row in sys.argv[1:]:
        for front in PROGRAMS + KERNELS:
            try:
                try_pair(front, row)
            except AssertionError as failure:
                failures.append(f"{front} through {row}: {str(failure)[:600]}")
    sys.exit("\n".join(failures) or None)


if __name__ == "__main__":
    main()
