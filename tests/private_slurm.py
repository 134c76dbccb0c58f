"""A real Slurm of one node, on loopback, with all of its files in one folder."""

import getpass
import os
import shutil
import socket
import subprocess
import tempfile
from contextlib import ExitStack, contextmanager
from pathlib import Path

from test_sandbox import eventually

PATH = f"{os.environ['PATH']}:/usr/sbin"
INSTALLED = all(
    shutil.which(each, path=PATH) for each in ("munged", "slurmctld", "slurmd", "sbatch")
)
LARGEST_ARRAY = 2
CONFIG = """\
ClusterName=pargrade
SlurmctldHost=localhost(127.0.0.1)
SlurmctldPort={ports[0]}
SlurmdPort={ports[1]}
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser={user}
SlurmdUser={user}
AuthInfo=socket={folder}/munge.socket,cred_expire=5
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
SchedulerParameters=batch_sched_delay=0,sched_interval=1,sched_min_interval=0
SlurmdParameters=config_overrides
MaxArraySize={largest_array}
GresTypes=gpu
NodeName=node1 NodeHostname=localhost NodeAddr=127.0.0.1 CPUs=2 RealMemory=16000 Gres=gpu:1
PartitionName=batch Nodes=node1 Default=YES
PartitionName=whole Nodes=node1
PartitionName=closed Nodes=node1 State=DOWN
"""


def slurm(*words):
    return subprocess.run(words, capture_output=True, text=True).stdout


@contextmanager
def private_slurm(more=""):
    """Yields its slurm.conf, which SLURM_CONF names meanwhile."""
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="slurm-")))
        folder.chmod(0o755)
        values = {"folder": folder, "user": getpass.getuser(), "largest_array": LARGEST_ARRAY}
        (folder / "slurm.conf").write_text(CONFIG.format(ports=_free_ports(2), **values) + more)
        (folder / "gres.conf").write_text("Name=gpu File=/dev/full\n")  # a GPU that does not work
        (folder / "munge.key").write_bytes(os.urandom(64))
        (folder / "munge.key").chmod(0o600)
        for name in ("state", "spool"):
            (folder / name).mkdir()
        os.environ["SLURM_CONF"] = str(folder / "slurm.conf")
        stack.callback(os.environ.pop, "SLURM_CONF")

        def start(name, *words):
            log = stack.enter_context((folder / f"{name}.log").open("w"))
            daemon = subprocess.Popen(
                [shutil.which(name, path=PATH), *words], stderr=log, stdout=log
            )
            stack.callback(daemon.wait)
            stack.callback(daemon.terminate)

        files = (f"--{each}-file={folder}/munge.{each}" for each in ("key", "pid", "seed"))
        start("munged", "--foreground", "--force", f"--socket={folder}/munge.socket", *files)
        assert eventually((folder / "munge.socket").exists)
        start("slurmctld", "-D")
        start("slurmd", "-D", "-N", "node1")
        idle = eventually(lambda: slurm("sinfo", "-h", "-p", "batch", "-o", "%t") == "idle\n")
        assert idle, [log.read_text() for log in folder.glob("*.log")]
        stack.callback(empty_the_queue)
        yield folder / "slurm.conf"


def empty_the_queue():
    slurm("scancel", "--me")
    assert eventually(lambda: not slurm("squeue", "-h"))


def _free_ports(count):
    with ExitStack() as stack:
        servers = [
            stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)
        ]
        return [each.getsockname()[1] for each in servers]
