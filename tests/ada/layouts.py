# RUN: mkdir -p %t.source && %python %s 1 > %t.source/random_layouts.adb
# RUN: %like-gnatmake %t.source/random_layouts.adb
"""Writes a program with random records: packed, placed bit by bit, or in the other storage order.

Each is filled, passed and returned by value, nested in another, changed and compared.
"""

import random
import sys

RECORDS = 14
choose = random.Random(int(sys.argv[1]))


def scalar():
    """A subtype, its size in bits, and a function that gives one of its values."""
    if choose.random() < 0.2:
        name, size = choose.choice([("Float", 32), ("Long_Float", 64)])
        return name, size, lambda: f"{choose.randint(-99, 99) / 4}"
    size = choose.choice([1, 2, 3, 5, 7, 8, 9, 13, 16, 24, 31, 32, 33, 47, 63])
    low = choose.choice([0, -(2 ** (size - 1))])
    high = low + 2**size - 1
    base = "Short_Short_Integer" if size < 8 else "Integer" if size < 32 else "Long_Integer"
    return f"{base} range {low} .. {high}", size, lambda: str(choose.randint(low, high))


def record(name):
    fields = [scalar() for _ in range(choose.randint(1, 4))]
    style = choose.choice(["plain", "packed", "placed", "reversed"])
    order = "Bit_Order => High_Order_First, Scalar_Storage_Order => High_Order_First"
    aspects = {"packed": " with Pack", "reversed": f" with {order}"}.get(style, "")
    parts = "".join(f" F{i} : {field[0]};" for i, field in enumerate(fields))
    text = f"type {name} is record{parts} end record{aspects};\n"
    if style in ("placed", "reversed"):
        bit, places = 0, ""
        for i, (_, size, _) in enumerate(fields):
            bit += choose.choice([0, 0, 1, 3])
            places += f" F{i} at 0 range {bit} .. {bit + size - 1};"
            bit += size
        text += f"for {name} use record{places} end record;\n"
    outer = f"type Outer is record Flag : Boolean; A, B : {name}; end record with Pack"
    return text + outer + (f", {order};" if style == "reversed" else ";"), fields


def exercise(name):
    text, fields = record(name)

    def value():
        return f"({', '.join(f'F{i} => {field[2]()}' for i, field in enumerate(fields))})"

    changed = choose.randrange(len(fields))
    image = " & ".join(f"X.F{i}'Image" for i in range(len(fields)))
    padding = "".join(f"P{i} : Integer; " for i in range(choose.randrange(7)))
    zeros = "0, " * padding.count(";")
    return f"""declare
{text}
procedure Show (X : {name}) is begin Put_Line ({image}); end Show;
function Changed ({padding}X : {name}) return {name} with No_Inline is
Y : {name} := X; begin Y.F{changed} := {fields[changed][2]()}; return Y; end Changed;
O : Outer := (True, {value()}, {value()});
begin
Show (O.A); O.A := Changed ({zeros}O.B); O.B.F0 := {fields[0][2]()}; Show (O.A); Show (O.B);
Put_Line (O.Flag'Image & Boolean'Image (O.A = O.B) & Boolean'Image (O.A = Changed ({zeros}O.A)));
end;"""


print("with Ada.Text_IO; use Ada.Text_IO; with System; use System;")
print("procedure Random_Layouts is begin")
print("\n".join(exercise(f"R{number}") for number in range(RECORDS)))
print("end Random_Layouts;")
