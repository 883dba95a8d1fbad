"""symtab.py TABLE...

Checks a .json_symtab without CBMC: its keys, that every symbol, tag and label exists, that each
irep has the operands of its kind, and that their types agree. It asks all that CBMC's own
validation asks of these kinds, and more. A kind that it does not know is an error.
"""

import json
import re
import sys
from pathlib import Path

TEXT_KEYS = {"name", "baseName", "prettyName", "module", "mode"}
IREP_KEYS = {"type", "value", "location"}
FLAGS = "Type Macro Exported Input Output StateVar Property StaticLifetime ThreadLocal Lvalue"
FLAGS += " FileLocal Extern Volatile Parameter Auxiliary Weak"
FLAG_KEYS = {f"is{flag}" for flag in FLAGS.split()}
BOOL = ("bool",)
VOID = ("empty",)
INTEGERS = {"signedbv", "unsignedbv"}
NUMBERS = INTEGERS | {"floatbv"}
SCALARS = NUMBERS | {"bool", "c_bool", "c_bit_field", "bv", "pointer"}
PLACES = {"symbol", "member", "index", "dereference", "string_constant"}


class Malformed(Exception):
    pass


def need(condition, problem, *details):
    if not condition:
        raise Malformed(" ".join([problem, *(str(detail)[:200] for detail in details)]))


def field(irep, name):
    need(name in irep.get("namedSub", {}), f"no '{name}' in", irep.get("id"))
    return irep["namedSub"][name]


def text(irep, name):
    return field(irep, name).get("id", "")


def check_keys(irep):
    need(isinstance(irep, dict) and irep.keys() <= {"id", "sub", "namedSub"}, "not an irep:", irep)


def is_nil(irep):
    return irep.get("id") == "nil"


class Table:
    """Types are tuples that begin with their kind, and are equal when CBMC takes them to be."""

    def __init__(self, symbols):
        self.symbols = symbols
        self.types = {name: self.type(symbol["type"]) for name, symbol in symbols.items()}

    def type(self, irep):
        check_keys(irep)
        kind = irep.get("id")
        match kind:
            case "bool" | "empty":
                return (kind,)
            case "signedbv" | "unsignedbv" | "c_bool" | "bv":
                need(int(text(irep, "width")) > 0, "no width")
                return (kind, int(text(irep, "width")))
            case "c_bit_field":
                width, base = int(text(irep, "width")), self.type(*irep["sub"])
                need(base[0] in INTEGERS and 0 < width <= base[1], "bad bit-field")
                return (kind, width, base)
            case "floatbv":
                return (kind, int(text(irep, "width")), int(text(irep, "f")))
            case "pointer":
                need(text(irep, "width") == "64" and len(irep["sub"]) == 1, "bad pointer type")
                return (kind, self.type(irep["sub"][0]))
            case "array":
                need(len(irep["sub"]) == 1, "bad array type")
                size = field(irep, "size")
                element = self.type(irep["sub"][0])
                need(element[0] not in ("empty", "code", "bool"), "an array of", element)
                need(self.type(field(size, "type"))[0] in INTEGERS, "bad array size")
                known = size["id"] == "constant"
                return (kind, element, int(text(size, "value"), 16) if known else None)
            case "struct_tag" | "union_tag":
                tag = self.symbols.get(text(irep, "identifier"), {})
                need(tag.get("isType"), "unknown tag", text(irep, "identifier"))
                need(f"{tag['type']['id']}_tag" == kind, "wrong kind of tag", tag["name"])
                return (kind, tag["name"])
            case "struct" | "union":
                parts = field(irep, "components").get("sub", [])
                members = {text(part, "name"): self.type(field(part, "type")) for part in parts}
                need(len(members) == len(parts), "two members with one name")
                need(BOOL not in members.values(), "a member that is one bit wide")
                offset = 0
                for part in members.values() if kind == "struct" else []:
                    need(offset == 0 or part[0] == "c_bit_field", "a member inside a byte")
                    offset = (offset + part[1]) % 8 if part[0] == "c_bit_field" else 0
                need(offset == 0, "a struct that ends inside a byte")
                return (kind, members)
            case "code":
                listed = field(irep, "parameters")
                parameters = tuple(self.type(field(p, "type")) for p in listed.get("sub", []))
                variadic = "ellipsis" in listed.get("namedSub", {})
                return (kind, self.type(field(irep, "return_type")), parameters, variadic)
        raise Malformed(f"unknown kind of type {kind}")

    def members(self, type_):
        need(type_[0] in ("struct_tag", "union_tag"), "not a record:", type_)
        return self.types[type_[1]][1]

    def bits(self, type_):
        match type_[0]:
            case "pointer":
                return 64
            case "array":
                return self.bits(type_[1]) * type_[2]
            case "struct_tag":
                return sum(map(self.bits, self.members(type_).values()))
            case "union_tag":
                return max(map(self.bits, self.members(type_).values()), default=0)
        return type_[1]

    def check_symbol(self, name, symbol):
        for key, value in symbol.items():
            wanted = str if key in TEXT_KEYS else dict if key in IREP_KEYS else bool
            need(key in TEXT_KEYS | IREP_KEYS | FLAG_KEYS, "unknown key", key)
            need(isinstance(value, wanted), "wrong kind of value for", key)
        need(symbol.get("name") == name, "filed under another name")
        need(symbol.get("mode") == "C", "the mode is not C")
        need(name.endswith(symbol["baseName"]), "the base name does not end the name")
        type_ = self.types[name]
        need((type_[0] in ("struct", "union")) == symbol.get("isType", False), "isType is wrong")
        if "value" not in symbol:
            return
        if type_[0] == "code":
            Body(self, symbol).check()
        else:
            need(symbol.get("isStaticLifetime"), "a local with a value")
            need(Body(self, symbol).expression(symbol["value"]) == type_, "mistyped initialiser")


class Body:
    """The statements and expressions of one symbol's value."""

    def __init__(self, table, symbol):
        self.table = table
        self.symbol = symbol
        self.labels, self.targets, self.visible = set(), set(), set()
        self.last_type = None  # of the latest expression statement

    def check(self):
        parameters = field(self.symbol["type"], "parameters").get("sub", [])
        for parameter in parameters:
            name = text(parameter, "#identifier")
            need(self.table.symbols.get(name, {}).get("isParameter"), "unknown parameter", name)
            need(self.table.types[name] == self.table.type(field(parameter, "type")), "mistyped")
            self.visible.add(name)
        self.statement(self.symbol["value"], set())
        need(self.targets <= self.labels, "unknown labels", self.targets - self.labels)

    def call(self, callee, arguments):
        """Gives the type of the result."""
        type_ = self.expression(callee)
        need(type_[0] == "code" and callee["id"] in ("symbol", "dereference"), "bad callee")
        need(arguments["id"] == "arguments", "bad arguments")
        given = tuple(self.expression(argument) for argument in arguments.get("sub", []))
        need((given[: len(type_[2])] if type_[3] else given) == type_[2], "mistyped arguments")
        return type_[1]

    def place(self, irep):
        need(irep["id"] in PLACES, "not a place:", irep["id"])
        if irep["id"] in ("member", "index"):
            self.place(irep["sub"][0])
        return self.expression(irep)

    def statement(self, irep, exits):
        """`exits` holds those of break, continue and switch_case that may stand here."""
        check_keys(irep)
        need(irep.get("id") == "code", "not a statement:", irep.get("id"))
        kind = text(irep, "statement")
        loop = exits | {"break", "continue"}
        match kind, irep.get("sub", []):
            case "block", statements:
                outside = set(self.visible)
                for statement in statements:
                    self.statement(statement, exits)
                self.visible = outside
            case "decl", [variable]:
                need(text(variable, "identifier") not in self.visible, "declared twice")
                self.visible.add(text(variable, "identifier"))
                self.expression(variable)
            case "assign", [left, right]:
                need(self.place(left) == self.expression(right), "mistyped assignment")
            case "expression", [value]:
                self.last_type = self.expression(value)
            case (("assert" | "assume"), [condition]):
                need(self.expression(condition) == BOOL, "mistyped condition")
                if kind == "assert":
                    place = field(irep, "#source_location")
                    need(text(place, "property_class") and text(place, "comment"), "nameless")
            case "ifthenelse", [condition, then, otherwise]:
                need(self.expression(condition) == BOOL, "mistyped condition")
                self.statement(then, exits)
                if not is_nil(otherwise):
                    self.statement(otherwise, exits)
            case (("while" | "dowhile"), [condition, body]):
                need(self.expression(condition) == BOOL, "mistyped condition")
                self.statement(body, loop)
            case "for", [start, condition, step, body]:
                need(is_nil(start) and self.expression(condition) == BOOL, "bad for")
                self.expression(step)
                self.statement(body, loop)
            case "switch", [value, body]:
                type_ = self.expression(value)
                need(type_[0] in INTEGERS, "mistyped switch")
                others = {way for way in exits if isinstance(way, str)}
                self.statement(body, others | {"break", type_})
            case "switch_case", [value, body]:
                if is_nil(value):
                    need(text(irep, "default") == "1", "a case with no value")
                else:
                    need(self.expression(value) in exits, "a mistyped or stray case")
                self.statement(body, exits)
            case (("break" | "continue"), []):
                need(kind in exits, "stray", kind)
            case "label", [body]:
                need(text(irep, "label") not in self.labels, "two labels with one name")
                self.labels.add(text(irep, "label"))
                self.statement(body, exits)
            case "goto", []:
                self.targets.add(text(irep, "destination"))
            case "return", [value]:
                result = self.table.types[self.symbol["name"]][1]
                need((VOID if is_nil(value) else self.expression(value)) == result, "bad return")
            case (("printf" | "output"), [title, *values]):
                need(self.expression(title)[0] == "pointer", "no text to print")
                for value in values:
                    self.expression(value)
            case (("skip" | "atomic_begin" | "atomic_end"), []):
                pass
            case _:
                raise Malformed(f"unknown statement {kind}, or wrong operands")

    def constant(self, value, type_):
        match type_[0]:
            case "bool":
                return value in ("true", "false")
            case "pointer":
                return value == "NULL"
        canonical = re.fullmatch("0|[1-9A-F][0-9A-F]*", value)
        return type_[0] in SCALARS and canonical and int(value, 16) < 2 ** type_[1]

    def expression(self, irep):
        """Gives its type."""
        check_keys(irep)
        kind = irep.get("id")
        type_ = self.table.type(field(irep, "type"))
        if kind == "side_effect" and text(irep, "statement") == "function_call":
            need(self.call(*irep["sub"]) == type_, "mistyped result")
            return type_
        if kind == "side_effect" and text(irep, "statement") == "statement_expression":
            [block] = irep["sub"]
            self.statement(block, set())
            if type_ != VOID:
                need(text(block["sub"][-1], "statement") == "expression", "a block with no value")
                need(self.last_type == type_, "mistyped block")
            return type_
        if kind == "address_of":
            need(("pointer", self.place(*irep["sub"])) == type_, "mistyped address_of")
            return type_
        operands = [self.expression(operand) for operand in irep.get("sub", [])]
        need(self.agrees(irep, type_, operands), "mistyped", kind, type_, operands)
        return type_

    def agrees(self, irep, type_, operands):
        table = self.table
        match irep["id"], operands:
            case "constant", []:
                return self.constant(text(irep, "value"), type_)
            case "string_constant", []:
                return type_ == ("array", ("signedbv", 8), len(text(irep, "value")) + 1)
            case "symbol", []:
                name = text(irep, "identifier")
                need(name in table.symbols, "unknown symbol", name)
                is_global = table.symbols[name].get("isStaticLifetime") or type_[0] == "code"
                need(is_global or name in self.visible, "out of scope:", name)
                return table.types[name] == type_
            case "side_effect", _:
                wanted = {"nondet": [], "va_start": [type_], "allocate": [("unsignedbv", 64), BOOL]}
                return wanted.get(text(irep, "statement")) == operands
            case "member", [record]:
                return table.members(record).get(text(irep, "component_name")) == type_
            case "index", [array, index]:
                return array[:2] == ("array", type_) and index == ("signedbv", 64)
            case "dereference", [pointer]:
                return pointer == ("pointer", type_) and type_ != VOID
            case "typecast", [source]:
                kinds = {source[0], type_[0]}
                if "bv" in kinds:
                    return source[1] == type_[1]
                return kinds <= SCALARS and kinds != {"pointer", "floatbv"}
            case "byte_extract_little_endian", [source, _] if text(irep, "bits_per_byte") == "8":
                return table.bits(source) >= table.bits(type_)
            case "byte_update_little_endian", [target, _, value] if text(irep, "bits_per_byte"):
                return target == type_ and table.bits(value) <= table.bits(type_)
            case "+", [("pointer", target), offset]:
                return operands[0] == type_ and offset[0] in INTEGERS and target != VOID
            case (("+" | "-" | "*"), [left, right]):
                return left == right == type_ and type_[0] in NUMBERS
            case (("/" | "mod" | "bitand" | "bitor" | "bitxor"), [left, right]):
                return left == right == type_ and type_[0] in INTEGERS
            case "floatbv_div", [left, right, rounding]:
                return left == right == type_ and type_[0] == "floatbv" and rounding[1] == 32
            case (("shl" | "lshr" | "ashr"), [value, distance]):
                return value == type_ and {type_[0], distance[0]} <= INTEGERS
            case (("unary-" | "bitnot"), [value]):
                return value == type_ and type_[0] in NUMBERS
            case (("=" | "notequal"), [left, right]):
                return left == right and left[0] != "floatbv" and type_ == BOOL
            case (("ieee_float_equal" | "ieee_float_notequal"), [left, right]):
                return left == right and left[0] == "floatbv" and type_ == BOOL
            case (("<" | "<=" | ">" | ">="), [left, right]):
                return left == right and left[0] in NUMBERS and type_ == BOOL
            case (("and" | "or"), [_, _]) | ("not", [_]):
                return {*operands, type_} == {BOOL}
            case "if", [condition, then, otherwise]:
                return condition == BOOL and then == otherwise == type_
            case (("pointer_object" | "pointer_offset"), [("pointer", _)]):
                return type_[0] in INTEGERS
            case "array", elements:
                return type_[0] == "array" and elements == [type_[1]] * type_[2]
            case "array_of", [element]:
                return type_[:2] == ("array", element)
            case "struct", values:
                return type_[0] == "struct_tag" and values == list(table.members(type_).values())
            case "union", [value]:
                member = table.members(type_).get(text(irep, "component_name"))
                return member == value and table.bits(value) == table.bits(type_)
        raise Malformed(f"unknown expression {irep['id']}, or wrong operands")


def unique(pairs):
    result = dict(pairs)
    need(len(result) == len(pairs), "a key stands twice")
    return result


def check(document):
    need(document.keys() == {"symbolTable"}, "the top level must be symbolTable alone")
    table = Table(document["symbolTable"])
    for name, symbol in table.symbols.items():
        try:
            table.check_symbol(name, symbol)
        except Malformed as problem:
            raise Malformed(f"in {name}: {problem}") from None
    return table


def check_file(path):
    return check(json.loads(Path(path).read_bytes(), object_pairs_hook=unique))


sys.setrecursionlimit(20000)
if __name__ == "__main__":
    for argument in sys.argv[1:]:
        check_file(argument)
