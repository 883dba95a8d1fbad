"""to-goto on a large file, and on ever more copies of a function, beside the front end alone."""

from pathlib import Path

from harness import Bench, Command, print_table

DUKTAPE = Path("/usr/share/duktape/duktape.c")
FUNCTION = """
int sum{0}(const int *cells, int count) {{
    int total = {0};
    for (int i = 0; i < count; i++)
        total += cells[i] % 2 ? cells[i] * 3 : -cells[i];
    return total;
}}
"""


def run(bench: Bench) -> None:
    sources = [DUKTAPE]
    for count in [2000, 8000]:
        sources.append(bench.work / f"{count}-functions.c")
        sources[-1].write_text("".join(map(FUNCTION.format, range(count))))

    table = bench.work / "out.json_symtab"
    rows = []
    for source in sources:
        rivals = {
            "to-goto": Command([bench.mtlc_run, "to-goto", source, "-o", table]),
            "clang": Command(["clang-22", "-g", "-emit-llvm", "-c", source, "-o", "/dev/null"]),
        }
        costs = bench.race(rivals)
        ours, clang = costs["to-goto"].wall, costs["clang"].wall
        size = f"{table.stat().st_size / 1e6:.0f}"
        rows.append([source.name, size, f"{ours:.2f}", f"{clang:.2f}", f"{ours / clang:.2f}"])
    header = ["Input", "Table, MB", "to-goto, s", "clang -g to IR, s", "to-goto takes"]
    print_table("Writing a symbol table", header, rows)
