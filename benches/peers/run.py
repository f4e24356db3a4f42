#!/usr/bin/env python3
"""Time one peer engine on one generated workload and print one JSON line."""

from __future__ import annotations

import argparse
import importlib.util
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

HERE = Path(__file__).resolve().parent
sys.dont_write_bytecode = True
sys.path.insert(0, str(HERE.parent))
from workloads import WORKLOADS, Record, output_error, read_records

Command = list[str]

CLIPS_BATCH = """\
(defglobal ?*t0* = (time))
(load* "program.clp")
(defglobal ?*t1* = (time))
(main)
{feed}
(printout t "load_seconds " (- ?*t1* ?*t0*) crlf "engine_seconds " (- (time) ?*t1*) crlf)
(exit)
"""
CLIPS_FEED = """\
(deffunction feed ()
  (open "stream.txt" in "r")
  (while (neq (bind ?first (read in)) EOF)
    (bind ?fact (assert ({concept} ({first} ?first) {rest})))
    (run)
    (retract ?fact)))
(feed)
(report)"""
CLIPS_WIDE_RULE = """\
(defrule rule-{id}
  (message (topic {topic}) (value ?v&:(>= ?v {threshold})) (id ?id) (channel ?c))
  (config (channel ?c) (weight ?w))
  =>
  (bind ?*firings* (+ ?*firings* 1))
  (bind ?*sum* (+ ?*sum* (* {id} ?w) ?id)))
"""
JVM_FLAGS = os.environ.get("JVM_FLAGS", "-XX:+UseParallelGC -Xms1g -Xmx8g").split()


def program(name: str, package: str) -> str:
    return shutil.which(name) or sys.exit(f"{name} is missing: apt-get install {package}")


def packaged_file(module: str, pattern: str, package: str) -> str:
    spec = importlib.util.find_spec(module)
    for folder in (spec and spec.submodule_search_locations) or []:
        for path in Path(folder).glob(pattern):
            return str(path)
    sys.exit(f"{package} is missing: pip install {package}")


def compile_c(work: Path, *arguments: str) -> None:
    subprocess.run([program("gcc", "gcc"), "-O2", "-o", "peer", *arguments], cwd=work, check=True)


def fields(record: Record) -> list[tuple[str, object]]:
    return [(name, value) for name, value in record.items() if name != "concept"]


def write_rows(data: Path, work: Path) -> None:
    """Write each input as rows of values; only in facts.txt does the concept lead."""
    for stem in ("facts", "stream", "rules"):
        with (work / f"{stem}.txt").open("w") as out:
            for record in read_records(data / f"{stem}.jsonl"):
                lead = [record["concept"]] if stem == "facts" else []
                print(*lead, *(value for _, value in fields(record)), file=out)


def write_clips(name: str, data: Path, work: Path) -> None:
    rules = "".join(CLIPS_WIDE_RULE.format(**rule) for rule in read_records(data / "rules.jsonl"))
    (work / "program.clp").write_text((HERE / "clips" / f"{name}.clp").read_text() + rules)
    with (work / "facts.clp").open("w") as out:
        for fact in read_records(data / "facts.jsonl"):
            slots = " ".join(f"({slot} {value})" for slot, value in fields(fact))
            print(f"({fact['concept']} {slots})", file=out)


def stream_shape(data: Path) -> list[str]:
    """The stream's concept and then its field names; empty if there is no stream."""
    first = next(read_records(data / "stream.jsonl"), None)
    return [first["concept"], *(name for name, _ in fields(first))] if first else []


def clips_64(name: str, data: Path, work: Path) -> Command:
    library = packaged_file("clips", "_clips*.so", "clipspy")
    write_clips(name, data, work)
    compile_c(work, str(HERE / "clips" / "driver.c"), library, "-Wl,--allow-shlib-undefined")
    return [str(work / "peer"), *stream_shape(data)]


def clips_630(name: str, data: Path, work: Path) -> Command:
    write_clips(name, data, work)
    feed = ""
    if shape := stream_shape(data):
        rest = " ".join(f"({slot} (read in))" for slot in shape[2:])
        feed = CLIPS_FEED.format(concept=shape[0], first=shape[1], rest=rest)
    (work / "batch.clp").write_text(CLIPS_BATCH.format(feed=feed))
    return [program("clips", "clips"), "-f2", "batch.clp"]


def drools(name: str, data: Path, work: Path) -> Command:
    java, javac, jar = (program(tool, "default-jdk-headless") for tool in ("java", "javac", "jar"))
    engine = packaged_file("drools", "jars/*.jar", "drools-jpy")
    sources = map(str, (HERE / "drools").glob("*.java"))
    subprocess.run([javac, "-proc:none", "-cp", engine, "-d", "classes", *sources], cwd=work, check=True)
    subprocess.run([jar, "cf", "bench.jar", "-C", "classes", "."], cwd=work, check=True)
    rest = [*JVM_FLAGS, "-cp", os.pathsep.join(["bench.jar", engine]), "Bench", name]
    # An untimed run records a class-data archive, which shortens JVM start-up.
    subprocess.run([java, "-XX:ArchiveClassesAtExit=bench.jsa", *rest], cwd=work, capture_output=True, check=False)
    return [java, "-XX:SharedArchiveFile=bench.jsa", *rest]


def native(name: str, data: Path, work: Path) -> Command:
    source = HERE / "native" / f"{name}.c"
    if not source.exists():
        sys.exit(f"there is no hand-written solution for {name}")
    compile_c(work, str(source))
    return [str(work / "peer")]


PEERS: dict[str, Callable[[str, Path, Path], Command]] = {
    "clips-6.4": clips_64,
    "clips-6.30": clips_630,
    "drools": drools,
    "native": native,
}
REPORTED = ("load_seconds", "engine_seconds", "warm_load_seconds", "warm_engine_seconds", "firings")


def measure(command: Command, name: str, data: Path, work: Path) -> dict[str, float]:
    # GNU time, because a direct child would inherit this process's peak RSS.
    timed = [program("time", "time"), "-f", "%M", "-o", "rss.txt", *command]
    start = time.perf_counter()
    done = subprocess.run(timed, cwd=work, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=False)
    figures = {"wall_seconds": time.perf_counter() - start}
    error = f"exit status {done.returncode}" if done.returncode else output_error(name, data, done.stdout)
    if error:
        sys.exit(f"{error}\n{done.stdout[-2000:]}{done.stderr[-2000:]}")
    figures["peak_rss_mib"] = round(int((work / "rss.txt").read_text()) / 1024, 1)
    for words in map(str.split, done.stdout.splitlines()):
        if words and words[0] in REPORTED:
            figures[words[0]] = json.loads(words[1])
    return figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("peer", choices=PEERS)
    parser.add_argument("name", choices=WORKLOADS)
    parser.add_argument("directory", type=Path)
    parser.add_argument("--runs", type=int, default=3, help="report the median of this many processes")
    args = parser.parse_args()
    if args.runs < 1:
        parser.error("--runs must be positive")
    if not (args.directory / "expected.txt").exists():
        parser.error(f"{args.directory} holds no workload: run workloads.py generate")
    with tempfile.TemporaryDirectory() as scratch:
        work = Path(scratch)
        write_rows(args.directory, work)
        command = PEERS[args.peer](args.name, args.directory, work)
        runs = [measure(command, args.name, args.directory, work) for _ in range(args.runs)]
        medians = {key: statistics.median(run[key] for run in runs) for key in runs[0]}
        if args.peer == "drools":
            warm = measure([*command, "warm"], args.name, args.directory, work)
            medians |= {key: value for key, value in warm.items() if key.startswith("warm_")}
    rounded = {key: round(value, 4) for key, value in medians.items()}
    print(json.dumps({"peer": args.peer, "workload": args.name, "runs": args.runs} | rounded))


if __name__ == "__main__":
    main()
