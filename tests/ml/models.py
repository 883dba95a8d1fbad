# RUN: %fresh && %python %s
"""No model, a damaged one, and ones with any weights at all."""

import subprocess
from pathlib import Path

from rewriting import HERE, counts, function_sizes, mtlc, random_tensors, write_weights

SOURCE = HERE / "moves.c"
subprocess.run(["clang", "-Oz", SOURCE, "-o", "clang"], check=True)
expected = subprocess.check_output("./clang")

assert set(counts(mtlc("ml", SOURCE, "-o", "plain", "--set", "model=none")).values()) == {0}
plain = function_sizes("plain")
assert plain["far_fields"] == function_sizes("clang")["far_fields"]
assert set(counts(mtlc("ml", SOURCE, "-o", "idle", "--set", "budget=0")).values()) == {0}

# What is reported is what was saved, and it is the same every time.
shipped = counts(mtlc("ml", SOURCE, "-o", "first", "-j1", "--set", "budget=100"))
assert shipped["proposals"] == shipped["proven"] + shipped["rejected"] + shipped["skipped"]
assert 0 < shipped["applied"] <= shipped["proven"] <= shipped["validated"] <= shipped["proposals"]
assert shipped["bytes"] <= sum(plain.values()) - sum(function_sizes("first").values())
assert counts(mtlc("ml", SOURCE, "-o", "second", "-j3", "--set", "budget=100")) == shipped
assert Path("first").read_bytes() == Path("second").read_bytes()

applied = 0
for seed, scale in enumerate([0.1, 0.3, 1, 1e30]):
    write_weights(Path("random.safetensors"), "ml-rewrite", 1, random_tensors(seed, scale))
    options = ["--set", "model=random.safetensors", "--set", "budget=100", "--verify-each"]
    applied += counts(mtlc("ml", SOURCE, "-o", "random", *options))["applied"]
    assert subprocess.check_output("./random") == expected
    assert all(size <= plain[name] for name, size in function_sizes("random").items())
assert applied

tensors = random_tensors(0, 1)
write_weights(Path("good"), "ml-rewrite", 1, tensors)
good = Path("good").read_bytes()
write_weights(Path("later"), "ml-rewrite", 2, tensors)
write_weights(Path("other"), "tune", 1, tensors)
write_weights(Path("narrow"), "ml-rewrite", 1, {**tensors, "head": ((1, 2), [0, 0])})
write_weights(Path("nan"), "ml-rewrite", 1, {**tensors, "extra": ((1,), [float("nan")])})
Path("empty").write_bytes(b"")
Path("text").write_text("this is not a model at all\n")
Path("short").write_bytes(good[:-100])
Path("headless").write_bytes(good[:40])
Path("garbled").write_bytes(good[:30] + b"\xff" + good[31:])
Path("flipped").write_bytes(good[:-9] + bytes([good[-9] ^ 1]) + good[-8:])
Path("kept").write_text("as it was")
for name, why in {
    "absent": "No such file",
    "later": "it is of version 2, but this mtlc reads version 1",
    "other": "does not give 'model' as 'ml-rewrite'",
    "narrow": "no tensor 'head' of 65 by 32",
    "nan": "not finite",
    "empty": "not a safetensors file",
    "text": "not a safetensors file",
    "short": "may have been cut short",
    "headless": "header is cut short",
    "garbled": "header is damaged",
    "flipped": "do not match their checksum",
}.items():
    said = mtlc("ml", SOURCE, "-o", "kept", "--set", f"model={name}", status=2)
    assert "cannot use the model" in said and name in said and why in said, said
assert Path("kept").read_text() == "as it was"
