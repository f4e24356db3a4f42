#!/usr/bin/env python3
"""Times the language server as an editor sees it: from a keystroke to its diagnostics, and to its completions."""

import argparse
import json
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

Message = dict[str, Any]

SECTION = """## Store number {n}.
concept store-{n} is store {{ stock: int = {n}, note: text? }}
object shop-{n}: store-{n}(price: {n})
event seen-{n} {{ store: store-{n}, count: int }}
modifier full-{n} for @s: store-{n} = @s.stock > 10
fn worth-{n}(@s: store-{n}) -> int = @s.price * @s.stock + {n}
action look-{n} at @store is survey {{
  on seen-{n}(store: @store, count: @count)
  when @other: store-{n}(stock: @stock) and @stock > @count
  effect {{
    set @other.stock += worth-{n}(@other) - @count
    print "looked at {{@store}}, beside {{@other}}"
  }}
}}
plan visit-{n} {{
  on started
  steps {{ focus look-{n} at full-{n} store-{n} lasting 5s }}
}}

"""
HEAD = """concept store { price: int = 50 }
action survey at @store: store { average-time = 5 }
modifier good for @s: store = @s.price > 60
modifier quickly for @a: survey = 100 - @a.average-time
plan edited {
  on started
  steps {

  }
}
"""
EDITED_LINE = HEAD.splitlines().index("")
TYPED = "focus quickly survey at good store-7 until shop-7.stock > worth-7(shop-7)"
# A fast typist's time between two keys.
PAUSE = 0.1


class Client:
    def __init__(self, binary: str, file: Path) -> None:
        self.server = subprocess.Popen([binary, "lsp"], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.uri = file.as_uri()
        self.version = 0

    def send(self, method: str, params: Message, **rest: int) -> None:
        assert self.server.stdin
        body = json.dumps({"jsonrpc": "2.0", "method": method, "params": params, **rest}).encode()
        self.server.stdin.write(b"Content-Length: %d\r\n\r\n%b" % (len(body), body))
        self.server.stdin.flush()

    def receive(self, wanted: Callable[[Message], bool] = lambda _: True) -> Message:
        assert self.server.stdout
        while True:
            length = int(self.server.stdout.readline().split(b":")[1])
            message: Message = json.loads(self.server.stdout.read(length + 2))
            if wanted(message):
                return message

    def edit(self, start: int, end: int, text: str) -> None:
        self.version += 1
        replaced = {"start": {"line": EDITED_LINE, "character": start}, "end": {"line": EDITED_LINE, "character": end}}
        document = {"uri": self.uri, "version": self.version}
        changes = [{"range": replaced, "text": text}]
        self.send("textDocument/didChange", {"textDocument": document, "contentChanges": changes})

    def diagnostics(self) -> list[Message]:
        message = self.receive(lambda message: message.get("params", {}).get("version") == self.version)
        return list(message["params"]["diagnostics"])


def measure(binary: str, file: Path, lines: int, rounds: int) -> dict[str, list[float]]:
    sections = -(-(lines - HEAD.count("\n")) // SECTION.count("\n"))
    text = HEAD + "".join(SECTION.format(n=n) for n in range(sections))
    client = Client(binary, file)
    client.send("initialize", {"capabilities": {}}, id=0)
    document = {"uri": client.uri, "languageId": "opportune", "version": 0, "text": text}
    client.send("textDocument/didOpen", {"textDocument": document})
    assert client.diagnostics() == []
    times: dict[str, list[float]] = {"diagnostics": [], "completion": []}
    for _ in range(rounds):
        offered: set[str] = set()
        for column, key in enumerate(TYPED):
            time.sleep(PAUSE)
            began = time.perf_counter()
            client.edit(column, column, key)
            position = {"line": EDITED_LINE, "character": column + 1}
            client.send("textDocument/completion", {"textDocument": {"uri": client.uri}, "position": position}, id=1)
            for _ in times:
                message = client.receive()
                times["completion" if "id" in message else "diagnostics"].append(1000 * (time.perf_counter() - began))
                if "id" in message:
                    offered.update(item["label"] for item in message["result"]["items"])
                else:
                    assert message["params"]["version"] == client.version
                    problems = message["params"]["diagnostics"]
        assert problems == [] and offered >= {"focus", "quickly", "at", "store-7", "stock", "worth-7"}
        client.edit(0, len(TYPED), "")
        client.diagnostics()
    client.server.communicate()
    return times


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary")
    parser.add_argument("--lines", type=int, nargs="+", default=[1_000, 20_000])
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    print("| Lines | From a keystroke to | Median | 95th percentile | Slowest |\n|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        for lines in options.lines:
            for what, times in measure(options.binary, Path(folder, "main.dsl"), lines, options.rounds).items():
                figures = (statistics.median(times), statistics.quantiles(times, n=20)[-1], max(times))
                print(f"| {lines:,} | {what} | " + " | ".join(f"{figure:.1f} ms" for figure in figures) + " |")


if __name__ == "__main__":
    main()
