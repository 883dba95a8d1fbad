# RUN: %fresh && %build-stage %S/Inputs/probe.c -o probe.so && cp %S/Inputs/subject.c .
# RUN: %python %s
"""Programs are checked against the control, take turns, and get honest intervals."""

import math
import statistics
from pathlib import Path

from sweeps import measure, probe, processes_here, sweep, take_lines, write


def attempt(knobs, code, axes=None, control=None, **options):
    write(
        inputs=["subject.c"],
        matrix={"how": knobs} | (axes or {}),
        sweep=control or {},
        stages=["frontend", probe(), "emit-x86", "link", measure(**{"repeats": 2} | options)],
    )
    take_lines("runs.log")
    return sweep("sweep.yaml", code=code)[0]


def expect(row, status, message):
    assert (row["status"], row["message"]) == (status, message), row
    assert ("run_seconds" in row["metrics"]) == (status == "ok") and row["metrics"]["code_bytes"]


rows = attempt(list("012357"), code=1)
expect(rows["0"], "ok", "")
expect(rows["7"], "ok", "")
line = 'line 2 of standard output has "the answer is 41" where the control has "the answer is 42"'
expect(rows["1"], "wrong", line)
expect(rows["2"], "wrong", "the exit code is 1, and the control's is 0")
expect(rows["3"], "run-failed", "the program was killed (Aborted)")
expect(rows["5"], "wrong", 'line 1 of standard error has "oops" where the control has "fine"')
assert rows["7"]["run"]["checked"] == ["standard output", "standard error", "exit code"]

# Every run is checked, not only the first.
expect(attempt(["0", "6"], code=1)["6"], "wrong", line)

# A control that hangs leaves the others unchecked.
rows = attempt(["4", "1"], code=1, timeout=4)
expect(rows["4"], "run-timeout", "the program ran for more than 4 s")
expect(rows["1"], "ok", "the output is unchecked, since the control did not run")
assert not processes_here()

# What the control does not repeat is left out of the check, and the rest is not.
rows = attempt(["0", "1", "7"], code=1, arguments=["noisy"])
expect(rows["7"], "ok", "standard error is unchecked, since the control's own varies")
expect(rows["1"], "wrong", line)
rows = attempt(["0", "1", "2"], code=1, compare=False)
assert [row["status"] for row in rows.values()] == ["ok", "ok", "wrong"]

# Input and folder. An axis that changes how the program is run makes another program.
Path("work").mkdir()
for number in "03":
    Path(f"{number}.txt").write_text(number)
options = {"arguments": ["read"], "stdin": "${input}.txt", "directory": "work"}
rows = attempt(["0"], 0, {"input": ["0", "3"]}, **options)
assert rows["0 3"]["run"]["exit_code"] == 3 and "name the axis" in rows["0 3"]["message"]
rows = attempt(["0", "7"], 0, {"input": ["0", "3"]}, {"programs": ["input"]}, **options)
expect(rows["7 3"], "ok", "the control itself exits with code 3")
assert take_lines("work/runs.log") and not take_lines("runs.log")

# The control sets the standard, each is checked, and then each round starts one later. "idle" has
# the control's bytes, so it is not run again.
rows = attempt(["0", "7", "idle", "8"], code=0, repeats=3)
assert "".join(take_lines("runs.log")) == "0" + "078" + "078" + "780" + "807"
assert rows["idle"]["same_as_control"] and not rows["7"]["same_as_control"]
assert rows["idle"]["ratios"]["run_seconds"] == 1 and rows["idle"]["run"]["ratio_interval"] == [
    1,
    1,
]

# The 97.5th percentiles of Student's t, by degrees of freedom.
for freedom, t in {2: 4.3027, 5: 2.5706, 30: 2.0423}.items():
    rows = attempt(["0", "7"], code=0, repeats=freedom + 1)
    row, times = rows["7"], rows["7"]["run"]["seconds"]
    ratios = [a / b for a, b in zip(times, rows["0"]["run"]["seconds"], strict=True)]
    for values, mean, (low, high) in [
        (times, row["metrics"]["run_seconds"], row["run"]["interval"]),
        (ratios, row["ratios"]["run_seconds"], row["run"]["ratio_interval"]),
    ]:
        margin = t * statistics.stdev(map(math.log, values)) / math.sqrt(freedom + 1)
        assert math.isclose(mean, statistics.geometric_mean(values), rel_tol=1e-6)
        assert math.isclose(math.log(high / mean), margin, rel_tol=1e-3, abs_tol=1e-6)
        assert math.isclose(math.log(mean / low), margin, rel_tol=1e-3, abs_tol=1e-6)
assert "interval" not in attempt(["0", "7"], code=0, repeats=1)["7"]["run"]
assert "run" not in attempt(["0", "7"], code=0, repeats=0)["7"] and not take_lines("runs.log")
