# RUN: %fresh && %build-stage %S/Inputs/probe.c -o probe.so && cp %S/Inputs/loop.ll .
# RUN: %python %s
"""A mistake anywhere in a sweep is refused before any variant is built."""

from pathlib import Path

from sweeps import measure, probe, run, write

TEN = list("0123456789")
STAGES = ["frontend", probe("${a}"), "emit-llvm"]
GOOD = {"inputs": ["loop.ll"], "matrix": {"a": ["x", "y"]}, "stages": STAGES}
LEVEL = [*STAGES[:2], {"use": "opt", "with": {"level": "${level}"}}, "emit-llvm"]
NAMED = {"a": [{"name": "x", "file": "loop.ll"}, {"name": "y", "file": "loop.ll"}]}
write("inner.yaml", matrix={"b": ["1"]}, stages=["opt"])
Path("old.json").write_text("old")


def when(**values):
    return ["frontend", {**probe(), "with": {}, "when": values}, "emit-llvm"]


CASES = [
    (
        {"matrix": dict.fromkeys("abcdef", TEN)},
        [],
        "1000000 variants (10 x 10 x 10 x 10 x 10 x 10)",
    ),
    ({"matrix": {"a": TEN} | {f"b{i}": TEN for i in range(63)}}, [], "1e+64 variants"),
    ({"matrix": {f"b{i}": ["1"] for i in range(65)}}, [], "limit of 64 axes"),
    ({"matrix": ["a"]}, [], "'matrix' must be a map"),
    ({"matrix": {"a": []}}, [], "'a' has no values"),
    ({"matrix": {"a": {"x": "y"}}}, [], "the values of 'a' must be a list"),
    ({"matrix": {"a": ["x", "y", "x"]}}, [], "'a' has the value 'x' twice"),
    ({"matrix": {"a": [{"file": "x"}]}}, [], "needs a 'name'"),
    ({"matrix": {"a": ["x"], "b": ["${a}"]}}, [], "cannot depend on an axis"),
    ({"matrix": {"a=b": ["x"]}}, [], "a name without '='"),
    ({"matrix": NAMED, "inputs": "${a.fil}"}, [], "did you mean 'a.file'"),
    ({"matrix": NAMED}, ["--set", "a=z"], "unknown value of 'a' 'z'"),
    ({"matrix": NAMED, "inputs": "${a.file}"}, ["loop.ll"], "would replace those of every 'a'"),
    ({"inputs": ["*.c"]}, [], "no file matches '*.c'"),
    ({"output": "app"}, [], "'a=x' and 'a=y' would both write 'app'; put ${a} in the output"),
    ({"matrix": {"a": TEN, "b": TEN}, "output": "${a}.ll"}, [], "put ${b} in the output"),
    ({"matrix": {"a": ["1", "11"], "b": ["1", "11"]}, "output": "${a}${b}"}, [], "write '111'"),
    ({"output": "${a}/../out.ll"}, [], "would both write 'out.ll'"),
    ({"matrix": {"a": ["x", "loop"]}, "output": "${a}.ll"}, [], "is also an input"),
    ({"matrix": {"a": TEN, "level": ["O1", "02"]}, "stages": LEVEL}, [], "unknown level '02'"),
    (
        {"matrix": {"a": TEN, "b": TEN, "level": ["O1", "O2", "O9"]}, "stages": LEVEL},
        [],
        "note: in the variant a=2 b=2 level=O9",
    ),
    ({"stages": when(a="z")}, [], "unknown value of 'a' 'z'"),
    ({"stages": when(a="x")}, ["--set", "a=z"], "unknown value of 'a' 'z'"),
    ({"stages": when(b="x")}, [], "unknown param 'b'"),
    ({"stages": [*STAGES[:2], "inner.yaml"]}, [], "an included file cannot have a 'matrix'"),
    ({"stages": [*STAGES[:2], measure(stdin="lost.txt")]}, [], "cannot read 'lost.txt'"),
    ({"sweep": {"contrl": {}}}, [], "did you mean 'control'"),
    ({"sweep": {"control": {"b": "x"}}}, [], "unknown axis 'b'"),
    ({"sweep": {"control": {"a": "z"}}}, [], "unknown value of 'a' 'z'"),
    ({"sweep": {"programs": ["a"], "control": {"a": "x"}}}, [], "each program has its own"),
    ({"sweep": {"timeout": "soon"}}, [], "not 'soon'"),
    ({}, ["--timeout", "0"], "not '0'"),
    ({}, ["--memory", "4 tons"], "not '4 tons'"),
    ({}, ["--results", "out.xlsx"], "end it in .html, .csv, .json or .txt"),
    ({}, ["--results", "no/such/out.json"], "cannot write"),
    ({}, ["--dump-after", "probe"], "this needs one variant, but the matrix has 2"),
    *(({}, ["--shard", text], "--shard takes K/N") for text in ["0/2", "3/2", "1", "1/2x", "-1/2"]),
    ({}, ["--slurm", "many"], "--slurm takes a number"),
    ({}, ["--slurm", "2", "--shard", "1/2"], "takes no --shard"),
    ({}, ["--sbatch=--time=1"], "does nothing without --slurm"),
]

for change, words, message in CASES:
    printed = run(write(**GOOD | change), *words, "--results", "old.json", code=2)
    assert message in printed, (change, words, printed)

printed = run(write(**GOOD | {"matrix": {"a": ["loop.ll", "lost.ll"]}, "inputs": "${a}"}), code=1)
assert "cannot read 'lost.ll'" in printed, printed
assert not Path("calls.log").exists() and Path("old.json").read_text() == "old"
run(write(**GOOD))
assert Path("calls.log").exists()
