"""Prints the tables of the gate's calibration from its log."""

from __future__ import annotations

import statistics
from collections.abc import Iterator
from typing import Any

Record = dict[str, Any]

UNCHANGED = {
    "same": "Same code",
    "single": "Same code, one case",
    "stalling": "Same code with natural stalls",
    "few": "Same code, 3 to 6 pairs",
    "many": "Same code, 240 Google Benchmarks",
}
SLOWED = {
    "slowed": "One case 5% slower",
    "slight": "1% more work in one of eight, threshold 0.5%",
    "many-slowed": "One of 240 Google Benchmarks 20% slower, `--budget 30s`",
}


def print_row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |")


def print_heading(*cells: str) -> None:
    print()
    print_row(*cells)
    print_row(*["---"] * len(cells))


def groups(records: list[Record], titles: dict[str, str]) -> Iterator[tuple[str, list[Record]]]:
    for trial, title in titles.items():
        for state, loaded in (("quiet", False), ("loaded", True)):
            if chosen := [r for r in records if r["trial"] == trial and r["loaded"] == loaded]:
                yield f"{title}, {state}", chosen


def span(seconds: list[float]) -> str:
    return f"{statistics.median(seconds):.1f} s, {max(seconds):.1f} s" if seconds else ""


def count_peer(records: list[Record]) -> str:
    if "peer" not in records[0]:
        return ""
    alarms = sum(bool(r["peer"]) for r in records)
    if not records[0].get("slowed"):
        return str(alarms)
    return f"{alarms} ({sum(r['peer'] == [r['slowed']] for r in records)} name it alone)"


def print_unchanged(records: list[Record]) -> None:
    print_heading(
        "Trial", "Gates", "Fail", "Lean", "Inconclusive", "Pass", "Median, longest", "Peer fails"
    )
    for title, chosen in groups(records, UNCHANGED):
        failed = sum(bool(r["slower"]) or r["status"] not in (0, 1, 4) for r in chosen)
        statuses = [r["status"] for r in chosen]
        leaning = len(chosen) - failed - statuses.count(0) - statuses.count(4)
        counts = failed, leaning, statuses.count(4), statuses.count(0)
        seconds = span([r["seconds"] for r in chosen])
        print_row(title, len(chosen), *counts, seconds, count_peer(chosen))


def print_slowed(records: list[Record]) -> None:
    print_heading("Trial", "Gates", "Name it alone", "Named after: median, longest", "Peer fails")
    for title, chosen in groups(records, SLOWED):
        alone = sum(r["slower"] == [r["slowed"]] for r in chosen)
        named = [r["named"][r["slowed"]] for r in chosen if r["slowed"] in r["named"]]
        print_row(title, len(chosen), alone, span(named), count_peer(chosen))


def print_scenarios(records: list[Record]) -> None:
    print_heading("Regression", "Gates", "Pass or stay undecided", "Exit status", "Median, longest")
    scenarios = [r for r in records if r["trial"] == "scenario"]
    for title in dict.fromkeys(r["title"] for r in scenarios):
        chosen = [r for r in scenarios if r["title"] == title]
        statuses = [r["status"] for r in chosen]
        kinds = ", ".join(map(str, sorted(set(statuses))))
        green = statuses.count(0) + statuses.count(4)
        print_row(title, len(chosen), green, kinds, span([r["seconds"] for r in chosen]))


def print_tables(records: list[Record]) -> None:
    print_unchanged(records)
    print_slowed(records)
    print_scenarios(records)
