"""The kernel's layers around untrusted code: Landlock, seccomp and resource limits.

Landlock decides which files can be read, which seccomp cannot see. Seccomp takes away everything
that Landlock does not govern: processes, signals, sockets and file metadata.
"""

import ctypes
import errno
import importlib.util
import mmap
import os
import resource
import signal
import socket
import stat
import sys
import sysconfig
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path

from . import standard_library

# FastAPI and what it imports: the only installed packages that an app can read.
APP_PACKAGES = (
    "annotated_doc",
    "annotated_types",
    "anyio",
    "fastapi",
    "idna",
    "opentelemetry",
    "pydantic",
    "pydantic_core",
    "sniffio",
    "starlette",
    "typing_extensions",
    "typing_inspection",
)

_PR_SET_DUMPABLE = 4
_CLONE_THREAD = 0x10000
_MAX_OPEN_FILES = 64

_ALLOWED_CALLS = """
    read readv pread64 write writev lseek close dup dup2 dup3 getdents64 getcwd chdir
    stat lstat fstat newfstatat statx access faccessat faccessat2 readlink readlinkat
    brk munmap mremap mprotect madvise
    futex set_robust_list rseq sched_yield sched_getaffinity exit exit_group restart_syscall
    rt_sigaction rt_sigprocmask rt_sigreturn sigaltstack
    poll ppoll select pselect6 epoll_create1 epoll_ctl epoll_wait epoll_pwait epoll_pwait2
    recvfrom sendto getsockname getsockopt
    clock_gettime clock_getres clock_nanosleep nanosleep gettimeofday time
    getrandom getpid gettid getuid geteuid getgid getegid getrusage
    getppid getpgrp getgroups times uname umask pipe pipe2 alarm getitimer setitimer getrlimit
"""


class Unsupported(Exception):
    """A layer cannot be set up on this machine."""


def confine(layers: Mapping[str, Callable[[], None]], limits: Mapping[str, int]) -> dict[str, str]:
    """Limit this process's resources and apply the layers. Gives the cause of each that failed."""
    limit_resources(**limits)
    failures = {}
    for name, apply in layers.items():
        try:
            apply()
        except Exception as error:
            failures[name] = str(error)
    return failures


def limit_resources(
    *, cpu_seconds: int, memory_mb: int, output_kb: int, open_files: int = _MAX_OPEN_FILES
) -> None:
    """Set limits that this process cannot raise once it is under the system call filter."""
    _set_limit(resource.RLIMIT_CPU, cpu_seconds, cpu_seconds + 1)
    _set_limit(resource.RLIMIT_FSIZE, output_kb << 10)
    _set_limit(resource.RLIMIT_NOFILE, open_files)
    _set_limit(resource.RLIMIT_CORE, 0)
    signal.signal(signal.SIGXFSZ, signal.SIG_DFL)  # Python ignores this signal by default.
    if sys.platform == "linux":
        _set_limit(resource.RLIMIT_AS, memory_mb << 20)
        # RLIMIT_CORE does not stop a dump that is piped to a crash handler.
        ctypes.CDLL(None).prctl(_PR_SET_DUMPABLE, 0, 0, 0, 0)


def _set_limit(kind: int, soft: int, hard: int = 0) -> None:
    _, ceiling = resource.getrlimit(kind)
    ceiling = sys.maxsize if ceiling == resource.RLIM_INFINITY else ceiling
    resource.setrlimit(kind, (min(soft, ceiling), min(max(soft, hard), ceiling)))


def prepare(build: Callable[[], Callable[[], None]]) -> Callable[[], None]:
    """Build a layer once, in a fork server. The result applies it, or raises `Unsupported`."""
    try:
        return build()
    except Exception as error:
        reason = str(error) if sys.platform == "linux" else "the sandbox needs Linux"

    def refuse() -> None:
        raise Unsupported(reason)

    return refuse


def file_rules(packages: Iterable[str], folders: Iterable[Path] = ()) -> Callable[[], None]:
    """Landlock rules by which only the standard library, `packages` and `folders` can be read.

    This process's standard library is also set up to need no other file.
    """
    standard_library.detach_from_host()
    from py_landlock import AccessFs, abi, landlock_sys, prctl

    handled = landlock_sys.RulesetAttr()
    handled.handled_access_fs = abi.get_supported_fs(landlock_sys.get_abi_version())
    ruleset = landlock_sys.create_ruleset(handled)

    def allow(path: Path, access: AccessFs) -> None:
        rule = landlock_sys.PathBeneathAttr()
        rule.parent_fd = os.open(path, os.O_PATH)
        is_folder = stat.S_ISDIR(os.fstat(rule.parent_fd).st_mode)
        rule.allowed_access = access if is_folder else access & AccessFs.READ_FILE
        landlock_sys.add_rule(ruleset, rule)
        os.close(rule.parent_fd)

    library = Path(sysconfig.get_path("stdlib"))
    allow(library, AccessFs.READ_DIR)
    for path in (*_readable_paths(library, (*packages, *standard_library.PACKAGES)), *folders):
        allow(path, AccessFs.READ_FILE | AccessFs.READ_DIR)

    def apply() -> None:
        prctl.set_no_new_privs()
        landlock_sys.restrict_self(ruleset, None)
        os.close(ruleset)  # Every child shares it, so one that kept it could widen it.

    return apply


def _readable_paths(library: Path, packages: Iterable[str]) -> Iterator[Path]:
    yield from filter(Path.exists, map(Path, standard_library.DEVICES))
    # One by one: an installed wheel keeps the hidden tests in site-packages, and outside a
    # virtual environment site-packages lies inside the standard library.
    for entry in library.iterdir():
        if entry.name not in ("site-packages", "dist-packages") and entry.exists():
            yield entry
    for name in packages:
        if spec := importlib.util.find_spec(name):
            yield from map(Path, spec.submodule_search_locations or [str(spec.origin)])


def call_filter() -> Callable[[], None]:
    """A seccomp allow-list: threads and reading, but no new process, socket, signal or write."""
    import fcntl
    import termios

    import pyseccomp as seccomp  # type: ignore[import-untyped]

    calls = seccomp.SyscallFilter(seccomp.ERRNO(errno.EPERM))
    calls.set_attr(seccomp.Attr.ACT_BADARCH, seccomp.KILL_PROCESS)

    def allow(name: str, *conditions: tuple[int, int, int]) -> None:
        """Allow a call when each (argument, mask, value) holds."""
        # Negative: this architecture, or this libseccomp, has no such call.
        if seccomp.resolve_syscall(seccomp.Arch.NATIVE, name) >= 0:
            checks = [seccomp.Arg(at, seccomp.MASKED_EQ, *check) for at, *check in conditions]
            calls.add_rule(seccomp.ALLOW, name, *checks)

    for name in _ALLOWED_CALLS.split():
        allow(name)
    # Before its third version Landlock lets O_TRUNC empty any file that can be read.
    writing = os.O_ACCMODE | os.O_CREAT | os.O_TRUNC
    allow("open", (1, writing, 0))
    allow("openat", (2, writing, 0))
    # This process may read its own limits: the pid is 0, and there is no new limit.
    allow("prlimit64", (0, 0xFFFFFFFF, 0), (2, 0xFFFFFFFFFFFFFFFF, 0))
    # Shared memory outlives its mapping, and so escapes the address space limit.
    allow("mmap", (3, mmap.MAP_SHARED, 0))
    allow("clone", (0, _CLONE_THREAD, _CLONE_THREAD))
    # A filter cannot read clone3's flags. On ENOSYS the C library falls back to clone.
    calls.add_rule(seccomp.ERRNO(errno.ENOSYS), "clone3")
    # An event loop wakes itself through a pair. A datagram pair could send to other sockets.
    allow("socketpair", (0, 0xFFFFFFFF, socket.AF_UNIX), (1, 0xF, socket.SOCK_STREAM))
    for request in (termios.FIONBIO, termios.FIOCLEX):
        allow("ioctl", (1, 0xFFFFFFFF, request))
    for command in (fcntl.F_GETFD, fcntl.F_SETFD, fcntl.F_GETFL, fcntl.F_DUPFD_CLOEXEC):
        allow("fcntl", (1, 0xFFFFFFFF, command))
    load: Callable[[], None] = calls.load
    return load
