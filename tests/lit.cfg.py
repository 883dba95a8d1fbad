"""Each test is one file with RUN lines. Folders called Inputs hold what tests share."""

import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import lit.formats

root = Path(__file__).resolve().parent.parent
build = Path(lit_config.params.get("build", root / "build")).resolve()
sanitized = "MTLC_SANITIZE:BOOL=ON" in (build / "CMakeCache.txt").read_text()


def llvm_config(option):
    return subprocess.check_output(["llvm-config-22", option], text=True).strip()


config.name = "mtlc-sanitized" if sanitized else "mtlc"
config.test_format = lit.formats.ShTest(execute_external=True)
config.suffixes = [".test", ".ll", ".c", ".cpp", ".cir", ".mlir", ".py"]
config.excludes = ["Inputs", "lit.cfg.py", "run.py"]
config.test_source_root = str(root / "tests")
config.test_exec_root = str(build / "tests")

config.environment["PATH"] = os.pathsep.join(
    [str(build / "bin"), llvm_config("--bindir"), os.environ["PATH"]]
)
config.environment.update(
    ASAN_OPTIONS="exitcode=99",
    UBSAN_OPTIONS="exitcode=99",
    PYTHONPATH=str(root / "tests" / "Inputs"),
    PYTHONDONTWRITEBYTECODE="1",
    MTLC_NO_CACHE="1",
    WINEPREFIX=str(build / "wine"),
    WINEDEBUG="-all",
)

stage_compiler = ["clang", "-shared", "-fPIC", "-Wall", "-Werror", f"-I{root}/framework/include"]
stage_compiler += [
    "-isystem",
    llvm_config("--includedir"),
    f"-L{llvm_config('--libdir')}",
    "-lLLVM",
]
config.substitutions += [
    # Unpacks the test's ";--- name" sections into a fresh folder, and goes there.
    ("%unpack", "rm -rf %t && split-file %s %t && cd %t"),
    ("%fresh", "rm -rf %t && mkdir -p %t && cd %t"),
    # `%exits N COMMAND...` passes if the command exits with code N; its errors join its output.
    ("%exits", shlex.quote(str(root / "tests" / "Inputs" / "exits"))),
    ("%agree", shlex.join([sys.executable, str(root / "tests" / "Inputs" / "agree.py")])),
    ("%shred", shlex.quote(str(root / "tests" / "Inputs" / "shred.yaml"))),
    ("%build-stage", shlex.join(stage_compiler)),
    ("%python", shlex.quote(sys.executable)),
    ("%{root}", shlex.quote(str(root))),
    ("%{build}", shlex.quote(str(build))),
    ("%{shared}", shlex.quote(str(root.parent / "shared"))),
]

if sanitized:
    config.available_features.add("sanitized")
if (root.parent / "shared").is_dir():
    config.available_features.add("shared-data")
for runner in ["qemu-aarch64", "qemu-x86_64", "wine", "gdb", "csmith", "chromium"]:
    if shutil.which(runner):
        config.available_features.add(runner)
    elif os.environ.get("CI"):
        lit_config.fatal(f"{runner} is missing, and CI skips no tests for that")
    else:
        lit_config.note(f"{runner} is not installed, so the tests that need it are skipped")
