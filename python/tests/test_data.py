"""Values in and out, errors, snapshots, other agents, and the examples in the docs."""

import enum
import pickle
import re
from dataclasses import dataclass, field
from datetime import timedelta
from fractions import Fraction
from pathlib import Path
from typing import Any, NamedTuple

import pytest

import opportune
from opportune import Agent, DataError, Program

PLANT = Program("""
    concept grade
    object fine: grade
    record span { low-end: number, note: text? }
    concept sensor { key id: int, spans: [span] = [], time-out: time = 1s, grade: grade = fine, gain: number? }
    event reading { sensor: sensor, value: number }
    output event high { sensor: sensor, value: number }
    action watch { on reading(sensor: @s, value: @v); when @v > 9; effect { emit high(sensor: @s, value: @v) } }
""")


class Grade(enum.Enum):
    FINE = "fine"


class Span(NamedTuple):
    low_end: float
    note: str | None = None


@dataclass(slots=True)
class Sensor:
    id: int
    spans: list[Span] = field(default_factory=list)
    time_out: timedelta = timedelta(seconds=1)
    grade: Grade = Grade.FINE
    gain: float | None = None


def test_dataclasses_come_out_as_they_went_in() -> None:
    sensors = [Sensor(2**63 - 1, [Span(0.1, '"{é}"'), Span(2)], timedelta(microseconds=1_500_001), gain=2), Sensor(1)]
    agent = Agent(PLANT, facts={"sensor": sensors})
    assert agent.objects("sensor", into=Sensor) == sensors
    assert agent.value("[@s for @s: sensor]", into=list[Sensor]) == sensors
    assert agent.value("fine", into=Grade) is Grade.FINE


def test_dicts_and_keywords() -> None:
    agent = Agent(PLANT)
    agent.add("sensor", id=1, time_out=Fraction(1, 2))
    expected = {"concept": "sensor", "id": 1, "spans": [], "time-out": 0.5, "grade": "fine", "gain": None}
    assert agent.objects("sensor") == [expected]
    agent.add("sensor", expected | {"id": 2})
    assert agent.matches("sensor(id: @id, time-out: @t)", {"t": timedelta(seconds=0.5)}) == [{"id": 1}, {"id": 2}]


def endless() -> list[Any]:
    items: list[Any] = []
    items.append(items)
    return items


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"id": True}, "must be an `int`"),
        ({"id": 2**63}, "64 bits"),
        ({"id": 1, "gain": float("nan")}, "`gain`: NaN"),
        ({"id": 1, "gian": 1}, "did you mean `gain`"),
        ({"id": b"1"}, "a `bytes` cannot"),
        ({"id": "\ud800"}, "surrogate"),
        ({1: 1}, "is not a `str`"),
        ({"id": 1, "spans": endless()}, "100 deep"),
        (Sensor, "cannot be given"),
    ],
)
def test_bad_data_changes_nothing(fields: object, message: str) -> None:
    agent = Agent(PLANT)
    with pytest.raises(DataError, match=message):
        agent.add("sensor", fields)
    assert not agent.holds("sensor()")


def test_events_that_do_not_fit_the_type_stay() -> None:
    agent = Agent(PLANT, facts={"sensor": [Sensor(1)]})
    agent.emit("reading", sensor=1, value=9.5)
    assert (agent.step(), agent.cycles) == ("reached", 1)
    with pytest.raises(DataError, match="cannot make a `Sensor`"):
        agent.take("high", into=Sensor)
    assert agent.take() == [{"concept": "high", "sensor": 1, "value": 9.5}]
    assert agent.take() == []


def test_an_error_has_its_excerpt_and_place(tmp_path: Path, capsys: pytest.CaptureFixture[str]) -> None:
    (tmp_path / "a.dsl").write_text(
        "use std/math\nevent e { n: int }\naction a { on e(n: @n); effect { print 1 / @n } }"
    )
    agent = Agent(Program.from_path(tmp_path / "a.dsl"))
    agent.emit("e", n=0)
    agent.emit("e", n=2)
    with pytest.raises(opportune.RunError, match=r"3 \| action a .*\n.*\^\^") as caught:
        agent.run()
    copy = pickle.loads(pickle.dumps(caught.value))
    assert (copy.file, copy.line, copy.message) == (str(tmp_path / "a.dsl"), 3, caught.value.message)
    assert (agent.run(), capsys.readouterr().out) == ("idle", "0.5\n")


@pytest.mark.parametrize("time", [-1, float("inf"), "1s", None])
def test_a_bad_time_is_refused(time: Any) -> None:
    with pytest.raises(DataError, match="not a number of seconds"):
        Agent(PLANT).advance(time)


def test_snapshots_explanations_and_other_agents() -> None:
    program = Program("""
        agent cook {
          event order { item: text }
          concept dish { item: text }
          plan make { on order(item: @item); steps { wait 2s; add dish(item: @item) } }
        }
        object remy: cook""")
    first = Agent(program, explain=True)
    first.send("remy", "order", item="soup")
    assert (first.run_for(1), first.now, first.next_timer) == ("reached", 1, 2)
    why = first.why(agent="remy")
    assert why and why["choice"]["action"] == "make" and why["text"].startswith("make ran in cycle 1")
    agent = Agent(program, snapshot=first.snapshot())
    assert (agent.run(), agent.now, agent.agents) == ("idle", 2, ["main", "remy"])
    assert agent.objects("dish", agent="remy") == [{"concept": "dish", "item": "soup"}]
    with pytest.raises(opportune.SnapshotError, match="damaged"):
        Agent(program, snapshot=first.snapshot()[:-1])


def test_the_examples_in_the_docs() -> None:
    page = (Path(__file__).parents[2] / "docs/python.md").read_text()
    blocks = re.findall(r"^```python\n(.*?)^```", page, re.MULTILINE | re.DOTALL)
    assert len(blocks) >= 3
    exec("\n".join(blocks), {"__name__": __name__})  # noqa: S102
