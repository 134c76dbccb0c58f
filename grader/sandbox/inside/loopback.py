"""A private loopback, for a sandbox that has no network namespace of its own.

The kernel never binds or connects a program's socket. The agent answers those calls instead, and
puts a Unix socket in its place that has no name anywhere. So a job's processes can reach each
other, as MPI's must, but nothing else, and nothing else can reach them.
"""

import contextlib
import errno
import os
import socket
import stat
import struct
import threading
from queue import SimpleQueue
from socket import AF_INET, AF_INET6, AF_NETLINK, AF_UNIX, SOCK_SEQPACKET, SOCK_STREAM

from grader.sandbox.inside import notified, seccomp
from grader.sandbox.inside.notified import Call
from grader.sandbox.inside.seccomp import ALLOW, FAIL, NEW_LISTENER, NOTIFY, Argument, Rule

TYPE_BITS, MSG_FASTOPEN = 0xF, 0x20000000
STREAM, PACKETS = (Argument(1, kind, TYPE_BITS) for kind in (SOCK_STREAM, SOCK_SEQPACKET))
RULES = [
    # These sockets lead nowhere without `bind`, `listen` or `connect`. A datagram socket would.
    *(
        Rule(call, ALLOW, [Argument(0, AF_UNIX), kind])
        for call in ("socket", "socketpair")
        for kind in (STREAM, PACKETS)
    ),
    *(
        Rule("socket", ALLOW, [Argument(0, family), STREAM, Argument(2, protocol)])
        for family in (AF_INET, AF_INET6)
        for protocol in (0, socket.IPPROTO_TCP)
    ),
    Rule("socketpair", FAIL | errno.EOPNOTSUPP),
    Rule("listen", FAIL),  # what `bind` has put in place is listening already
    # This flag connects as well.
    *(
        Rule(call, FAIL | errno.EOPNOTSUPP, [Argument(position, MSG_FASTOPEN, MSG_FASTOPEN)])
        for call, position in (("sendto", 3), ("sendmsg", 2), ("sendmmsg", 3))
    ),
    Rule("sendto", ALLOW, [Argument(5, 0)]),  # without an address
    Rule("setsockopt", ALLOW, [Argument(1, socket.SOL_SOCKET)]),
    Rule("setsockopt", FAIL),  # a Unix socket would refuse TCP's options
    # A program that had ended the agent could otherwise answer its own calls.
    Rule("seccomp", FAIL | errno.EPERM, [Argument(1, NEW_LISTENER, NEW_LISTENER)]),
]
# The calls that the agent answers, and their answers where it cannot. CUDA binds a socket that it
# can do without.
ANSWERED = {
    "socket": FAIL | errno.EAFNOSUPPORT,
    "bind": FAIL,
    "connect": FAIL | errno.ECONNREFUSED,
    "getsockname": ALLOW,
    "sendto": ALLOW,
}
PTRACE_SCOPE, NAME_SERVERS = "/proc/sys/kernel/yama/ptrace_scope", "/etc/resolv.conf"
FIRST_FREE_PORT, MOST_SOCKETS, ADDRESS_BYTES, DATAGRAM_BYTES = 32768, 512, 128, 1 << 16
FAMILY, PORT, LENGTH = struct.Struct("H"), struct.Struct("!2xH"), struct.Struct("I")
HOSTS: dict[int, slice] = {AF_INET: slice(4, 8), AF_INET6: slice(8, 24)}

Name = int | bytes | tuple[int, int]
"""A port, an abstract name, or the device and inode of a socket's file."""


class Loopback:
    def __init__(self, folder: str) -> None:
        """Create this before any filter is installed, since its thread needs the real calls."""
        self.refusals = 0
        """The number of refused connections that a network namespace would also have counted."""
        self.connects = False
        """If this is False, the kernel lets the agent only refuse connections."""
        self._folder = os.open(folder, os.O_PATH)
        self._listeners: dict[Name, int] = {}
        self._addresses: dict[int, bytes] = {}
        # By inode, what the program takes for datagram sockets. The agent fills the Unix ones.
        self._udp: set[int] = set()
        self._mailboxes: dict[int, socket.socket] = {}
        self._named_mailboxes: dict[Name, socket.socket] = {}
        self._lock = threading.Lock()
        self._start: SimpleQueue[int] = SimpleQueue()
        threading.Thread(target=self._serve, daemon=True).start()

    def shut_out_the_network(self) -> None:
        listener = notified.listen([*RULES, *(Rule(call, NOTIFY) for call in ANSWERED)])
        if listener is None:
            seccomp.install([*RULES, *(Rule(*each) for each in ANSWERED.items())])
        else:
            self.connects = notified.can_add_descriptors(listener) and _may_read_programs()
            self._start.put(listener)

    def forget(self) -> None:
        """Reset the state between jobs."""
        with self._lock:
            while self._listeners:
                os.close(self._listeners.popitem()[1])
            while self._mailboxes:
                self._mailboxes.popitem()[1].close()
            for table in (self._addresses, self._udp, self._named_mailboxes):
                table.clear()

    def _serve(self) -> None:
        listener = self._start.get()
        handlers = {seccomp.number(call): getattr(self, f"_{call}") for call in ANSWERED}
        while True:
            with contextlib.suppress(OSError):  # the caller has been killed or interrupted
                call = Call(listener)
                try:
                    with self._lock:
                        handlers[call.number](call, *call.arguments)
                except OSError as error:
                    call.answer(error=error.errno or errno.EINVAL)
                except (OverflowError, ValueError, struct.error):  # a malformed argument
                    call.answer(error=errno.EINVAL)

    def _socket(self, call: Call, family: int, kind: int, protocol: int, *_: int) -> None:
        """Launchers list interfaces through netlink or UDP. MPICH wakes ranks by Unix datagrams."""
        is_datagram = kind & TYPE_BITS == socket.SOCK_DGRAM
        if (family, protocol) == (AF_NETLINK, socket.NETLINK_ROUTE):
            with socket.socket(AF_NETLINK, socket.SOCK_RAW, protocol) as ours:
                ours.bind((0, 0))
                call.answer(call.give(ours.fileno(), kind))
        elif is_datagram and family in HOSTS:
            with socket.socket(family, SOCK_STREAM) as ours:
                self._udp.add(_inode(ours))
                call.answer(call.give(ours.fileno(), kind))
        elif is_datagram and family == AF_UNIX:
            self._require_room()
            ours, slot = socket.socketpair(AF_UNIX, SOCK_SEQPACKET)
            with ours:
                self._mailboxes[_inode(ours)] = slot
                call.answer(call.give(ours.fileno(), kind))
        else:
            call.answer(error=errno.EAFNOSUPPORT)

    def _bind(self, call: Call, descriptor: int, pointer: int, size: int, *_: int) -> None:
        if not self.connects:
            return call.answer()
        family, address = _address(call, pointer, size)
        if family == AF_NETLINK or (inode := call.inode(descriptor)) in self._udp:
            return call.answer()
        if family in HOSTS and PORT.unpack_from(address) == (0,):
            port = next(n for n in range(FIRST_FREE_PORT, 1 << 16) if n not in self._listeners)
            address = address[:2] + port.to_bytes(2, "big") + address[4:]
        elif len(address) == FAMILY.size:  # it leaves the name to the kernel
            address += b"\0%x" % inode
        elif path := _path(call, family, address):
            with contextlib.suppress(FileExistsError):
                os.mknod(path, stat.S_IFSOCK | 0o700)
        name = _name(call, family, address)
        if inode in self._mailboxes:
            self._named_mailboxes[name], self._addresses[inode] = self._mailboxes[inode], address
            return call.answer()
        self._require_room()
        with socket.socket(AF_UNIX) as ours:
            if name in self._listeners:
                os.close(self._listeners.pop(name))
            self._listeners[name] = self._listen(ours)
            self._addresses[_inode(ours)] = address
            call.replace(descriptor, ours.fileno())
        return call.answer()

    def _connect(self, call: Call, descriptor: int, pointer: int, size: int, *_: int) -> None:
        family, address = _address(call, pointer, size)
        if call.inode(descriptor) in self._udp:
            return self._refuse_udp(call, family, address)
        listener = self._listeners.get(_name(call, family, address))
        with socket.socket(AF_UNIX, SOCK_STREAM | socket.SOCK_NONBLOCK) as ours:
            if listener is None or ours.connect_ex(f"/proc/self/fd/{listener}"):
                self.refusals += family in HOSTS
                return call.answer(error=errno.ECONNREFUSED)
            if family in HOSTS:
                self._addresses[_inode(ours)] = address
            call.replace(descriptor, ours.fileno())
        return call.answer()

    def _sendto(self, call: Call, descriptor: int, pointer: int, size: int, *more: int) -> None:
        if (inode := call.inode(descriptor)) not in self._udp and inode not in self._mailboxes:
            return call.proceed()
        family, address = _address(call, *more[-2:])
        if inode in self._udp:
            return self._refuse_udp(call, family, address)
        if slot := self._named_mailboxes.get(_name(call, family, address)):
            with contextlib.suppress(ConnectionError):
                content = call.read(pointer, min(size, DATAGRAM_BYTES))
                return call.answer(slot.send(content, socket.MSG_DONTWAIT))
        return call.answer(error=errno.ECONNREFUSED)

    def _getsockname(self, call: Call, descriptor: int, pointer: int, size: int, *_: int) -> None:
        if (address := self._addresses.get(call.inode(descriptor))) is None:
            return call.proceed()
        (room,) = LENGTH.unpack(call.read(size, LENGTH.size))
        call.write(pointer, address[:room])
        call.write(size, LENGTH.pack(len(address)))
        return call.answer()

    def _refuse_udp(self, call: Call, family: int, address: bytes) -> None:
        self.refusals += family in HOSTS and not _looks_up_a_name(family, address)
        call.answer(error=errno.ENETUNREACH)

    def _require_room(self) -> None:
        if len(self._listeners) + len(self._mailboxes) >= MOST_SOCKETS:
            raise OSError(errno.ENOBUFS, "the agent would run out of descriptors")

    def _listen(self, ours: socket.socket) -> int:
        """Returns the only way left to connect to it: a descriptor of its deleted file."""
        path = f"/proc/self/fd/{self._folder}/{os.urandom(8).hex()}"
        ours.bind(path)
        file = os.open(path, os.O_PATH | os.O_NOFOLLOW)
        try:
            os.unlink(path)
            # A program may have swapped the file for a link to one of the machine's sockets.
            status = os.fstat(file)
            if not stat.S_ISSOCK(status.st_mode) or status.st_nlink or status.st_uid != os.getuid():
                raise OSError(errno.EACCES, "not the agent's socket")
            ours.listen(socket.SOMAXCONN)
        except OSError:
            os.close(file)
            raise
        return file


def _address(call: Call, pointer: int, size: int) -> tuple[int, bytes]:
    address = call.read(pointer, min(size, ADDRESS_BYTES))
    return FAMILY.unpack_from(address)[0], address


def _path(call: Call, family: int, address: bytes) -> str | None:
    name = address[FAMILY.size :].partition(b"\0")[0]
    return call.path(name) if family == AF_UNIX and name else None


def _name(call: Call, family: int, address: bytes) -> Name:
    if family in HOSTS:
        return int(PORT.unpack_from(address)[0])
    if path := _path(call, family, address):
        return (status := os.stat(path)).st_dev, status.st_ino
    return address


def _inode(ours: socket.socket) -> int:
    return os.fstat(ours.fileno()).st_ino


def _looks_up_a_name(family: int, address: bytes) -> bool:
    """Whether this is a name lookup.

    MPI makes one, which tries name servers and local addresses.
    """
    host = socket.inet_ntop(family, address[HOSTS[family]])
    with contextlib.suppress(OSError), open(NAME_SERVERS, "rb") as servers:
        if host.encode() in servers.read().split():
            return True
    with contextlib.suppress(OSError), socket.socket(family, socket.SOCK_DGRAM) as trial:
        trial.bind((host, 0))
        return True
    return host == "::1"  # even where IPv6 is off


def _may_read_programs() -> bool:
    with contextlib.suppress(OSError), open(PTRACE_SCOPE) as scope:
        return int(scope.read()) < 2
    return True
