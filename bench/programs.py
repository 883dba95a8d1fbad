"""The programs that the benchmarks build and run. docs/performance.md gives the folder format."""

import json
from dataclasses import dataclass
from pathlib import Path

from harness import Bench, CommandError

C_ENDINGS = (".c",)
CXX_ENDINGS = (".cc", ".cpp", ".cxx")


@dataclass(frozen=True)
class Program:
    name: str
    directory: Path
    sources: list[Path]
    flags: list[str]
    arguments: list[str]
    stdin: Path | None
    compare_output: bool

    @property
    def is_cxx(self) -> bool:
        return any(source.suffix in CXX_ENDINGS for source in self.sources)

    @property
    def compile_flags(self) -> list[str]:
        return ["-w", *(flag for flag in self.flags if not flag.startswith("-l"))]


def is_source(path: Path) -> bool:
    return path.suffix in C_ENDINGS + CXX_ENDINGS


def read_program(path: Path) -> Program | None:
    if path.is_file():
        return (
            Program(path.stem, path.parent, [path], ["-lm"], [], None, True)
            if is_source(path)
            else None
        )
    description = path / "program.json"
    try:
        given = json.loads(description.read_bytes()) if description.exists() else {}
    except ValueError as error:
        raise CommandError(f"{description}: {error}") from error
    directory = path / given.get("directory", ".")
    sources = [directory / source for source in given.get("sources", [])]
    sources = sources or sorted(filter(is_source, directory.iterdir()))
    if not sources:
        return None
    return Program(
        name=path.name,
        directory=directory,
        sources=sources,
        flags=[*given.get("flags", []), "-lm"],
        arguments=given.get("arguments", []),
        stdin=directory / given["stdin"] if "stdin" in given else None,
        compare_output=given.get("compare_output", True),
    )


def find_programs(bench: Bench) -> list[Program]:
    folders = [Path(__file__).resolve().parent / "programs", *bench.program_folders]
    found = [read_program(path) for folder in folders for path in sorted(folder.iterdir())]
    return [
        program for program in found if program and (not bench.only or program.name in bench.only)
    ]
