# RUN: %fresh && env PYTHONPATH=%S/Inputs %python %s
"""The interpreter against native code: each call refines to what clang's code printed, and to
nothing else."""

import subprocess
from pathlib import Path

from programs import Program
from verdicts import check

functions, calls = "", []
for seed in range(120):
    program = Program(seed, [8, 16, 32, 64][seed % 4], size=10, defined=True)
    functions += program.text(f"f{seed}")
    for _ in range(3):
        kind = program.type
        given = f"{kind} {program.number()}, {kind} {program.number()}"
        calls.append((kind, f"call {kind} @f{seed}({given})"))

main = '@format = constant [6 x i8] c"%llu\\0A\\00"\ndeclare i32 @printf(ptr, ...)\n'
main += "define i32 @main() {\n"
for i, (kind, call) in enumerate(calls):
    main += (
        f"%r{i} = {call}\n%w{i} = {'bitcast' if kind == 'i64' else 'zext'} {kind} %r{i} to i64\n"
    )
    main += f"call i32 (ptr, ...) @printf(ptr @format, i64 %w{i})\n"
Path("main.ll").write_text(functions + main + "ret i32 0\n}\n")
subprocess.run(["clang", "-w", "main.ll", "-o", "main", "-lm"], check=True)
results = subprocess.check_output(["./main"], text=True).split()

pairs = functions
for i, ((kind, call), result) in enumerate(zip(calls, results, strict=True)):
    for name, value in ((f"_same{i}", int(result)), (f"_other{i}", int(result) ^ 1)):
        pairs += f"define {kind} @src{name}() {{\n%r = {call}\nret {kind} %r\n}}\n"
        pairs += f"define {kind} @tgt{name}() {{\nret {kind} {value}\n}}\n"
verdicts = check(pairs)
assert len(verdicts) == 2 * len(calls)
for name, (verdict, details) in verdicts.items():
    assert verdict == ("proven" if "same" in name else "refuted"), (name, verdict, details)
