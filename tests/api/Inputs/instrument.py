"""Builds a client with libmtlc's own sources under ThreadSanitizer, as tsan/bin/client.

instrument.py BUILD CLIENT.c
"""

import json
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

build = Path(sys.argv[1])
sources, flags = [], {}
for entry in json.loads((build / "compile_commands.json").read_text()):
    if re.search(r"/(mtlc|mtlc-host|mtlc-base)\.dir/", entry["command"]):
        sources.append(entry["file"])
        words = re.sub(r"-isystem ", "-isystem", entry["command"])
        flags |= {word: None for word in shlex.split(words) if word[:2] in ("-D", "-I", "-i")}
needed = subprocess.check_output(["ldd", build / "lib/libmtlc.so"], text=True)
libraries = re.findall(r"=> (\S+/lib(?!c\.|m\.)\S+)", needed)

Path("tsan/bin").mkdir(parents=True)
for folder in ["lib", "share"]:
    os.symlink(build / folder, f"tsan/{folder}")
command = ["clang", "-fsanitize=thread", "-gline-tables-only", "-fuse-ld=lld", *flags, *sources]
subprocess.run([*command, sys.argv[2], *libraries, "-o", "tsan/bin/client"], check=True)
