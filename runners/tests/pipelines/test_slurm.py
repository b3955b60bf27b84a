"""`run --slurm` and `collect`."""

import os
import re
import shutil
import signal
import tempfile
from pathlib import Path

import pytest
from cluster import Cluster, until

AWKWARD = '=it\'s "a" `touch ran` $(touch ran); 100%j'


def programs(*names):
    return [{"workload": "command", "name": n, "run": ["true"]} for n in names]


@pytest.fixture(scope="module")
def cluster():
    if not shutil.which("slurmd", path=f"{os.environ['PATH']}:/usr/sbin") or os.getuid():
        pytest.skip("this needs root and Slurm (Debian: munge slurm-client slurmctld slurmd)")
    with tempfile.TemporaryDirectory() as folder:  # Sockets need a short path.
        made = Cluster(Path(folder))
        try:
            made.bring_up()
            yield made
        finally:
            made.shut_down()


@pytest.mark.parametrize("folder", [AWKWARD, "a\\b %j"])
def test_each_target_runs_the_whole_suite(trueline, cluster, folder):
    trueline.folder /= folder
    trueline.folder.mkdir()
    script = 'echo "$SLURMD_NODENAME $SLURM_CPUS_ON_NODE $LOADED $GIVEN $0" > "seen-$0"'
    cases = [{"workload": "command", "name": "a", "run": ["sh", "-c", script, "${who}"]}]
    targets = [
        {"name": AWKWARD, "sbatch": ["-C", "blue"], "env": {"GIVEN": AWKWARD}},
        {"name": "red", "sbatch": "--constraint=red", "setup": ["cd /", "export LOADED=yes"]},
    ]
    targets[1]["vars"] = {"who": "second"}
    cases.append({"workload": "eigh", "n": 3, "batch": 2})
    suite = trueline.suite(["cpu"], cases, targets=targets, vars={"who": "first"})
    answer = trueline.json(
        "run", suite, "--slurm", "--rounds", 1, "--label", AWKWARD, env=cluster.env
    )
    assert [(r["machine"], r["status"]) for r in answer["results"]] == [
        *[(AWKWARD, "ok")] * 2,
        *[("red", "ok")] * 2,
    ]
    assert (trueline.folder / "seen-first").read_text() == f"n2 2  {AWKWARD} first\n"
    assert (trueline.folder / "seen-second").read_text() == "n1 2 yes  second\n"
    assert not list(trueline.folder.parent.rglob("ran"))
    assert all(Path(task["log"]).exists() for task in answer["tasks"])
    assert trueline.json("export", 1)["label"] == AWKWARD
    assert trueline.json("collect", env=cluster.env)["runs"] == answer["runs"] == [1, 2]


def test_a_target_runs_on_each_of_its_nodes(trueline, cluster):
    cases = [
        {"workload": "command", "name": "a", "run": ["sh", "-c", "touch $WHO-$SLURMD_NODENAME"]}
    ]
    targets = [
        {"name": "both", "each_node": True, "price": 2.5, "env": {"WHO": "both"}},
        {"name": "blue", "each_node": True, "sbatch": ["-C", "blue"], "env": {"WHO": "blue"}},
    ]
    suite = trueline.suite([], cases, targets=targets)
    answer = trueline.json("run", suite, "--slurm", "--rounds", 1, env=cluster.env)
    assert "behind" in answer
    assert re.search(
        r"of 2 nodes (may )?falls? behind", trueline("collect", env=cluster.env).stdout
    )
    runs = [trueline.json("export", run) for run in answer["runs"]]
    assert [(run["machine"], run["target"], run["node"], run["price"]) for run in runs] == [
        ("both/n1", "both", "n1", 2.5),
        ("both/n2", "both", "n2", 2.5),
        ("blue/n2", "blue", "n2", None),
    ]
    assert sorted(path.name for path in trueline.folder.glob("*-n?")) == [
        "blue-n2",
        "both-n1",
        "both-n2",
    ]


@pytest.mark.parametrize(
    ("sbatch", "nodes"),
    [
        (["-w", "n1"], ["n1"]),
        (["--nodelist=n[1-2]", "-pall"], ["n1", "n2"]),
        (["--exclude=n1"], ["n2"]),
        (["--constraint=green"], []),
    ],
)
def test_a_targets_nodes_are_those_that_its_arguments_allow(trueline, cluster, sbatch, nodes):
    suite = trueline.suite([], programs("a"), targets=[{"name": "t", "sbatch": sbatch}])
    command = ["run", suite, "--slurm", "--each-node", "--dry-run"]
    if nodes:
        assert [task["node"] for task in trueline.json(*command, env=cluster.env)["tasks"]] == nodes
    else:
        assert "no node takes its job" in trueline(*command, env=cluster.env, status=2).stderr


def test_a_split_run_loses_a_task_and_runs_it_again_alone(trueline, cluster):
    setup = [
        "echo . >> started",
        'if grep -q "shard=[2]/" "$0" && [ ! -e mended ]; then echo "no module"; exit 9; fi',
    ]
    target = {"name": "pool", "split": 2, "setup": setup}
    suite = trueline.suite([], programs(*"abcde"), targets=[target])
    said = trueline(
        "run", suite, "--slurm", "--detach", "--rounds", 1, "--db", "mine.db", env=cluster.env
    )
    assert "trueline collect" in said.stdout

    complaint = trueline("collect", env=cluster.env, status=3).stderr
    assert "task 2 (pool, part 2 of 2) is lost" in complaint and "no module" in complaint
    partial = trueline.json("export", "--db", "mine.db")
    assert not partial["complete"] and [r["case"] for r in partial["results"]] == [*"ace"]
    assert "is done" in trueline("collect", "--rerun", 1, env=cluster.env, status=2).stderr

    (trueline.folder / "mended").touch()
    trueline("collect", "--rerun", 2, env=cluster.env)
    whole = trueline.json("export", "--db", "mine.db")
    assert whole["complete"] and sorted(r["case"] for r in whole["results"]) == [*"abcde"]
    assert whole["run"] == 1 and (trueline.folder / "started").read_text() == ".\n" * 3


def test_an_interruption_cancels_the_jobs_and_keeps_what_they_finished(trueline, cluster):
    # Cases run in any order: the first ends, and the other does not.
    script = "[ -e first ] || touch first $0; [ -e $0 ] || { touch begun; exec sleep 600; }"
    cases = [{"workload": "command", "name": n, "run": ["sh", "-c", script, n]} for n in "ab"]
    targets = [{"name": name, "sbatch": ["--nodelist=n1"]} for name in ["running", "waiting"]]
    suite = trueline.suite([], cases, targets=targets)
    with trueline.start("verify", suite, "--slurm", env=cluster.env) as process:
        until((trueline.folder / "begun").exists, cluster.logs)
        process.send_signal(signal.SIGINT)
        complaint = process.communicate(timeout=90)[1]
    assert process.returncode == -signal.SIGINT and complaint.count("is CANCELLED") == 2
    assert cluster.ask("squeue", "-h") == []
    (finished,) = trueline.results("export")
    assert (trueline.folder / finished["case"]).exists()


def test_a_pending_job_says_why_and_is_cancelled_whatever_the_user_s_defaults(trueline, cluster):
    suite = trueline.suite([], programs("a"), targets=[{"name": "held", "sbatch": ["--hold"]}])
    env = {**cluster.env, "SCANCEL_PARTITION": "other", "SCANCEL_STATE": "RUNNING"}
    with trueline.start("run", suite, "--slurm", env=env) as process:
        assert "is job" in process.stderr.readline()
        assert "task 1 is pending: JobHeld" in process.stderr.readline()
        process.send_signal(signal.SIGINT)
        assert "is CANCELLED" in process.communicate(timeout=90)[1]
    assert cluster.ask("squeue", "-h") == []


def test_a_refused_target_leaves_nothing_queued(trueline, cluster):
    targets = [{"name": "held", "sbatch": ["--hold"]}, {"name": "odd", "sbatch": ["-pnone"]}]
    suite = trueline.suite([], programs("a"), targets=targets)
    complaint = trueline("run", suite, "--slurm", env=cluster.env, status=2).stderr
    assert "odd: sbatch" in complaint and "nvalid partition" in complaint
    assert cluster.ask("squeue", "-h") == []


def test_a_dry_run_needs_no_slurm_and_writes_nothing(trueline):
    (trueline.folder / "cluster.yaml").write_text(
        "targets: [{name: a, sbatch: [--gres=gpu:1], setup: module load cuda}, {name: b}]"
    )
    common = ["run", "quick", "--slurm", "--targets", "cluster.yaml"]
    text = trueline(
        *common, "--dry-run", "--target", "a", "--split", 3, env={"PATH": "/none"}
    ).stdout
    assert (
        text.count("sbatch --exclusive --nodes=1 --gres=gpu:1") == text.count("\nmodule load") == 3
    )
    first, second = trueline.json(*common, "--dry-run")["tasks"]
    assert "--gres=gpu:1" in first["command"] and "--machine=b" in second["script"]
    assert [path.name for path in trueline.folder.iterdir()] == ["cluster.yaml"]
    assert "Slurm's commands" in trueline(*common, env={"PATH": "/none"}, status=2).stderr


@pytest.mark.parametrize(
    "targets, args, words",
    [
        ([{"name": "gpu"}], ["--slurm", "--target", "gup"], "'gpu'"),
        ([{"name": "a"}, {"name": "a"}], ["--slurm"], "earlier one's name"),
        ([{"name": "a", "sbatch": "-p gpu"}], ["--slurm"], "not one option"),
        ([{"name": "a", "env": {"A B": 1}}], ["--slurm"], "'A B'"),
        ([{"name": "a", "vars": {"x": 1}}], ["--slurm"], "no variable"),
        ([], ["--dry-run"], "add --slurm"),
        ([], ["--shard", "3/2"], "--shard"),
    ],
)
def test_mistakes_are_refused_before_submitting(trueline, targets, args, words):
    suite = trueline.suite([], programs("a"), targets=targets)
    assert words in trueline("run", suite, *args, status=2).stderr
    assert not (trueline.folder / "trueline-slurm").exists()


@pytest.mark.parametrize("option", ["--oversubscribe", "--overs", "-s"])
def test_a_target_that_shares_its_node_is_not_exclusive(trueline, option):
    suite = trueline.suite([], programs("a"), targets=[{"name": "shared", "sbatch": [option]}])
    (task,) = trueline.json("run", suite, "--slurm", "--dry-run")["tasks"]
    assert task["command"].startswith(f"sbatch --nodes=1 {option} ")


def test_secrets_reach_the_job_but_none_of_its_files(trueline, cluster):
    check = 'echo "$0 $A_TOKEN $B_TOKEN $C_TOKEN" | tee ../seen >&2; exit 1'
    target = {
        "name": "node",
        "sbatch": ["--export=PATH,SLURM_CONF,A_TOKEN=FAKEsbatch1"],
        "setup": ["if true; then", "export B_TOKEN=FAKEsetup2", "fi", "test -e ../mended"],
        "env": {"C_TOKEN": "FAKE env 3"},
    }
    case = {"workload": "command", "run": ["sh", "-c", check, "${password}"]}
    outside = trueline.folder
    (outside / "suites").mkdir()
    suite = trueline.suite([], [case], "suites/a.yaml", targets=[target], vars={"password": "none"})
    trueline.folder /= "work"
    trueline.folder.mkdir()
    command = ["run", suite, "--slurm", "--rounds=1", "--set=password=it's FAKE4"]
    done = [trueline(*command, "--dry-run"), trueline(*command, env=cluster.env, status=3)]
    (outside / "mended").touch()
    done.append(trueline("collect", "--rerun=1", env=cluster.env, status=2))
    assert "SLURM_TRUELINE_1 must hold this in full: --export=" in done[-1].stderr
    setup = "\n".join(target["setup"])
    texts = [*target["sbatch"], setup, "C_TOKEN=FAKE env 3", command[-1]]
    hidden = {f"SLURM_TRUELINE_{i}": text for i, text in enumerate(texts, 1)}
    done.append(trueline("collect", "--rerun=1", env={**cluster.env, **hidden}, status=3))
    assert (outside / "seen").read_text() == "it's FAKE4 FAKEsbatch1 FAKEsetup2 FAKE env 3\n"
    assert "*** *** *** ***" in done[-1].stdout
    assert not any("FAKE" in each.stdout + each.stderr for each in done)
    files = [path for path in trueline.folder.rglob("*") if path.is_file()]
    assert len(files) == 5 and not any(b"FAKE" in path.read_bytes() for path in files)
