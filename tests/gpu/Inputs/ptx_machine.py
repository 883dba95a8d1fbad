#!/usr/bin/python3 -S
"""Runs a PTX kernel on the CPU, for mock_cuda.c. It knows the instructions that the tests meet.

Each thread is a generator that yields at barriers and shuffles. Every state space has addresses of
its own, and uninitialised memory holds a pattern, so a wrong space or a missing barrier shows.
"""

import functools
import itertools
import mmap
import re
import sys

from ptx_values import FORMATS, TYPES, decoder, operation, width

# A generic address is its window's number, shifted, plus an offset. Window 1 holds the buffers.
WINDOW_SHIFT = 40
WINDOWS = {"global": 2, "shared": 3, "local": 4, "const": 5, "param": 6}
DECLARATION = re.compile(
    r"(\.extern )?(?:\.\w+ )*?\.(global|shared|local|const|param) (?:\.align \d+ )?\.(\w+) "
    r"(?:\.\w+ (?:\d+ )?)*([\w$]+)(?:\[(\d*)\])?(?: = \{?(.*?)\}?)?$"
)
FUNCTION = re.compile(r"\.(?:entry|func) (?:\(([^)]*)\) ?)?([\w$]+) ?(?:\(([^)]*)\))?[^{};]*(;|\{)")


def literal(text):
    return int(text[2:], 16) if text[:2] in ("0f", "0d") else int(text.rstrip("U"), 0)


def split_operands(text):
    return [part.strip() for part in re.findall(r"\s*(\{.*?\}|\(.*?\)|[^,]+),?", text)]


def declare(text, memories, symbols):
    """Makes room for a variable, and gives its name its address."""
    external, space, kind, name, count, values = DECLARATION.match(text.strip()).groups()
    memory, size = memories[WINDOWS[space]], width(kind) // 8
    memory += b"\xcd" * (-len(memory) % 128)
    symbols[name] = len(memory) + (WINDOWS[space] << WINDOW_SHIFT if space == "global" else 0)
    contents = b"".join(
        ((symbols.get(value.strip()) or literal(value.strip())) % 256**size).to_bytes(
            size, "little"
        )
        for value in (values.split(",") if values else [])
    )
    filler = b"\0" if space in ("global", "const") else b"\xcd"
    memory += b"" if external else contents.ljust(size * int(count or 1), filler)
    return name


class Thread:
    def __init__(self, module, shared, specials):
        self.module, self.specials = module, specials
        self.memories = {**module.memories, 3: shared, 4: bytearray(), 6: bytearray()}

    def locate(self, space, address, size):
        window, offset = address >> WINDOW_SHIFT, address & (1 << WINDOW_SHIFT) - 1
        if space not in (None, "global"):
            window, offset = WINDOWS[space], address % 2**32 if space == "shared" else address
        memory = self.memories.get(window, b"")
        if offset % size or offset + size > len(memory) or (space == "global" and window > 2):
            sys.exit(f"illegal access of {size} bytes at {space or 'generic'} {address:#x}")
        return memory, offset

    def load(self, space, address, size):
        memory, at = self.locate(space, address, size)
        return int.from_bytes(memory[at : at + size], "little")

    def store(self, space, address, size, value):
        memory, at = self.locate(space, address, size)
        memory[at : at + size] = (value % 256**size).to_bytes(size, "little")

    def text(self, address):
        characters = (self.load(None, address + i, 1) for i in itertools.count())
        return bytes(itertools.takewhile(bool, characters)).decode()

    def printf(self, format_at, values_at):
        def convert(match):
            nonlocal values_at
            flags, long, letter = match.groups()
            if letter == "%":
                return "%"
            size = 8 if "l" in long or letter in "sfeg" else 4
            values_at += -values_at % size + size
            bits = self.load(None, values_at - size, size)
            kind = "f" if letter in "feg" else "s" if letter in "di" else "u"
            value = self.text(bits) if letter == "s" else decoder(f"{kind}{size * 8}")(bits)
            return f"%{flags}{letter}" % value

        print(re.sub(r"%([-+ #.\d]*)([hl]*)(.)", convert, self.text(format_at)), end="")

    def call(self, name, arguments):
        """Runs a function whose results and parameters are at these addresses."""
        if name == "vprintf":
            return self.printf(*(self.load("param", at, 8) for at in arguments[1:]))
        formals, code, labels = self.module.function(name)
        values = {
            **self.module.symbols,
            **self.specials,
            **dict(zip(formals, arguments, strict=True)),
        }
        at = 0
        while True:
            guard, wanted, text = code[at]
            at += 1
            if guard and values[guard] != wanted:
                continue
            outcome = compile_step(text)(self, values)
            if outcome == "return":
                return
            if isinstance(outcome, str):
                at = labels[outcome]
            elif outcome:
                yield from outcome


def reader(text):
    if text[0] == "{":
        return [reader(part) for part in split_operands(text[1:-1])]
    if text[0] == "[":
        base, _, offset = text[1:-1].partition("+")
        read, distance = reader(base), int(offset or 0)
        return lambda values: (read(values) + distance) % 2**64
    if text[0] in "-0123456789":
        constant = literal(text) % 2**64
        return lambda values: constant
    if text[0] == "%" and text[-1].isdigit():
        return lambda values: values.get(text, 0xCDCD)
    return lambda values: values[text]


def names(text):
    return split_operands(text.strip("{}()"))


def compile_access(words, operands, space, kind):
    size, decode = width(kind) // 8, decoder(kind if kind not in FORMATS else "b" + kind[1:])
    if words[0] == "st":
        address, sources = reader(operands[0]), [reader(name) for name in names(operands[1])]

        def store(thread, values):
            for i, source in enumerate(sources):
                thread.store(space, address(values) + i * size, size, source(values))

        return store
    address, targets = reader(operands[1]), names(operands[0])

    def load(thread, values):
        start = address(values)
        for i, target in enumerate(targets):
            values[target] = decode(thread.load(space, start + i * size, size))

    return load


def compile_atomic(words, operands, space, kind):
    size, mask = width(kind) // 8, (1 << width(kind)) - 1
    special = {
        "exch": lambda old, new: new,
        "cas": lambda old, expected, new: new if old == expected & mask else old,
        "inc": lambda old, limit: 0 if old >= limit else old + 1,
        "dec": lambda old, limit: limit if old == 0 or old > limit else old - 1,
    }
    name = next(
        word for word in words if word in (*special, "add", "min", "max", "and", "or", "xor")
    )
    update = special.get(name) or operation([name, kind])
    target, address, *sources = operands[0], *map(reader, operands[1:])

    def step(thread, values):
        at, given = address(values), [source(values) for source in sources]
        old = values[target] = thread.load(space, at, size)
        thread.store(space, at, size, update(old, *given))

    return step


def compile_shuffle(words, operands):
    target, *flag = operands[0].split("|")
    value, distance, control = map(reader, operands[1:4])

    def step(thread, values):
        lanes = yield "warp", value(values)
        lane, by, segment = thread.specials["%laneid"], distance(values) & 31, control(values) >> 8
        limit = lane & segment | control(values) & 31 & ~segment
        mode = words[2]
        source = dict(
            up=lane - by, down=lane + by, bfly=lane ^ by, idx=lane & segment | by & ~segment
        )[mode]
        inside = source >= limit if mode == "up" else source <= limit
        values.update(
            zip([target, *flag], [lanes[source if inside else lane], int(inside)], strict=False)
        )

    return step


def compile_vote(words, operands):
    def step(thread, values):
        lanes = yield "warp", values[operands[1]]
        ballot = sum(vote << lane for lane, vote in lanes.items())
        values[operands[0]] = dict(
            ballot=ballot, any=int(ballot != 0), all=int(all(lanes.values()))
        )[words[2]]

    return step


def compile_pack(operands, kind):
    packs = operands[1][0] == "{"
    parts = names(operands[packs])
    bits = width(kind) // len(parts)
    sources = reader(operands[1])

    def step(thread, values):
        if packs:
            values[operands[0]] = sum(
                read(values) % 2**bits << i * bits for i, read in enumerate(sources)
            )
        else:
            values.update(
                {part: sources(values) >> i * bits & 2**bits - 1 for i, part in enumerate(parts)}
            )

    return step


@functools.cache
def compile_step(text):
    """A function of the thread and its registers. It may give a label, or a generator to run."""
    mnemonic, _, rest = text.partition(" ")
    words, operands = mnemonic.split("."), split_operands(rest)
    name = words[0]
    space = next((word.split("::")[0] for word in words if word.split("::")[0] in WINDOWS), None)
    kind = next((word for word in reversed(words) if word in TYPES), None)
    if mnemonic == ".branchtargets":
        return lambda thread, values: values.update(targets=operands)
    if name == "brx":
        return lambda thread, values: values["targets"][values[operands[0]]]
    if name == "":
        return lambda thread, values: declare(text, thread.memories, values) and None
    if name in ("bra", "ret", "exit"):
        return lambda thread, values: operands[0] if name == "bra" else "return"
    if name in ("membar", "fence"):
        return lambda thread, values: None
    if name == "trap":
        return lambda thread, values: sys.exit("trap")
    if name in ("bar", "barrier"):
        return lambda thread, values: (
            event for event in [("warp" if "warp" in words else "block", 0)]
        )
    if name == "call":
        callee = next(operand for operand in operands if operand[0] != "(")
        passed = [name for operand in operands if operand[0] == "(" for name in names(operand)]
        return lambda thread, values: thread.call(callee, [values[name] for name in passed])
    if name in ("ld", "st", "atom"):
        return (compile_atomic if name == "atom" else compile_access)(words, operands, space, kind)
    if name in ("shfl", "vote"):
        return (compile_shuffle if name == "shfl" else compile_vote)(words, operands)
    if name == "mov" and "{" in rest:
        return compile_pack(operands, kind)
    if name == "cvta":
        window = 0 if space == "global" else WINDOWS[space] << WINDOW_SHIFT
        function = (-window if "to" in words else window).__add__
    else:
        function = operation(words)
    target, sources = operands[0], [reader(operand) for operand in operands[1:]]

    def compute(thread, values):
        values[target] = function(*[source(values) for source in sources])

    return compute


class Module:
    def __init__(self, text, memory):
        text = re.sub(
            r"\s+", " ", re.sub(r"//.*|\.(version|target|address_size|loc|file)\b.*", "", text)
        )
        self.memories = {1: memory} | {window: bytearray() for window in (2, 3, 5)}
        self.symbols, self.sources, self.compiled = {"WARP_SZ": 32}, {}, {}
        outside = ""
        while match := FUNCTION.search(text):
            outside += re.sub(r"[^;]*$", "", text[: match.start()])
            end, depth = match.end(), int(match[4] == "{")
            while depth:
                end += re.search("[{}]", text[end:]).end()
                depth += 1 if text[end - 1] == "{" else -1
            formals = [
                part
                for group in (match[1], match[3])
                for part in (group or "").split(",")
                if part.strip()
            ]
            self.sources[match[2]] = formals, text[match.end() : end - 1]
            text = text[end:]
        # Dynamic shared memory follows the rest.
        variables = [part for part in (outside + text).split(";") if part.strip()]
        for _, body in self.sources.values():
            variables += re.findall(r"\.shared \.align[^;]*", body)
        for variable in sorted(variables, key=lambda variable: ".extern" in variable):
            declare(variable, self.memories, self.symbols)

    def function(self, name):
        if name not in self.compiled:
            formals, body = self.sources[name]
            code, labels = [], {}
            for statement in body.split(";"):
                prefix = re.match(r"([ {}]|[\w$]+:(?!:))*", statement)[0]
                labels |= dict.fromkeys(re.findall(r"([\w$]+):", prefix), len(code))
                negated, guard, text = re.match(
                    r"(?:@(!?)(\S+) )?(.*)", statement[len(prefix) :]
                ).groups()
                if text and not text.startswith((".reg", ".pragma", ".shared")):
                    code.append((guard, int(not negated), text.strip()))
            self.compiled[name] = (
                [DECLARATION.match(formal.strip())[4] for formal in formals],
                code,
                labels,
            )
        return self.compiled[name]


def run_block(threads):
    """Runs each warp as far as it can go, and then opens the barrier that all are waiting at."""
    waiting = dict.fromkeys(range(len(threads)), None)

    def advance(index, reply):
        try:
            waiting[index] = threads[index].send(reply)
        except StopIteration:
            del waiting[index]

    while waiting:
        for first in range(0, len(threads), 32):
            ready, reply = [i for i in range(first, first + 32) if i in waiting], None
            while ready:
                for index in ready:
                    advance(index, reply)
                ready = [i for i in ready if i in waiting and waiting[i][0] == "warp"]
                reply = {i % 32: waiting[i][1] for i in ready}


def points(sizes):
    return [point[::-1] for point in itertools.product(*map(range, sizes[::-1]))]


def main(kernel, *words):
    ptx, memory, dynamic, *sizes = map(int, words[:9])
    with open(f"/proc/self/fd/{ptx}") as file:
        module = Module(file.read(), mmap.mmap(memory, 0))
    for block in points(sizes[:3]):
        shared, threads = module.memories[3] + b"\xcd" * dynamic, []
        for index, place in enumerate(points(sizes[3:])):
            registers = dict(ctaid=block, nctaid=sizes[:3], tid=place, ntid=sizes[3:])
            specials = {
                f"%{name}.{axis}": n
                for name in registers
                for axis, n in zip("xyz", registers[name], strict=True)
            }
            thread, addresses = Thread(module, shared, specials | {"%laneid": index % 32}), []
            for argument in words[9:]:
                addresses.append(len(thread.memories[6]))
                thread.memories[6] += bytes.fromhex(argument) + bytes(-len(argument) // 2 % 16)
            threads.append(thread.call(kernel, addresses))
        run_block(threads)


main(*sys.argv[1].split())
