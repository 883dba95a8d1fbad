"""Whether an output is right for its input. Programs are run, and reports are read."""

import csv
import json
import os
import re
import shutil
import subprocess
from collections.abc import Callable
from pathlib import Path

from harness import Bench, Command, Word

from overview import dialects
from overview.inputs import Made

Check = Callable[[Bench, Made, Path], bool]


def prints(*runner: str) -> Check:
    def check(bench: Bench, made: Made, program: Path) -> bool:
        return bench.printed(Command([*runner, program])).split() == made.printed.split()

    return check


def prints_under_wine(bench: Bench, made: Made, program: Path) -> bool:
    """Wine's server is ended, so that it takes no time from the next race."""
    os.environ.update(WINEPREFIX=str(bench.build / "wine"), WINEDEBUG="-all")
    right = prints("wine")(bench, made, program)
    subprocess.run(["wineserver", "-k"], check=False)
    return right


def prints_after(*compiler: str) -> Check:
    def check(bench: Bench, made: Made, output: Path) -> bool:
        bench.once(Command([*compiler, "-w", output, "-o", bench.work / "checked"]))
        return prints()(bench, made, bench.work / "checked")

    return check


def quotes_source(bench: Bench, made: Made, report: Path) -> bool:
    """Each statement starts at the place that it names."""
    lines = made.sources[0].read_bytes().split(b"\n")
    found = [
        (lines[each["line"] - 1][each["column"] - 1 :], each["text"].split()[0].encode())
        for function in json.loads(report.read_text())["functions"]
        for each in function["statements"]
    ]
    return bool(found) and all(line.startswith(word) for line, word in found)


def has_bodies(bench: Bench, made: Made, table: Path) -> bool:
    """A verifier prints nothing, so it is only asked to load the table, if it is installed."""
    if shutil.which("cbmc"):
        bench.once(Command(["cbmc", "--list-goto-functions", table]))
    symbols = json.loads(table.read_text())["symbolTable"]
    names = re.findall(r"^int (main|use_\w+)\(", made.sources[0].read_text(), re.MULTILINE)
    return all(symbols[name]["value"]["id"] == "code" for name in names)


def has_variants(count: int) -> Check:
    """A sweep fails a variant that prints something else than its control does."""

    def check(bench: Bench, made: Made, report: Path) -> bool:
        rows = csv.DictReader(report.read_text().splitlines())
        return [row["status"] for row in rows] == ["ok"] * count

    return check


def proves_all(bench: Bench, made: Made, report: Path) -> bool:
    verdicts = [line.split()[-1] for line in report.read_text().splitlines()]
    return set(verdicts) == {"proven"} and len(verdicts) >= made.units


def has_entries(bench: Bench, made: Made, ptx: Path) -> bool:
    """Only a GPU could run it."""
    return set(re.findall(r"\.entry f(\d+)", ptx.read_text())) == set(map(str, range(made.units)))


def runs_on_pocl(bench: Bench, made: Made, module: Path) -> bool:
    """Without PoCL, the module only has to be valid."""
    bench.once(Command(["spirv-val", module]))
    vendors = Path(os.environ.get("MTLC_POCL", bench.build / "pocl"), "etc/OpenCL/vendors")
    if vendors.is_dir():
        os.environ["OCL_ICD_VENDORS"] = str(vendors)
        words: list[Word] = [bench.build / "bin" / "mtlc-launch", module, "grid=1", "block=1"]
        words += [f"kernel=f{made.units - 1}", f"args=int v[1] = {dialects.SEED}"]
        bench.once(Command([*words, f"expect=v = {made.printed}"]))
    return f"f{made.units - 1}\0".encode() in module.read_bytes()


# ---- Three-address code ---------------------------------------------------------------------

NO_LIMIT = "limit=1000000000"


def is_outcome(made: Made, text: str) -> bool:
    outcome = json.loads(text)
    return (outcome["status"], str(outcome["value"])) == ("return", made.printed)


def returns(bench: Bench, made: Made, report: Path) -> bool:
    return is_outcome(made, report.read_text())


def prints_json(bench: Bench, made: Made, program: Path) -> bool:
    return is_outcome(made, bench.printed(Command([program])))


def still_returns(bench: Bench, made: Made, program: Path) -> bool:
    command = Command([bench.mtlc_run, "tac-run", program, "--set", NO_LIMIT])
    return is_outcome(made, bench.printed(command))


def has_blocks(bench: Bench, made: Made, report: Path) -> bool:
    """A block starts at each label and after each jump, and none here does both."""
    text = made.sources[0].read_text()
    blocks = json.loads(report.read_text())["blocks"]
    return len(blocks) == 1 + text.count(":") + text.count("goto")


def counts_statements(bench: Bench, made: Made, report: Path) -> bool:
    text, counts = made.sources[0].read_text(), json.loads(report.read_text())
    before, after = (counts[when]["instructions"] for when in ("before", "after"))
    return bool(0 < after <= before == text.count("\n") - text.count(":"))
