"""Make the standard library work without the host's files, which confined code cannot read.

It then also behaves alike on every machine, whichever time zones and media types the host has.
"""

import contextlib
import importlib
import locale
import mimetypes
import os
import tempfile
import time
import warnings
import zoneinfo
from importlib import resources

# Installed packages, and devices, that the standard library goes on reading.
PACKAGES = ("tzdata",)
DEVICES = (os.devnull, "/dev/urandom")

# These load system libraries. Which of them exist depends on the version and build of Python.
_LINKED_MODULES = """
    _bz2 _crypt _ctypes _dbm _decimal _gdbm _hashlib _lzma _sqlite3 _ssl _uuid _zstd pyexpat zlib
"""


def detach_from_host() -> None:
    """Call this in a fork server, before its children are confined."""
    for name in _LINKED_MODULES.split():
        with contextlib.suppress(ImportError), warnings.catch_warnings(action="ignore"):
            importlib.import_module(name)

    zoneinfo.reset_tzpath(())  # With no folder to search, zones come from the `tzdata` package.
    # These are for the C library. Unlike `os.environ`, they stay when a fork server clears that.
    os.putenv("TZDIR", str(resources.files("tzdata") / "zoneinfo"))
    os.putenv("TZ", "UTC0")
    time.tzset()

    mimetypes.knownfiles.clear()
    mimetypes.init()

    # The C library keeps a locale that it has loaded once.
    with contextlib.suppress(locale.Error):
        before = locale.setlocale(locale.LC_ALL)
        locale.setlocale(locale.LC_ALL, "C.UTF-8")
        locale.setlocale(locale.LC_ALL, before)

    # Otherwise even asking for the folder's name fails, because that tries to write in it.
    tempfile.tempdir = "/tmp"
