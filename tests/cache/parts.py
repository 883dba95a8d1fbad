# After an edit, only the parts that changed are compiled again, and the bytes are a fresh build's.
# UNSUPPORTED: sanitized
# RUN: %fresh && env PYTHONPATH=%S/Inputs %python %s
from pathlib import Path

from cached import run, steps_computed, write

text = Path("/usr/share/duktape/duktape.c").read_text()
flags = ["-I/usr/share/duktape"]
write("duktape.c", text)
assert steps_computed("native", "duktape.c", "-o", "a.o", flags=flags).count("emit-x86") > 20

head = "DUK_EXTERNAL void duk_hex_decode(duk_hthread *thr, duk_idx_t idx) {"
assert head in text
write("duktape.c", text.replace(head, head + 'if (idx == 99) thr->state = "new"[thr->state];'))
assert steps_computed("native", "duktape.c", "-o", "a.o", flags=flags).count("emit-x86") in (1, 2)
run("mtlc-run", "native", "duktape.c", "-o", "fresh.o", "--no-cache", "--", *flags)
assert Path("a.o").read_bytes() == Path("fresh.o").read_bytes()
