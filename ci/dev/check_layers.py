#!/usr/bin/env python3
"""Fails on an #include that points upward in a table of layers.

Usage, from the root of a tree: check_layers.py TABLE FILE...
"""

from __future__ import annotations

import os
import re
import sys
from pathlib import Path

OWN_FILES = "."
TEST_FOLDERS = {"tests", "testing", "fuzz"}
SEARCHED = [Path("."), Path("engine/include"), Path("runners/include")]
INCLUDE = re.compile(r'\s*#\s*include\s*["<]([^">]+)[">]')


def read_table(path: Path) -> dict[Path, dict[str, int]]:
    """Returns, for each folder that has a row, the height of each of its parts."""
    table = {}
    for line in path.read_text().splitlines():
        if not line or line.startswith("#"):
            continue
        folder, row = line.split(":")
        layers = enumerate(row.split("<"))
        table[Path(folder)] = {part: height for height, layer in layers for part in layer.split()}
    return table


def find_header(name: str, source: Path) -> Path | None:
    """Returns the file of ours that an #include names, or None for another project's."""
    for folder in [source.parent, *SEARCHED]:
        if (folder / name).is_file():
            return Path(os.path.normpath(folder / name))
    return None


def part_of(folder: Path, file: Path) -> str:
    return OWN_FILES if file.parent == folder else file.relative_to(folder).parts[0]


def objection(table: dict[Path, dict[str, int]], source: Path, header: Path) -> str | None:
    """Returns why `source` may not include `header`, or None if it may."""
    folder = Path(os.path.commonpath([source.parent, header.parent]))
    user, used = part_of(folder, source), part_of(folder, header)
    if user == used:
        return None
    heights = table.get(folder, {user: 1, used: 1, OWN_FILES: 0})
    for part in (user, used):
        if part not in heights:
            return f"{folder / part} has no place in the table of layers"
    if heights[used] < heights[user]:
        return None
    return f"{folder / user} may not use {folder / used}"


def main(table_path: str, *files: str) -> int:
    table = read_table(Path(table_path))
    status = 0
    for source in map(Path, files):
        if TEST_FOLDERS.intersection(source.parts):
            continue
        for number, line in enumerate(source.read_text().splitlines(), 1):
            include = INCLUDE.match(line)
            header = find_header(include[1], source) if include else None
            why = objection(table, source, header) if header else None
            if why:
                print(f"{source}:{number}: includes {header}, but {why} ({table_path})")
                status = 1
    return status


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
