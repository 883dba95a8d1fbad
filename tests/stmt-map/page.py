# REQUIRES: chromium
# UNSUPPORTED: sanitized
# RUN: %fresh && %python %s
import json
import subprocess
from pathlib import Path

from browser import Browser

HOSTILE = "</script><img src=x onerror=window.owned=1><!--"
Path("a.c").write_bytes(
    b"int use(int, const char *);\nint f(int a) { int b = a * 2; return a - b; }\n"
    + f'int g(int a) {{ return use(a + 7, "{HOSTILE} \\\\ \xe9"); }}\n'.encode("latin-1")
)
for name in ["map.html", "map.json"]:
    subprocess.run(["mtlc-run", "statements", "a.c", "-o", name, "--", "-w"], check=True)
functions = json.loads(Path("map.json").read_text())["functions"]
statements = [statement for function in functions for statement in function["statements"]]
assert len(statements) == 3 and f"{HOSTILE} \\\\ \ufffd" in statements[2]["text"]


def point_at(selector, index):
    box = browser.each(selector, "node.getBoundingClientRect().toJSON()")[index]
    browser.call("Input.dispatchMouseEvent", type="mouseMoved", x=box["x"] + 40, y=box["y"] + 5)


with Browser("profile") as browser:
    browser.open("map.html")
    for index, statement in reversed(list(enumerate(statements))):
        point_at(".statement", index)
        assert sorted(browser.each(".instruction.lit")) == sorted(statement["instructions"])
        assert browser.each(".statement.lit") == [f"a.c:{statement['line']}: {statement['text']}"]
    rows = browser.each(".instruction")
    point_at(".instruction", next(i for i, row in enumerate(rows) if " sub " in row))
    assert browser.each(".statement.lit") == ["a.c:2: return a - b;"]
    browser.screenshot("map.png")
    assert browser.evaluate("window.owned") is None
    assert len(browser.seen("Network.requestWillBeSent")) == 1
