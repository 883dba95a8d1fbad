# REQUIRES: zsh, fish
# UNSUPPORTED: sanitized
# RUN: %fresh && %python %s %{build}/share
"""The Tab key, in real shells on a terminal."""

import os
import pty
import re
import subprocess
import sys
from pathlib import Path

share = Path(sys.argv[1])
os.environ.update(HOME=os.getcwd(), TERM="dumb")
Path("my own.yaml").write_text("params: {volume: 1}\nstages: [frontend]\n")
Path("my own.c").touch()
Path("weights.bin").touch()
Path("dumps").mkdir()
Path("dumps.txt").touch()

# What is typed before Tab, and the last word afterwards.
CASES = {
    "nativ": "native",
    "my": "my own.yaml",
    "native --dry": "--dry-run",
    "native wei": "weights.bin",
    "--describe emit-x": "emit-x86",
    "native --set whole": "whole_program=",
    "native --set whole_program=t": "whole_program=true",
    "ml --set=goal=sp": "--set=goal=speed",
    "ml --set model=wei": "model=weights.bin",
    "native --dump-dir dum": "dumps",
    "'my own.yaml' --set vol": "volume=",
    "~/my\\ own.yaml --set vol": "volume=",
}


def read_until(terminal, pattern):
    text = ""
    while not (found := re.search(pattern, text)):
        text += os.read(terminal, 4096).decode()
    return found


def on_terminal(command, setup):
    child, terminal = pty.fork()
    if not child:
        os.execvp(command[0], command)
    last = 'last() { for word; do :; done; echo "<""<$word>>"; }'
    os.write(terminal, f'{setup}; {last}; PS1="ready""> "\n'.encode())
    read_until(terminal, "ready> ")
    for typed in CASES:
        # Ctrl-A goes to the start of the line, to print the words and not run them.
        os.write(terminal, f"mtlc-run {typed}\t\x01last \n".encode())
        yield read_until(terminal, r"(?s)<<(.*)>>.*ready> ")[1]
    os.close(terminal)
    os.waitpid(child, 0)


def in_fish():
    for typed in CASES:
        script = 'source $argv[1]; complete -C "mtlc-run $argv[2]"'
        path = share / "fish/vendor_completions.d/mtlc-run.fish"
        command = ["fish", "--no-config", "-c", script, path, typed]
        lines = subprocess.check_output(command, text=True).splitlines()
        # Fish also offers words that only contain what was typed, after those that start with it.
        yield lines[0].split("\t")[0] if lines else ""


zsh = f"fpath+=('{share}/zsh/vendor-completions'); autoload compinit; compinit -u -D; bindkey -e"
shells = {
    "bash": on_terminal(["bash", "--norc"], f". '{share}/bash-completion/completions/mtlc-run'"),
    "zsh": on_terminal(["zsh", "-f"], zsh),
    "fish": in_fish(),
}
wrong = [
    (shell, typed, word)
    for shell, words in shells.items()
    for typed, word in zip(CASES, words, strict=True)
    if word.rstrip("/") != CASES[typed]
]
assert not wrong, wrong
