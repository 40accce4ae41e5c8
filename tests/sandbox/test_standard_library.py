"""A correct fix must not fail because it uses the standard library."""

USES = """
import datetime, decimal, email.utils, hashlib, locale, mimetypes, os, platform, resource, secrets
import signal, socket, sqlite3, ssl, sysconfig, tempfile, time, uuid, zoneinfo

summer = datetime.datetime(2024, 7, 1, tzinfo=zoneinfo.ZoneInfo("UTC"))
assert summer.astimezone(zoneinfo.ZoneInfo("America/Argentina/Buenos_Aires")).hour == 21
assert "Europe/Paris" in zoneinfo.available_timezones()
assert zoneinfo.TZPATH == ()  # so a host with no zone database is no different
try:
    zoneinfo.ZoneInfo("No/Where")
except zoneinfo.ZoneInfoNotFoundError:
    pass
assert summer.astimezone().utcoffset() == datetime.timedelta(0)
os.environ["TZ"] = "Asia/Tokyo"
time.tzset()
assert time.localtime(0).tm_hour == 9

assert mimetypes.guess_type("a.json")[0] == "application/json"
mimetypes.init()
assert mimetypes.MimeTypes().guess_extension("image/png") == ".png"
locale.setlocale(locale.LC_ALL, "")
assert tempfile.gettempdir() and tempfile.SpooledTemporaryFile(9).write(b"a") == 1
assert os.uname().sysname == platform.system() and socket.gethostname()
assert sysconfig.get_platform() and email.utils.make_msgid(domain="example.com")
assert os.getppid() > 0 and os.times().user < 60
assert resource.getrlimit(resource.RLIMIT_NOFILE) == (64, 64)
assert signal.alarm(0) == 0 and os.pipe()
assert open(os.devnull).read() == "" and len(open("/dev/urandom", "rb").read(2)) == 2
assert uuid.uuid1() != uuid.uuid4() and secrets.token_hex() and ssl.create_default_context()
assert hashlib.scrypt(b"a", salt=b"b", n=2, r=1, p=1) and "é".encode("idna") == b"xn--9ca"
assert str(decimal.Decimal("0.1") * 3) == "0.3"
assert sqlite3.connect(":memory:").execute("select 1").fetchall() == [(1,)]
"""


def test_a_fix_may_use_the_standard_library(grader, project, with_code):
    verdict = grader.grade(project, with_code(f"exec({USES!r}, {{}})"), hidden=True)
    assert verdict.passed, verdict.output
