"""Stores with made-up results, by default as the released schema describes them."""

import json
import sqlite3
import uuid
from contextlib import closing
from datetime import datetime, timedelta
from pathlib import Path

SCHEMA = Path(__file__).resolve().parents[2] / "results/store/schema"
BLANK_RESULT = {
    **dict.fromkeys(["axis", "item", "kernel", "reason", "known_wrong", "note"], ""),
    **dict.fromkeys(["input_hash", "output_hash"], ""),
    **dict.fromkeys(["params", "numerics", "tolerances"], "{}"),
    "suite": "bench",
    "workload": "made",
    "status": "ok",
    "emulated": 0,
}


class Store:
    def __init__(self, folder, version=1):
        self.db = sqlite3.connect(folder / "trueline.db")
        for step in range(1, version + 1):
            self.db.executescript((SCHEMA / f"{step}.sql").read_text())
        self.db.executescript(
            f"PRAGMA application_id = 0x54724c6e; PRAGMA user_version = {version}"
        )
        self.now = datetime(2025, 1, 1)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.db.commit()
        self.db.close()

    def insert(self, table, **row):
        values = [json.dumps(v) if isinstance(v, (dict, list)) else v for v in row.values()]
        sql = f"INSERT INTO {table} ({','.join(row)}) VALUES ({','.join('?' * len(row))})"
        return self.db.execute(sql, values).lastrowid

    def run(self, backends, commit="", properties=None, devices=None, gpus=(), **keys):
        """`backends` maps each back end to {case: seconds, or a dict of columns}."""
        self.now += timedelta(hours=1)
        usual = {"kind": "run", "label": "", "version": "0.1.0", "machine": "box", "dirty": 0}
        usual |= {"command": "trueline run bench.yaml", "hardware": {}, "environment": {}}
        usual |= {"started": f"{self.now.isoformat()}Z", "complete": 1, "seed": 1}
        run = self.insert("runs", **{**usual, **keys}, uuid=str(uuid.uuid4()), commit_id=commit)
        position = 0
        for index, (name, cases) in enumerate(backends.items()):
            backend = self.insert(
                "backends",
                run_id=run,
                name=name,
                device=(devices or {}).get(name, "processor"),
                absent="",
                baseline=index == 0,
                emulated=0,
                properties=(properties or {}).get(name, {}),
                **({"is_gpu": 1} if name in gpus else {}),
            )
            for case, given in cases.items():
                position += 1
                self.result(
                    given, run_id=run, position=position, backend_id=backend, case_name=case
                )

    def result(self, given, **place):
        row = {**BLANK_RESULT, **place, **(given if isinstance(given, dict) else {"median": given})}
        seconds, metrics = row.get("median"), row.pop("metrics", {})
        if seconds:
            row = {"low": seconds * 0.98, "high": seconds * 1.03, **row}
        result = self.insert("results", **row)
        if seconds:
            hot = [seconds * factor for factor in (0.98, 1, 1.03)]
            self.insert(
                "rounds", result_id=result, round=0, calls=1, hot=hot, cold=[], metrics=metrics
            )


def query(trueline, sql, db="trueline.db"):
    with closing(sqlite3.connect(trueline.folder / db)) as store:
        return store.execute(sql).fetchall()
