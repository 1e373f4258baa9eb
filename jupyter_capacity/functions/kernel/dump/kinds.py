"""The objects that commonly cannot be shipped, each with the way out that suits it."""

from __future__ import annotations

from typing import NamedTuple


class Kind(NamedTuple):
    noun: str
    fix: str


_OPEN = "Open it inside the function."
_CREATE = "Create it inside the function."
_NOT_SHARED = "Create it inside the function: it could not coordinate separate machines anyway."
_DRIVER = (
    "It works only in the driver. Collect or broadcast the values that the function needs, "
    "or express the work as a join."
)
SIX_MOVES = (
    "`six.moves` makes its modules up on demand, so no pickler can name them. Import the real "
    "module (`import urllib.parse`), or import from `six.moves` inside the function."
)

# Classes are named by top-level package, without a leading underscore; `*` is any other class.
_TABLE = {
    "sqlite3.Connection": Kind("an SQLite connection", _OPEN),
    "sqlite3.Cursor": Kind(
        "an SQLite cursor", "Ship its rows with `fetchall()`, or query inside the function."
    ),
    "psycopg.* psycopg2.* pymysql.* MySQLdb.* mysql.* pyodbc.* oracledb.* duckdb.* pyhive.* "
    "pymongo.* redis.* cassandra.* sqlalchemy.Engine sqlalchemy.Connection sqlalchemy.Session "
    "shelve.Shelf dbm.* gdbm.*": Kind("a database connection", _OPEN),
    "socket.socket": Kind("a socket", _OPEN),
    "ssl.SSLContext": Kind("a TLS context", _CREATE),
    "requests.Session httpx.Client httpx.AsyncClient aiohttp.ClientSession urllib3.PoolManager "
    "urllib3.HTTPConnectionPool": Kind("an HTTP session", _CREATE),
    "http.HTTPConnection http.HTTPResponse ftplib.FTP smtplib.SMTP paramiko.* grpc.* zmq.* "
    "botocore.BaseClient": Kind("a network connection", _OPEN),
    "thread.lock thread.RLock threading._RLock multiprocessing.SemLock asyncio.Lock": Kind(
        "a lock", _NOT_SHARED
    ),
    "threading.Event asyncio.Event multiprocessing.Event": Kind("an event flag", _NOT_SHARED),
    "threading.Condition multiprocessing.Condition": Kind("a condition variable", _NOT_SHARED),
    "threading.Semaphore asyncio.Semaphore": Kind("a semaphore", _NOT_SHARED),
    "threading.Barrier multiprocessing.Barrier": Kind("a barrier", _NOT_SHARED),
    "queue.Queue queue.SimpleQueue asyncio.Queue multiprocessing.Queue "
    "multiprocessing.SimpleQueue": Kind(
        "a queue", "Create it inside the function. Pass items in as a list, and return results."
    ),
    "thread._local": Kind("thread-local storage", _CREATE),
    "contextvars.ContextVar contextvars.Context contextvars.Token": Kind(
        "a context variable", "Pass its value instead, or create it inside the function."
    ),
    "threading.Thread": Kind("a thread", "Start it inside the function."),
    "subprocess.Popen multiprocessing.BaseProcess": Kind(
        "a process", "Start it inside the function."
    ),
    "concurrent.Executor multiprocessing.Pool": Kind(
        "a pool of workers", "Create it inside the function, in a `with` block."
    ),
    "concurrent.Future asyncio.Future": Kind("a future", "Ship its result instead."),
    "asyncio.AbstractEventLoop": Kind(
        "an event loop", "Call `asyncio.run` inside the function instead."
    ),
    "builtins.generator builtins.async_generator": Kind(
        "a generator", "Ship its items as a list, or create it inside the function."
    ),
    "builtins.coroutine": Kind(
        "a coroutine", "Ship the `async def` function, and call it inside the function."
    ),
    "builtins.frame builtins.traceback": Kind(
        "a traceback or stack frame", "Keep it as text, with `traceback.format_exc()`."
    ),
    "ipykernel.OutStream": Kind(
        "the notebook's output stream", "Use `print` or `sys.stdout` inside the function."
    ),
    "IPython.InteractiveShell": Kind(
        "the notebook's shell",
        "Workers have no IPython. Remove magics, `!` commands and `get_ipython` from the function.",
    ),
    "io._IOBase tempfile._TemporaryFileWrapper tempfile.SpooledTemporaryFile zipfile.ZipFile "
    "tarfile.TarFile mmap.mmap h5py.*": Kind(
        "a file handle", "Ship the path or the contents, and open the file inside the function."
    ),
    "csv.writer csv.Writer csv.DictWriter": Kind(
        "a CSV writer", "Return the rows, or open the file and its writer inside the function."
    ),
    "csv.reader csv.Reader csv.DictReader": Kind(
        "a CSV reader", "Ship its rows as a list, or open the file inside the function."
    ),
    "logging.Handler": Kind("a logging handler", "Set up logging inside the function."),
    "logging.Logger": Kind("a logger", "Get it with `logging.getLogger(name)`."),
    "weakref.ReferenceType weakref.weakref weakref.ProxyType weakref.CallableProxyType "
    "weakref.WeakValueDictionary weakref.WeakKeyDictionary builtins.weakref": Kind(
        "a weak reference", "Hold the object itself."
    ),
    "ctypes._CData ctypes.CDLL cffi_backend.* builtins.PyCapsule": Kind(
        "a pointer to native memory", "Ship the data as bytes, and rebuild it inside the function."
    ),
    "hashlib.* blake2.* sha3.* hmac.HMAC": Kind(
        "a running hash", "Ship its digest, or start the hash inside the function."
    ),
    "functools._lru_cache_wrapper": Kind(
        "a function wrapped in `lru_cache`",
        "Apply the cache inside the function, or move it to a module that the workers have.",
    ),
    "pyspark.SparkContext": Kind("a SparkContext", _DRIVER),
    "pyspark.SparkSession pyspark.SQLContext": Kind("a SparkSession", _DRIVER),
    "pyspark.DataFrame": Kind("a Spark DataFrame", _DRIVER),
    "pyspark.RDD": Kind("a Spark RDD", _DRIVER),
    "pyspark.Column pyspark.JavaWrapper py4j.*": Kind("a handle on Spark's JVM", _DRIVER),
    "six.*": Kind("a lazy module from `six.moves`", SIX_MOVES),
}
_KINDS = {name: kind for names, kind in _TABLE.items() for name in names.split()}


def known_kind(obj: object) -> Kind | None:
    for each in type(obj).__mro__:
        module = str(getattr(each, "__module__", ""))
        # Many packages carry a copy of six.
        package = "six" if module.endswith(".six") else module.partition(".")[0].lstrip("_")
        if kind := _KINDS.get(f"{package}.{each.__name__}") or _KINDS.get(f"{package}.*"):
            return kind
    return None


def noun_for(obj: object) -> str:
    if kind := known_kind(obj):
        return kind.noun
    if issubclass(type(obj), type):
        return "a class"
    name = type(obj).__name__
    return "a function" if name == "function" else f"an object of type `{name}`"
