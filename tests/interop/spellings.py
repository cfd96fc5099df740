"""Writes to the file argv[2] random instants, each in microseconds and as Python and JavaScript spell it."""
import json
import random
import subprocess
import sys
from datetime import datetime, timedelta, timezone

random.seed(1)
units = [1, 10, 1000, 10000, 1000000]
instants = [random.randrange(-(10**16), 10**17) // unit * unit for unit in random.choices(units, k=int(sys.argv[1]))]
script = "console.log(JSON.stringify(JSON.parse(fs.readFileSync(0)).map(ms => new Date(ms).toISOString())))"
from_node = subprocess.check_output(["node", "-e", script], input=json.dumps([us // 1000 for us in instants]), text=True)

cases = []
for microseconds, javascript in zip(instants, json.loads(from_node)):
    at = datetime(1970, 1, 1, tzinfo=timezone.utc) + timedelta(microseconds=microseconds)
    spellings = {
        "python_timestamp": at.isoformat(),
        "python_naive_timestamp": at.replace(tzinfo=None).isoformat(),
        "pynamodb_timestamp": at.strftime("%Y-%m-%dT%H:%M:%S.%f%z"),
        "javascript_timestamp": javascript,
        "yyyy-MM-dd HH:mm:ss[.ffffff]+00:00": str(at),
    }
    cases.append({"microseconds": str(microseconds), "spellings": spellings})
with open(sys.argv[2], "w", encoding="utf-8") as file:
    json.dump(cases, file)
