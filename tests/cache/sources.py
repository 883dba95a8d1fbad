# The ways in which a C build can change while its command stays the same.
# RUN: %fresh && env PYTHONPATH=%S/Inputs %python %s
import time
from pathlib import Path

from cached import loads_llvm, run, same_as_fresh, settle, steps_computed, write

FLAGS = ["-Ifirst", "-Isecond"]


def gives(code, *inputs, flags=FLAGS, env=None):
    same_as_fresh("native", *(inputs or ["a.c"]), flags=flags, env=env)
    run("./out", code=code)


write("second/value.h", "#define VALUE 1\n")
write(
    "a.c",
    """#include "value.h"
#if __has_include(<more.h>)
#include <more.h>
#else
#define MORE 0
#endif
#warning repeated
int main(void) { return VALUE + MORE; }
""",
)
gives(1)
assert "repeated" in run("mtlc-run", "native", "a.c", "-o", "out", "--", *FLAGS).stderr
assert not loads_llvm("native", "a.c", "-o", "out", "--", *FLAGS)
assert loads_llvm("native", "a.c", "-o", "out", "--no-cache", "--", *FLAGS)
assert steps_computed("native", "a.c", "-o", "other", flags=FLAGS) == ["link"]

write("second/value.h", "#define VALUE 2\n")
gives(2)
# New headers that shadow the old one: in a folder that did not exist, and beside the source.
write("first/value.h", "#define VALUE 3\n")
gives(3)
write("value.h", "#define VALUE 4\n")
gives(4)
write("second/more.h", "#define MORE 10\n")
gives(14)
Path("second/more.h").unlink()
assert steps_computed("native", "a.c", "-o", "out", flags=FLAGS) == []
write("third/more.h", "#define MORE 20\n")
gives(24, env={"CPATH": "third"})
Path("value.h").unlink()
Path("value.h").symlink_to("second/value.h")
gives(2)

# A hit writes the dependency file too.
for _ in range(2):
    run("mtlc-run", "native", "a.c", "-o", "a.o", "--", "-MD")
    assert Path("a.d").read_text().split() == ["a.o:", "a.c", "value.h"]
    Path("a.d").unlink()
assert not loads_llvm("native", "a.c", "-o", "a.o", "--", "-MD")

write("embed.c", 'int main(void) { return\n#embed "byte"\n; }\n')
write("incbin.c", r'__asm__("b: .incbin \"byte\""); extern char b; int main(void) { return b; }')
for letter in "AB":
    write("byte", letter)
    gives(ord(letter), "embed.c", flags=["-std=c23"])
    gives(ord(letter), "incbin.c")

# Clang reads this file past its own file system.
write("layout.c", "struct __attribute__((randomize_layout)) { int a, b, c, d, e; } s = {.a = 1};")
layouts = set()
for seed in ["one", "two"]:
    write("seed", seed)
    run("mtlc-run", "native", "layout.c", "-o", "l.o", "--", "-frandomize-layout-seed-file=seed")
    layouts.add(Path("l.o").read_bytes())
assert len(layouts) == 2

write("time.c", "#include <stdio.h>\n#define NOW __TIME__\nint main(void) { puts(NOW); }\n")
times = set()
for _ in range(2):
    run("mtlc-run", "native", "time.c", "-o", "out")
    times.add(run("./out").stdout)
    time.sleep(1.05)
assert len(times) == 2
for epoch, text in [("0", "00:00:00\n"), ("61", "00:01:01\n")]:
    same_as_fresh("native", "time.c", env={"SOURCE_DATE_EPOCH": epoch})
    assert run("./out").stdout == text

# Libraries: a rebuilt one, one that shadows it, and a shared one beside that.
write("use.c", "int value(void); int main(void) { return value(); }\n")
for code, path in [(5, "second/libv.a"), (6, "second/libv.a"), (7, "first/libv.a")]:
    write("v.c", f"int value(void) {{ return {code}; }}\n")
    run("clang", "-c", "v.c")
    run("ar", "rcs", path, "v.o")
    settle()
    gives(code, "use.c", flags=["-Lfirst", "-Lsecond", "-lv", "-Wl,-rpath,first"])
    gives(code, "use.c", "v.o")
# A thin archive stays the same when its member changes, and -l: finds a file of any name.
run("ar", "rcsT", "libthin.a", "v.o")
for code, path in [(21, "second/v.a"), (22, "first/v.a")]:
    write("v.c", f"int value(void) {{ return {code}; }}\n")
    run("clang", "-c", "v.c")
    run("ar", "rcs", path, "v.o")
    settle()
    gives(code, "use.c", flags=["-L.", "-lthin"])
    gives(code, "use.c", flags=["-Lfirst", "-Lsecond", "-l:v.a"])
write("v.c", "int value(void) { return 8; }\n")
run("clang", "-shared", "-fPIC", "v.c", "-o", "first/libv.so")
settle()
gives(8, "use.c", flags=["-Lfirst", "-Lsecond", "-lv", "-Wl,-rpath,first"])
for _ in range(2):
    run("mtlc-run", "native", "a.c", "-o", "out", "--", "-Wl,-Map=out.map")
    Path("out.map").unlink()

# Debug information names the folder.
for folder in ["here", "there"]:
    write(f"{folder}/g.c", "int g;\n")
    cache = {"MTLC_CACHE_DIR": str(Path("cache").resolve())}
    run("mtlc-run", "native", "g.c", "-o", "g.o", "--", "-g", cwd=folder, env=cache)
    assert f"/{folder}\0".encode() in Path(f"{folder}/g.o").read_bytes()

# A pipe can be read only once.
for code in [11, 12]:
    text = f"int main(void) {{ return {code}; }}"
    run("mtlc-run", "native", "/dev/stdin", "-o", "out", "--", "-xc", input=text)
    run("./out", code=code)
