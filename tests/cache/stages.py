# Everything that can change a stage's result is in its key, and a hit repeats what a miss did.
# RUN: %fresh && env PYTHONPATH=%S/Inputs %python %s %S/Inputs/stamp.c %build-stage
import sys
from pathlib import Path

from cached import run, same_as_fresh, settle, steps_computed, write

source, compiler = sys.argv[1], sys.argv[2:]
ARGUMENTS = ["p.yaml", "a.c"]


def build(*flags):
    run(*compiler, source, "-o", "stamp.so", *flags)
    settle()


def calls():
    count = Path("calls").read_text().count("call") if Path("calls").exists() else 0
    Path("calls").unlink(missing_ok=True)
    return count


def expect(mark, *words, env=None, ran=2):
    """One call fills the cache, and one is for the run without it."""
    text, said, warned = same_as_fresh(*ARGUMENTS, *words, env=env, output="out.ll")
    assert mark in text.decode().splitlines()[1], (mark, text)
    assert (said, warned) == ("a report\n", "a.c: warning: stamp: a warning\n")
    assert calls() == ran


write("a.c", "int f(int x) { return x + 1; }\n")
write(
    "p.yaml",
    """params: {word: plain}
stages:
  - frontend
  - opt
  - {use: ./stamp.so, with: {word: "${word}", table: table, folder: folder}}
  - emit-llvm
""",
)
build()
expect("one plain")
expect("one plain", ran=1)

for extra in [[], ["--time"]]:
    Path("beside").unlink()
    done = run("mtlc-run", *ARGUMENTS, "-o", "out.ll", *extra)
    assert calls() == 0 and Path("beside").read_text().startswith("one plain")
assert "stamps" in done.stderr

expect("one other", "--set", "word=other")
expect("var1", env={"STAMP": "var1"})
for path in ["table", "folder/deep/file", "extra"]:
    for text in ["AAA", "BBB"]:
        write(path, text)
        expect(text)
    Path(path).unlink()
    assert "BBB" not in same_as_fresh(*ARGUMENTS, output="out.ll")[0].decode()
    calls()

# A rebuilt stage runs again, but not the steps before it.
build('-DMARK="two"')
assert steps_computed(*ARGUMENTS, "-o", "out.ll") == ["stamp", "emit-llvm"]
expect("two plain")
build('-DMARK="two"')
expect("two plain", ran=1)

for mark in ["lib1", "lib2"]:
    write("mark.c", f'const char *library_mark(void) {{ return "{mark}"; }}')
    run("clang", "-shared", "-fPIC", "mark.c", "-o", "libmark.so")
    if mark == "lib1":
        build("-Wl,--no-as-needed,-rpath,$ORIGIN", "-L.", "-lmark")
    settle()
    expect(mark)

# A stage that is not pure always runs, while the steps round it need not.
build("-DPURE=false")
expect("one plain", ran=4)
assert steps_computed(*ARGUMENTS, "-o", "out.ll") == ["stamp"]
