#!/usr/bin/env python3
"""Puts the benchmark's results into docs/performance.md and the README, between their `<!-- NAME -->` marks, and draws
the chart.

`./dev bench --page` measures and calls this. By itself it takes a run's results: page.py build/release/perf/results.json
"""

import json
import os
import re
import subprocess
import sys
from collections.abc import Iterable
from pathlib import Path

from fixtures import Json

DOCS = Path(__file__).resolve().parent.parent / "docs"
TITLES = {"get": "get", "put": "put", "q100": "page of 100", "q1m": "1 MB page"}
OURS = "dynaloop"


def figure(value: float | None) -> str:
    if value is None:
        return ""
    return f"{value:,.0f}" if value >= 100 else f"{value:.1f}" if value >= 10 else f"{value:.2f}"


def table(head: list[str], rows: Iterable[list[str]], left: int = 1) -> str:
    rule = ["---"] * left + ["--:"] * (len(head) - left)
    return "\n".join("| " + " | ".join(cells) + " |" for cells in [head, rule, *rows])


def crowded(results: Json) -> dict[str, list[Json]]:
    """Each client's cells with 64 in flight, after the floor's."""
    clients: dict[str, list[Json]] = {}
    for cell in results["cells"]:
        if cell["in_flight"] == 64:
            clients.setdefault(cell["client"], []).append(cell)
    return {"floor": [{"cpu_us": cell["floor_us"]} for cell in clients[OURS]]} | clients


def clients_table(results: Json) -> str:
    return table(["CPU µs a call", *TITLES.values(), "RSS MB, gets"],
                 ([client, *(figure(cell["cpu_us"]) for cell in cells),
                   f"{cells[0]['rss_mb']:.0f}" if client != "floor" else ""]
                  for client, cells in crowded(results).items()))


def headline(results: Json) -> str:
    clients = crowded(results)
    costs = {client: [cell["cpu_us"] for cell in cells] for client, cells in clients.items()}
    rows = {"The floor": costs.pop("floor"), OURS: costs.pop(OURS),
            "The best of AWS's SDKs for C++, Go and JavaScript": [min(column) for column in zip(*costs.values())]}
    gets = {row["way"]: figure(row["cpu_us"]) for row in results["gets"]
            if (row["keys"], row["caller"]) == ("uniform", "callbacks")}
    return (table(["µs", *TITLES.values()], ([title, *map(figure, row)] for title, row in rows.items()))
            + "\n\nThat is a plain get, with a request of its own. With 256 gets of distinct keys in flight, one that is "
              "[coalesced](docs/caching.md) with others costs {coalesced} µs, and a hit in the cache {cached} µs.".format(**gets))


def ratios_table(results: Json) -> str:
    rows: dict[str, list[str]] = {}
    for cell in results["cells"]:
        if cell["client"] == OURS:
            setting = f"TLS, {cell['in_flight']} in flight, times the floor" if cell["ratio"] else "In memory, µs"
            rows.setdefault(setting, []).append(figure(cell["ratio"] or cell["cpu_us"]))
    return table([OURS, *TITLES.values()],
                 ([setting, *cells, ""][:1 + len(TITLES)] for setting, cells in rows.items()))


def gets_table(results: Json) -> str:
    rows: dict[str, list[Json]] = {}
    for row in results["gets"]:
        rows.setdefault(row["way"], []).append(row)
    return table(["CPU µs a get (× floor)", *(f"{row['keys']}, {row['caller']}" for row in rows["plain"]), "Connections"],
                 ([way, *(f"{figure(row['cpu_us'])} ({row['ratio']:.2g})" for row in cells),
                   str(max(row["connections"] for row in cells))] for way, cells in rows.items()))


def compression_table(results: Json) -> str:
    titles = {"q100": "Page of 100", "batch-put": "Batch of 25 puts"}
    return table(["", "Bytes", "With `compress`", "CPU µs", "With `compress`"],
                 ([title, *(figure(row[key]) for key in ("bytes", "cpu_us") for row in results["compression"]
                            if row["workload"] == workload)] for workload, title in titles.items()))


def vectors_table(results: Json) -> str:
    return table(["CPU µs a call", OURS, "AWS SDK for JavaScript v3", "Ratio"],
                 ([row["workload"], *(figure(row[key]) for key in ("cpu_us", "javascript_us", "ratio"))]
                  for row in results["vectors"]))


def awaited_table(results: Json) -> str:
    return table(["CPU µs a get", "C callback", "`co_await`", "Ratio"],
                 ([f"{'TLS' if row['transport'] == 'https' else 'In memory'}, {row['in_flight']} in flight",
                   figure(row["c_us"]), figure(row["cpu_us"]), figure(row["ratio"])]
                  for row in results["awaited"]))


def startup_text(results: Json) -> str:
    return ("From `dyna_client_new` to the first reply takes {total_ms:.1f} ms, and no turn of the loop takes more "
            "than {held_ms:.1f} ms of that.".format(**results["startup"][0]))


def wide_table(results: Json) -> str:
    return table(["Workload", "Input", "CPU µs", "× floor", "× typed", "× a tenth"],
                 ([f"`{row['name']}`", row["input"],
                   *(figure(row[key]) for key in ("cpu_us", "floor", "typed", "growth"))] for row in results["wide"]), 2)


def programs_text(results: Json) -> str:
    """What the programs printed, without the verdicts, which each puts in parentheses at the end of a line."""
    text = re.sub(r" *\(target.*\)$", "", "".join(row["text"] for row in results["programs"]), flags=re.MULTILINE)
    return f"```text\n{text.strip()}\n```"


def generator_table(results: Json) -> str:
    return table(["Entities", "Generating, s", "Compiling the source, s", "Header, MB", "Including it, s"],
                 ([str(row["entities"]), f"{row['generate_s']:.3f}",
                   *(figure(row[key]) for key in ("source_s", "header_mb", "include_s"))]
                  for row in results["generator"]), 0)


def machine() -> str:
    def said(*command: str) -> str:
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()[0]
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return (f"Measured on {model[1] if model else os.uname().machine}, {os.cpu_count()} cores, Linux "
            f"{os.uname().release.partition('-')[0]}, with {'clang' if 'clang' in said('cc', '--version') else 'gcc'} "
            f"{said('cc', '-dumpversion')}, "
            f"OpenSSL {said('pkg-config', '--modversion', 'openssl')} and simdjson "
            f"{said('pkg-config', '--modversion', 'simdjson')}.")


def chart(results: Json) -> str:
    """A panel of bars for each workload, each on its own linear scale."""
    clients = crowded(results)
    left, panel, bar, step, top = 215, 180, 115, 24, 62
    width, height = left + panel * len(TITLES), top + step * len(clients) + 8
    parts = [f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" width="{width}" '
             'font-family="sans-serif" font-size="13" fill="#222">',
             f'<rect width="{width}" height="{height}" fill="#fff"/>',
             '<text x="10" y="22" font-size="15" font-weight="bold">CPU a call in µs, over TLS with 64 in flight '
             '(shorter is better)</text>']
    parts += [f'<text x="{left + column * panel}" y="{top - 10}" font-weight="bold">{title}</text>'
              for column, title in enumerate(TITLES.values())]
    for line, (client, cells) in enumerate(clients.items()):
        y, weight = top + line * step, "bold" if client == OURS else "normal"
        colour = {OURS: "#1565c0", "floor": "#ccc"}.get(client, "#888")
        parts.append(f'<text x="{left - 10}" y="{y + 13}" text-anchor="end" font-weight="{weight}">{client}</text>')
        for column, cell in enumerate(cells):
            x = left + column * panel
            length = bar * cell["cpu_us"] / max(each[column]["cpu_us"] for each in clients.values())
            parts.append(f'<rect x="{x}" y="{y}" width="{length:.1f}" height="17" fill="{colour}"/><text '
                         f'x="{x + length + 5:.1f}" y="{y + 13}" font-weight="{weight}">{figure(cell["cpu_us"])}</text>')
    return "\n".join([*parts, "</svg>\n"])


def refresh(results: Json) -> None:
    sections = {"machine": machine(), "clients": clients_table(results), "ratios": ratios_table(results),
                "gets": gets_table(results), "compression": compression_table(results), "startup": startup_text(results),
                "awaited": awaited_table(results), "vectors": vectors_table(results), "wide": wide_table(results),
                "generator": generator_table(results), "programs": programs_text(results),
                "headline": headline(results)}
    for path in (DOCS / "performance.md", DOCS.parent / "README.md"):
        path.write_text(re.sub(r"<!-- (\w+) -->.*?<!-- /\1 -->",
                               lambda mark: f"<!-- {mark[1]} -->\n{sections[mark[1]]}\n<!-- /{mark[1]} -->",
                               path.read_text(), flags=re.DOTALL))
    (DOCS / "performance.svg").write_text(chart(results))


if __name__ == "__main__":
    refresh(json.loads(Path(sys.argv[1]).read_text()))
