"""Writes what scikit-learn's CategoricalNB predicts on random data, for classifier.rs. `--check` only compares."""

import json
import random
import sys
from pathlib import Path
from typing import Any

from sklearn.naive_bayes import CategoricalNB  # type: ignore[import-untyped]

FIXTURE = Path(__file__).with_suffix(".jsonl")


def comparison(size: int, categories: list[int]) -> dict[str, Any]:
    draw = random.Random(size).random

    def row() -> list[int]:
        return [int(draw() * count) for count in categories]

    # Every category occurs, and so does every third.
    rows = [[index % count for count in categories] for index in range(5)] + [row() for _ in range(size - 5)]
    examples = [(row, min(10, row[0] + row[-1] + int(draw() * 4)), index % 3) for index, row in enumerate(rows)]
    model = CategoricalNB().fit(rows, [3 * tenths + third for _, tenths, third in examples])
    queries = [row() for _ in range(10)]
    answers = [[round(probability, 11) for probability in answer] for answer in model.predict_proba(queries).tolist()]
    types = [f"{label // 3}{'LMH'[label % 3]}" for label in model.classes_]
    return {"examples": examples, "types": types, "queries": list(zip(queries, answers, strict=True))}


def main() -> None:
    shapes = [(5, [2]), (20, [1, 3, 5]), (75, [5, 5, 4, 3, 2, 2, 2]), (300, [5] * 7)]
    text = "".join(json.dumps(comparison(*shape), separators=(",", ":")) + "\n" for shape in shapes)
    if sys.argv[1:] != ["--check"]:
        FIXTURE.write_text(text)
    elif FIXTURE.read_text() != text:
        raise SystemExit(f"{FIXTURE} is not what scikit-learn gives")


if __name__ == "__main__":
    main()
