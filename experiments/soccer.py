"""What testing every level and keeping a margin do for a soccer team (Burkhard, sections 4 and 5)."""

from collections.abc import Sequence
from dataclasses import dataclass

from harness import Record, each, estimate, run, seed_options, table

MINUTES = 3
STANDARD = "every level, margin 15"
# How red differs from blue, which always plays in the standard way.
STYLES: dict[str, Record] = {
    STANDARD: {},
    "leaf only, leaves up to 1 s": {"leaf-only": True},
    "leaf only, leaves up to 0.4 s": {"leaf-only": True, "patience": 0.4},
    "every level, no margin": {"margin": 0},
}


@dataclass
class Match:
    red: Record
    blue: Record

    @property
    def lead(self) -> int:
        return int(self.red["goals"] - self.blue["goals"])


def play(style: Record, seed: int) -> Match:
    facts = [
        {"concept": "fixture", "name": "friendly", "length": 60 * MINUTES, "statistics": True},
        {"concept": "team", "name": "red", **style},
    ]
    tallies = {tally["team"]: tally for tally in run("examples/soccer/main.dsl", facts, seed)}
    return Match(tallies["red"], tallies["blue"])


def total(matches: Sequence[Match], field: str) -> int:
    return sum(match.red[field] for match in matches)


def share(matches: Sequence[Match], part: str, whole: str) -> str:
    return f"{total(matches, part) / total(matches, whole):.1%}" if total(matches, whole) else "-"


def reaction(matches: Sequence[Match]) -> list[object]:
    delays = [match.red["delay"] / match.red["losses"] for match in matches if match.red["losses"]]
    return [total(matches, "losses"), share(matches, "at-once", "losses"), estimate(delays, 2)]


def stability(matches: Sequence[Match]) -> list[object]:
    return [
        estimate([match.red[field] / match.red["players"] / MINUTES for match in matches])
        for field in ["switches", "reversals"]
    ]


def outcome(matches: Sequence[Match], standard: Sequence[Match]) -> list[object]:
    changes = [match.lead - other.lead for match, other in zip(matches, standard, strict=True)]
    return [
        total(matches, "attempted"),
        f"{total(matches, 'completed')} ({share(matches, 'completed', 'attempted')})",
        f"{total(matches, 'goals')} : {sum(match.blue['goals'] for match in matches)}",
        estimate([match.lead for match in matches]),
        "" if matches is standard else estimate(changes),
    ]


def main() -> None:
    seeds = seed_options(__doc__, 30)

    def series(style: Record) -> list[Match]:
        return each(lambda seed: play(style, seed), seeds)

    results = {name: series(style) for name, style in STYLES.items()}
    print(f"Red's figures in {len(seeds)} matches of {MINUTES} minutes\n")
    table(
        ["Red", "Losses", "Defends in the same tick", "Delay, ticks", "Switches a minute", "Reversals a minute"],
        ([name, *reaction(matches), *stability(matches)] for name, matches in results.items()),
    )
    table(
        ["Red", "Double passes tried", "Completed", "Goals, red : blue", "Red's lead a match", "Against row 1"],
        ([name, *outcome(matches, results[STANDARD])] for name, matches in results.items()),
    )


if __name__ == "__main__":
    main()
