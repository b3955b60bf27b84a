"""A real Slurm of two nodes, which listens on the loopback address alone."""

import contextlib
import getpass
import os
import socket
import subprocess
import time

CONFIGURATION = """
ClusterName=test
SlurmctldHost={host}(127.0.0.1)
SlurmctldPort={ports[0]}
SlurmUser={user}
SlurmdUser={user}
AuthInfo=socket={folder}/munge.sock
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0,sched_min_interval=0,sched_interval=1
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool-%n
SlurmdPidFile={folder}/%n.pid
SlurmctldPidFile={folder}/controller.pid
NodeName=n1 NodeHostname={host} NodeAddr=127.0.0.1 Port={ports[1]} CPUs=2 Features=red
NodeName=n2 NodeHostname={host} NodeAddr=127.0.0.1 Port={ports[2]} CPUs=2 Features=blue
PartitionName=all Nodes=n1,n2 Default=YES State=UP
"""


def free_ports(count):
    with contextlib.ExitStack() as stack:
        sockets = [stack.enter_context(socket.socket()) for _ in range(count)]
        for each in sockets:
            each.bind(("127.0.0.1", 0))
        return [each.getsockname()[1] for each in sockets]


def until(condition, what):
    deadline = time.monotonic() + 90
    while not condition():
        assert time.monotonic() < deadline, f"waited in vain for {what()}"
        time.sleep(0.1)


class Cluster:
    def __init__(self, folder):
        self.folder = folder
        self.env = {"SLURM_CONF": str(folder / "slurm.conf")}
        self.daemons = []

    def ask(self, *command):
        env = {**os.environ, **self.env}
        return subprocess.run(command, env=env, capture_output=True, text=True).stdout.split()

    def logs(self):
        return "".join(path.read_text() for path in self.folder.glob("*.log"))

    def start(self, *command):
        with (self.folder / f"{len(self.daemons)}.log").open("w") as log:
            env = {**os.environ, **self.env, "PATH": f"{os.environ['PATH']}:/usr/sbin"}
            self.daemons.append(subprocess.Popen(command, env=env, stdout=log, stderr=log))

    def bring_up(self):
        folder, host = self.folder, socket.gethostname().split(".")[0]
        settings = {"folder": folder, "host": host, "user": getpass.getuser()}
        (folder / "slurm.conf").write_text(CONFIGURATION.format(ports=free_ports(3), **settings))
        (folder / "munge.key-file").write_bytes(os.urandom(64))
        (folder / "munge.key-file").chmod(0o600)
        files = [
            f"--{name}={folder}/munge.{name}" for name in ["key-file", "pid-file", "seed-file"]
        ]
        self.start("munged", "--foreground", "--force", f"--socket={folder}/munge.sock", *files)
        until((folder / "munge.sock").exists, self.logs)
        self.start("slurmctld", "-D", "-c")
        for node in ["n1", "n2"]:
            self.start("slurmd", "-D", "-N", node)
        until(lambda: self.ask("sinfo", "-hN", "-o", "%T") == ["idle"] * 2, self.logs)

    def shut_down(self):
        self.ask("scancel", "--partition=all")
        for daemon in reversed(self.daemons):
            daemon.terminate()
        for daemon in self.daemons:
            try:
                daemon.wait(10)
            except subprocess.TimeoutExpired:
                daemon.kill()
