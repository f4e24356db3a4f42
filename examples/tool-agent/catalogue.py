"""A long-lived tool. It answers at once, so it has nothing to do about a cancellation."""

import json
import sys

PRICES = {"bolt": 0.4, "nut": 0.2, "gear": 11, "belt": 7.5}

for line in sys.stdin:
    call = json.loads(line)
    if "cancel" not in call:
        part = call["arguments"]["part"]
        answer = (
            {"result": PRICES[part]}
            if part in PRICES
            else {"error": "not in the catalogue"}
        )
        print(json.dumps({"id": call["id"], **answer}), flush=True)
