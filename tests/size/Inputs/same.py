"""same.py [OPTION...] SOURCE... [-- FLAG...]

Builds a program with clang -Oz and with `size`, which is given the options. Both must exit with 0
and print the same, which is then printed. Ours must be smaller, which also shows that it is not the
fallback.
"""

import resource
import subprocess
import sys


def sizes(path):
    """Of .text, and of all that is loaded."""
    sections = subprocess.check_output(["llvm-size", "-A", path], text=True).splitlines()
    loaded = subprocess.check_output(["llvm-size", path], text=True).splitlines()[1].split()
    text = sum(int(line.split()[1]) for line in sections if line.startswith(".text"))
    return text, int(loaded[0]) + int(loaded[1])


def output_of(program, seconds):
    limit = (seconds, seconds)
    return subprocess.run(
        [program],
        stdout=subprocess.PIPE,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_CPU, limit),
    )


def same(sources, flags=(), options=()):
    """Gives None if clang's program fails, or runs for more than a second."""
    clang = "clang++" if any(source.endswith(".cpp") for source in sources) else "clang"
    subprocess.run([clang, "-Oz", "-fuse-ld=lld", *sources, "-o", "theirs", *flags], check=True)
    expected = output_of("./theirs", 1)
    if expected.returncode:
        return None
    command = ["mtlc-run", "size", *sources, *options, "--verify-each", "-o", "ours"]
    said = subprocess.check_output([*command, "--", *flags], stderr=subprocess.STDOUT)
    assert not said, said
    got = output_of("./ours", 20)
    assert (got.returncode, got.stdout) == (0, expected.stdout), (command, got, expected)
    ours, theirs = sizes("ours"), sizes("theirs")
    assert ours[0] < theirs[0] and ours[1] <= theirs[1], (ours, theirs)
    return got.stdout


if __name__ == "__main__":
    words = sys.argv[1:] + ([] if "--" in sys.argv else ["--"])
    given, flags = words[: words.index("--")], words[words.index("--") + 1 :]
    sources = [word for word in given if word.endswith((".c", ".cpp", ".o", ".a", ".so"))]
    options = [word for word in given if word not in sources]
    sys.stdout.buffer.write(same(sources, flags, options))
