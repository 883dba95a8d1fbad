#!/usr/bin/env python3
"""The projects that the models learn from, as bitcode that no pass has touched yet.

They come from Debian's source packages. None of them is a benchmark program, so that no figure is
measured on code that a model has seen. A user's own code can take their place.
"""

import argparse
import os
import shutil
import subprocess
import sys
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

SOURCE_ENDINGS = (".c", ".cc", ".cpp", ".cxx")
BITCODE_ENDINGS = (".bc", ".ll")
FRONT_END = ["clang-22", "-Oz", "-Xclang", "-disable-llvm-passes", "-emit-llvm", "-c", "-w"]


@dataclass(frozen=True)
class Package:
    """Patterns and flags are separated by spaces, and are relative to the unpacked source."""

    name: str
    sources: str
    flags: str = ""
    # Kept out of training, to choose settings by.
    validation: bool = False


PACKAGES = [
    Package("box2d", "src/collision/*.cpp src/dynamics/b2_[bcfiw]*.cpp", "-Iinclude -Isrc"),
    Package("brotli", "c/dec/*.c c/enc/[b-m]*[a-pr-z].c", "-Ic/include"),
    Package("bzip2", "blocksort.c bzip2.c bzlib.c *compress.c huffman.c"),
    Package("cjson", "cJSON*.c"),
    Package(
        "freetype",
        "src/base/ftbase.c src/truetype/truetype.c src/cff/cff.c src/sfnt/sfnt.c "
        "src/smooth/smooth.c src/psaux/psaux.c",
        "-Iinclude -DFT2_BUILD_LIBRARY",
    ),
    Package("giflib", "?gif_lib.c gifalloc.c giftool.c gif2rgb.c quantize.c", validation=True),
    Package("hiredis", "async.c hiredis.c net.c read.c sds.c"),
    Package(
        "leveldb",
        "db/db_impl.cc db/version_set.cc db/version_edit.cc table/block.cc table/table.cc",
        "-I. -Iinclude -DLEVELDB_PLATFORM_POSIX",
    ),
    Package("libpng1.6", "png.c png[egmrsuw]*.c pngtrans.c"),
    Package("libwebp", "src/dec/*.c src/enc/[a-q]*.c src/utils/*.c", "-I."),
    Package("libyaml", "src/[delprsw]*.c", "-Iinclude", validation=True),
    Package("lmdb", "libraries/liblmdb/mdb.c libraries/liblmdb/midl.c"),
    Package("mbedtls", "library/[a-e]*.c library/x509*.c", "-Iinclude -Ilibrary"),
    Package("mujs", "js*.c regexp.c utf.c"),
    Package("pugixml", "src/pugixml.cpp"),
    Package("re2", "re2/compile.cc re2/dfa.cc re2/parse.cc re2/prog.cc re2/re2.cc", "-I."),
    Package("tinyxml2", "tinyxml2.cpp", validation=True),
    Package("zlib", "*.c", "-DHAVE_UNISTD_H"),
]


@dataclass(frozen=True)
class Project:
    name: str
    modules: list[Path]
    validation: bool = False


class CorpusError(Exception):
    pass


def run(words: Sequence[str | Path], folder: Path | None = None) -> str:
    done = subprocess.run(words, cwd=folder, capture_output=True, text=True, errors="replace")
    if done.returncode:
        raise CorpusError(f"{' '.join(map(str, words))} failed:\n{done.stderr[-2000:]}")
    return done.stdout


def source_index(work: Path) -> list[str]:
    """Gives apt's options for an index of its own, which leaves the system's as it is."""
    folder = work / "apt"
    options = [
        f"-oDir::Etc::SourceList={folder}/sources.list",
        f"-oDir::Etc::SourceParts={folder}/parts",
        f"-oDir::State::Lists={folder}/lists",
        f"-oDir::Cache={folder}",
    ]
    if not list(folder.glob("lists/*_Sources*")):
        for name in ("parts", "lists/partial"):
            (folder / name).mkdir(parents=True, exist_ok=True)
        line = "deb-src $(REPO_URI) $(RELEASE) main"
        mirrors = run(["apt-get", "indextargets", "--format", line, "Origin: Debian"])
        if not mirrors.strip():
            raise CorpusError("apt knows no Debian mirror; run 'apt-get update' first")
        (folder / "sources.list").write_text("\n".join(sorted(set(mirrors.splitlines()))) + "\n")
        run(["apt-get", *options, "update"])
    return options


def unpack(package: Package, work: Path) -> Path:
    """The authors' own release, without Debian's patches."""
    folder = work / "source" / package.name
    if not folder.exists():
        partial = work / "source" / f"{package.name}.partial"
        shutil.rmtree(partial, ignore_errors=True)
        partial.mkdir(parents=True)
        run(["apt-get", *source_index(work), "source", "--download-only", package.name], partial)
        archive = next(path for path in partial.glob("*.orig.tar.*") if path.suffix != ".asc")
        run(["tar", "xf", archive, "--strip-components=1"], partial)
        for prebuilt in partial.glob("scripts/*.h.prebuilt"):
            shutil.copy(prebuilt, partial / prebuilt.stem)
        partial.rename(folder)
    return folder


def compile_all(
    sources: Sequence[Path], flags: Sequence[str], folder: Path, output: Path, jobs: int
) -> list[Path]:
    def compile_one(index: int) -> Path:
        module = output / f"{index}-{sources[index].stem}.bc"
        run([*FRONT_END, *flags, sources[index], "-o", module], folder)
        return module

    output.mkdir(parents=True, exist_ok=True)
    with ThreadPoolExecutor(jobs) as pool:
        return list(pool.map(compile_one, range(len(sources))))


def debian_corpus(work: Path, jobs: int, only: Sequence[str] = ()) -> list[Project]:
    """Downloads and compiles what `work` does not hold yet."""
    work = work.resolve()
    projects = []
    for package in PACKAGES:
        if only and package.name not in only:
            continue
        output = work / "bitcode" / package.name
        if not (output / "done").exists():
            folder = unpack(package, work)
            found = {path for pattern in package.sources.split() for path in folder.glob(pattern)}
            sources = sorted(path.relative_to(folder) for path in found)
            compile_all(sources, package.flags.split(), folder, output, jobs)
            (output / "done").touch()
        projects.append(Project(package.name, sorted(output.glob("*.bc")), package.validation))
    return projects


def own_corpus(paths: Sequence[Path], flags: Sequence[str], work: Path, jobs: int) -> list[Project]:
    """Each path is a project: a file, or a folder of C, C++, .ll and .bc files."""
    projects = []
    for index, path in enumerate(path.resolve() for path in paths):
        files = sorted(path.rglob("*")) if path.is_dir() else [path]
        files = [file for file in files if file.is_file() and work.resolve() not in file.parents]
        sources = [file for file in files if file.suffix in SOURCE_ENDINGS]
        modules = [file for file in files if file.suffix in BITCODE_ENDINGS]
        if not sources and not modules:
            raise CorpusError(f"{path}: there is no C, C++, .ll or .bc file")
        output = work.resolve() / "own" / f"{index}-{path.stem}"
        modules += compile_all(sources, flags, Path.cwd(), output, jobs)
        projects.append(Project(path.name, modules))
    return projects


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path, help="where the source and the bitcode are kept")
    parser.add_argument("-j", "--jobs", type=int, default=os.cpu_count() or 1)
    arguments = parser.parse_args()
    try:
        for project in debian_corpus(arguments.work, arguments.jobs):
            print(f"{project.name}: {len(project.modules)} modules")
    except CorpusError as error:
        sys.exit(f"corpus.py: {error}")


if __name__ == "__main__":
    main()
