"""Whether a learned choice among four scheduling modes beats each of them (the MetaMod paper, section 4)."""

from collections.abc import Sequence
from statistics import fmean, stdev

from matplotlib.figure import Figure

from harness import Record, each, estimate, run, save, seed_options, table

MODES = ["light-alone", "light-negotiated", "thorough-alone", "thorough-negotiated"]
RIVALS = [*MODES, "random", "lightest-first"]
STAGES = [0, 1, 3, 10, 25, 75]
TICKS = 100
OTHER_TICKS = [25, 50, 200]

Runs = Sequence[Sequence[Record]]


def qualities(runs: Runs, strategy: str, ticks: int = TICKS, trained: int = STAGES[-1]) -> list[float]:
    """For each seed, the mean quality achieved on a test scenario."""
    wanted = {"strategy": strategy, "ticks": ticks, "trained": trained if strategy == "agent" else 0}
    return [record["quality"] for records in runs for record in records if wanted.items() <= record.items()]


def shares(runs: Runs, strategy: str, ticks: int = TICKS, trained: int = STAGES[-1]) -> list[float]:
    """The same, in percent of hindsight."""
    pairs = zip(qualities(runs, strategy, ticks, trained), qualities(runs, "hindsight", ticks), strict=True)
    return [100 * own / best for own, best in pairs]


def compare(runs: Runs) -> None:
    def row(strategy: str) -> list[str]:
        leads = [agent - own for agent, own in zip(shares(runs, "agent"), shares(runs, strategy), strict=True)]
        lead = [estimate(leads), f"{sum(lead > 0 for lead in leads)} of {len(leads)}"]
        own = [strategy, estimate(qualities(runs, strategy), 0), estimate(shares(runs, strategy))]
        return own + (lead if strategy in RIVALS else ["", ""])

    header = ["Strategy", "Quality", "% of hindsight", "Agent's lead, points", "Seeds it leads"]
    table(header, map(row, ["hindsight", "agent", *RIVALS]))
    budgets = sorted([TICKS, *OTHER_TICKS])
    table(
        ["% of hindsight with", *(f"{ticks} ticks" for ticks in budgets)],
        ([own, *(f"{fmean(shares(runs, own, ticks)):.1f}" for ticks in budgets)] for own in ["agent", *RIVALS]),
    )


def errors(runs: Runs, mode: str, trained: int = STAGES[-1]) -> list[float]:
    """For each test scenario, the predicted less the achieved quality, in percent of the upper bound."""
    wanted = {"mode": mode, "trained": trained}.items()
    return [100 * share for records in runs for own in records if wanted <= own.items() for share in own["shares"]]


def report_errors(runs: Runs) -> None:
    def row(mode: str) -> list[str]:
        own = errors(runs, mode)
        close = fmean(abs(error) <= 10 for error in own)
        return [mode, f"{fmean(own):+.1f}", f"{fmean(map(abs, own)):.1f}", f"{close:.0%}"]

    table(["Mode", "Mean error, % of bound", "Mean absolute error", "Scenarios within 10%"], map(row, MODES))


def plot(runs: Runs) -> None:
    curve = [shares(runs, "agent", trained=stage) for stage in STAGES]
    table(["Training scenarios", *map(str, STAGES)], [["% of hindsight", *map(estimate, curve)]])
    figure = Figure(figsize=(10, 4), layout="constrained")
    achieved, predicted = figure.subplots(1, 2, sharex=True)
    colours = {rival: f"C{index + 1}" for index, rival in enumerate(RIVALS)}
    bars = [2 * stdev(own) / len(own) ** 0.5 for own in curve]
    achieved.errorbar(range(len(STAGES)), list(map(fmean, curve)), bars, marker="o", capsize=3, label="agent")
    for rival in sorted(RIVALS, key=lambda rival: -fmean(shares(runs, rival)))[:3]:
        achieved.axhline(fmean(shares(runs, rival)), color=colours[rival], linestyle="--", label=rival)
    achieved.set(title="The agent and its three best rivals", ylabel="achieved quality, % of hindsight")
    for mode in MODES:
        means = [fmean(map(abs, errors(runs, mode, stage))) for stage in STAGES[1:]]
        predicted.plot(range(1, len(STAGES)), means, marker="o", color=colours[mode], label=mode)
    predicted.set(title="Its predictions", ylabel="mean absolute error, % of the upper bound", ylim=(0, None))
    for axes in (achieved, predicted):
        axes.set_xticks(range(len(STAGES)), map(str, STAGES))
        axes.set_xlabel("training scenarios")
        axes.legend(loc="lower right", frameon=False)
    save(figure, "metareasoning")


def main() -> None:
    seeds = seed_options(__doc__, 20)
    trial = {"concept": "trial", "stages": STAGES, "budgets": OTHER_TICKS}
    runs = each(lambda seed: run("examples/metareasoning/main.dsl", [trial], seed), seeds)
    compare(runs)
    report_errors(runs)
    plot(runs)


if __name__ == "__main__":
    main()
