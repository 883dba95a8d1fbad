"""What the overview measures. Every shipped pipeline needs a row."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from overview import checks, dialects, inputs, rivals
from overview.checks import Check
from overview.inputs import Maker
from overview.rivals import Rival, tool

# Files that are steps for other pipelines, and the pipeline whose rows run each.
STEPS_ONLY = {"optimize": "native", "optimize-quick": "quick"}

RUN = {"mtlc-run": rivals.mtlc_run}
RUN_AND_API = {**RUN, "C API": rivals.c_api}
ALL = {**RUN, "mtlc-cc": rivals.mtlc_cc, "C API": rivals.c_api}
BUILDER = {"builder": rivals.pebble}


@dataclass(frozen=True)
class Row:
    """The peers' outputs are checked too, unless they are of another kind."""

    pipeline: str
    input: str
    make: Maker
    interfaces: Mapping[str, Rival]
    peers: Mapping[str, Rival] = field(default_factory=dict)
    check: Check = checks.prints()
    ending: str = ""  # of the output
    params: Sequence[str] = ()
    peers_differ: bool = False
    cache: Literal["off", "empty", "full"] = "off"


def compilers(flags: str, source: str = "IN") -> dict[str, Rival]:
    return {
        f"clang {flags.split()[0]}": tool(f"clang-22 {flags} {source} -o OUT"),
        f"gcc {flags.split()[0]}": tool(f"gcc {flags} {source} -o OUT"),
    }


def clang(flags: str, source: str = "IN") -> dict[str, Rival]:
    return dict([next(iter(compilers(flags, source).items()))])


REAL_C = inputs.libraries("jsmn", "qoi", "utf8")
# For the pipelines that compile their input many times.
LESS_C = inputs.libraries("jsmn")
TAC = inputs.functions(dialects.TAC, 400)
PEBBLE = inputs.functions(dialects.PEBBLE, 50)
LINKED = checks.prints_after("gcc")
CCACHE = {"ccache": tool("ccache clang-22 -O2 -c IN -o OUT")}
MINGW = {
    **clang("-O2 --target=x86_64-w64-mingw32 -fuse-ld=lld -static"),
    "gcc -O2": tool("x86_64-w64-mingw32-gcc -O2 -static IN -o OUT"),
}
FRAMA_C = {"frama-c -print": tool("frama-c -print -ocode OUT IN")}
CBMC = {"cbmc's front end": tool("cbmc --list-goto-functions IN")}
Z3 = {"z3, on SMT-LIB": tool("z3 TWIN")}

COMPILERS = [
    Row("native", "C", REAL_C, ALL, compilers("-O2")),
    Row("native", "C, to an object", REAL_C, ALL, compilers("-O2 -c"), LINKED, ".o"),
    Row("native", "C, empty cache", REAL_C, RUN, CCACHE, LINKED, ".o", cache="empty"),
    Row("native", "C, cache hit", REAL_C, RUN, CCACHE, LINKED, ".o", cache="full"),
    Row("clang-O2", "C", REAL_C, ALL, clang("-O2")),
    Row("quick", "C", REAL_C, ALL, compilers("-O0")),
    Row(
        "quick",
        "C, jsmn and qoi",
        inputs.libraries("jsmn", "qoi"),
        RUN,
        {"tcc": tool("tcc IN -o OUT")},
    ),
    Row("quick", "C, level 1", REAL_C, ALL, compilers("-O1"), params=["level=1"]),
    Row(
        "arm64",
        "C",
        REAL_C,
        ALL,
        clang("-O2 --target=aarch64-linux-gnu -fuse-ld=lld -static"),
        checks.prints("qemu-aarch64"),
    ),
    Row("windows", "C", REAL_C, ALL, MINGW, checks.prints_under_wine, ".exe"),
    Row("ml", "C", REAL_C, ALL, clang("-Oz")),
    Row("size", "C, jsmn alone", LESS_C, ALL, clang("-Oz")),
]
LANGUAGES = [
    Row(
        "native",
        "C++",
        inputs.functions(dialects.CXX, 5),
        ALL,
        {"clang -O2": tool("clang++-22 -O2 IN -o OUT"), "gcc -O2": tool("g++ -O2 IN -o OUT")},
    ),
    Row(
        "native",
        "MLIR",
        inputs.functions(dialects.MLIR, 30),
        RUN_AND_API,
        {"mlir-opt, clang -O2": rivals.mlir_tools},
    ),
    Row(
        "native",
        "Ada",
        inputs.functions(dialects.ADA, 15),
        RUN_AND_API,
        {"gnatmake -O2": tool("gnatmake -q -f -O2 IN -o OUT")},
    ),
    Row("native", "ClangIR", inputs.functions(dialects.CIR, 30), RUN_AND_API),
    Row("native", "TAC", inputs.functions(dialects.TAC, 10), RUN_AND_API, check=checks.prints_json),
    Row("", "Pebble, level 0", PEBBLE, BUILDER, compilers("-O0", "TWIN"), params=["-O0"]),
    Row("", "Pebble, level 1", PEBBLE, BUILDER, compilers("-O1", "TWIN"), params=["-O1"]),
    Row("", "Pebble, level 2", PEBBLE, BUILDER, compilers("-O2", "TWIN"), params=["-O2"]),
    Row(
        "ptx",
        "CUDA",
        inputs.kernels(dialects.CUDA, 10),
        RUN_AND_API,
        {"nvcc": tool("nvcc -ptx IN -o OUT")},
        checks.has_entries,
        ".ptx",
    ),
    Row(
        "spirv",
        "OpenCL C",
        inputs.kernels(dialects.OPENCL, 10),
        RUN_AND_API,
        clang("-O2 --target=spirv64 -fintegrated-objemitter -c"),
        checks.runs_on_pocl,
        ".spv",
        peers_differ=True,
    ),
]
TOOLS = [
    Row(
        "to-llvm",
        "C",
        REAL_C,
        RUN_AND_API,
        clang("-O2 -Xclang -disable-llvm-passes -S -emit-llvm"),
        checks.prints_after("clang-22"),
        ".ll",
    ),
    Row("to-c", "C", REAL_C, RUN_AND_API, FRAMA_C, LINKED, ".c", peers_differ=True),
    Row("to-c", "C++", inputs.functions(dialects.CXX, 5), RUN_AND_API, {}, LINKED, ".c"),
    Row(
        "to-goto",
        "C",
        REAL_C,
        RUN_AND_API,
        CBMC,
        checks.has_bodies,
        ".json_symtab",
        peers_differ=True,
    ),
    Row("statements", "C", REAL_C, RUN_AND_API, {}, checks.quotes_source, ".json"),
    Row(
        "sweep",
        "C, jsmn alone",
        LESS_C,
        RUN,
        {"make, opt, clang": rivals.sweep_script},
        checks.has_variants(8),
        ".csv",
        peers_differ=True,
    ),
    Row(
        "check-pair", "IR", inputs.pairs(30), RUN_AND_API, Z3, checks.proves_all, peers_differ=True
    ),
    Row(
        "check-rules",
        "rules",
        inputs.rules(30),
        RUN_AND_API,
        Z3,
        checks.proves_all,
        peers_differ=True,
    ),
    Row("tac-run", "TAC", TAC, RUN_AND_API, {}, checks.returns, ".json", [checks.NO_LIMIT]),
    Row("tac-optimize", "TAC", TAC, RUN_AND_API, {}, checks.still_returns, ".ir"),
    Row("tac-analyze", "TAC", TAC, RUN_AND_API, {}, checks.has_blocks, ".json"),
    Row("tac-stats", "TAC", TAC, RUN_AND_API, {}, checks.counts_statements, ".json"),
]
SHAPES = {
    "one long function": inputs.one_function(120),
    "tiny functions": inputs.tiny_functions(300),
    "a long initializer": inputs.table(20_000),
}
STRESS = [
    *(Row("native", name, make, RUN, compilers("-O2")) for name, make in SHAPES.items()),
    *(Row("quick", name, make, RUN, compilers("-O0")) for name, make in SHAPES.items()),
    # clang takes over a minute on the large one.
    Row(
        "native",
        "a deep chain of calls",
        inputs.call_chain(200),
        RUN,
        {"gcc -O2": tool("gcc -O2 IN -o OUT")},
    ),
    Row("native", "tiny files", inputs.files(100), RUN, {"gcc -O2": rivals.under_make("gcc")}),
]
TABLES = {
    "C to machine code": COMPILERS,
    "Other languages, and GPUs": LANGUAGES,
    "Translators, provers and reports": TOOLS,
    "Unusual shapes": STRESS,
}
