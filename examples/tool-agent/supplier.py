"""A tool for one call. It stands in for a supplier who is busy at first for gears, and never answers for belts."""

import json
import sys
import time

PRICES = {"bolt": 0.5, "nut": 0.25, "gear": 12}

call = json.loads(sys.stdin.readline())
time.sleep(3600 if call["part"] == "belt" else 0.1)
if call["part"] == "gear" and call["attempt"] == 1:
    sys.exit("503, try again later")
print(json.dumps(PRICES[call["part"]]))
