"""A real Slurm of one node, on loopback, with all of its files in one folder."""

import os
import pwd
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
PreemptType=preempt/partition_prio
PreemptMode=REQUEUE
NodeName=node1 NodeHostname=localhost NodeAddr=127.0.0.1 CPUs=2 RealMemory=16000 Gres=gpu:1
PartitionName=batch Nodes=node1 Default=YES
PartitionName=whole Nodes=node1
PartitionName=urgent Nodes=node1 PriorityTier=2
PartitionName=closed Nodes=node1 State=DOWN
"""
ACCOUNTING = """\
AccountingStorageType=accounting_storage/slurmdbd
AccountingStorageHost=127.0.0.1
AccountingStoragePort={ports[2]}
AccountingStoragePass={folder}/munge.socket
AccountingStorageEnforce=associations,limits
"""
DATABASE = """\
AuthInfo=socket={folder}/munge.socket
DbdHost=localhost
DbdAddr=127.0.0.1
DbdPort={ports[2]}
SlurmUser={user}
PidFile={folder}/slurmdbd.pid
StorageType=accounting_storage/mysql
StorageHost=127.0.0.1
StoragePort={ports[3]}
StorageUser={user}
"""


def slurm(*words):
    return subprocess.run(words, capture_output=True, text=True).stdout


@contextmanager
def private_slurm(accounting=False):
    """Yields its slurm.conf, which SLURM_CONF names meanwhile."""
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="slurm-")))
        folder.chmod(0o755)
        values = {
            "folder": folder,
            "user": pwd.getpwuid(os.getuid()).pw_name,
            "largest_array": LARGEST_ARRAY,
        }
        values["ports"] = _free_ports(4)
        (folder / "slurm.conf").write_text(
            CONFIG.format(**values) + ACCOUNTING.format(**values) * accounting
        )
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
        if accounting:
            _start_accounting(start, values)
        start("slurmctld", "-D")
        start("slurmd", "-D", "-N", "node1")
        idle = eventually(lambda: slurm("sinfo", "-h", "-p", "batch", "-o", "%t") == "idle\n")
        assert idle, [log.read_text() for log in folder.glob("*.log")]
        stack.callback(empty_the_queue)
        yield folder / "slurm.conf"


def _start_accounting(start, values):
    folder, user = values["folder"], values["user"]
    own = ["--no-defaults", f"--user={user}", f"--datadir={folder}/database"]
    subprocess.run(["mariadb-install-db", *own], check=True, capture_output=True)
    own += ["--bind-address=127.0.0.1", f"--port={values['ports'][3]}", "--skip-grant-tables"]
    start("mariadbd", *own, f"--socket={folder}/database.socket")
    assert eventually((folder / "database.socket").exists)
    (folder / "slurmdbd.conf").write_text(DATABASE.format(**values))
    (folder / "slurmdbd.conf").chmod(0o600)
    start("slurmdbd", "-D")
    assert eventually(lambda: "Cluster" in slurm("sacctmgr", "show", "cluster"))
    slurm("sacctmgr", "-i", "add", "cluster", "pargrade")
    slurm("sacctmgr", "-i", "add", "account", "course")
    slurm("sacctmgr", "-i", "add", "user", user, "account=course")


def empty_the_queue():
    slurm("scancel", "--me")
    assert eventually(lambda: not slurm("squeue", "-h"))


def _free_ports(count):
    with ExitStack() as stack:
        servers = [
            stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)
        ]
        return [each.getsockname()[1] for each in servers]
