"""Jupyter has no handler for SIGHUP, so closing its terminal would end it with no clean-up."""

import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from jupyter_server.serverapp import ServerApp


@contextmanager
def stop_on_hang_up(server: ServerApp) -> Iterator[None]:
    """Leaves alone a server that runs under `nohup`, or whose site has a handler of its own."""
    if (
        sys.platform == "win32"
        or threading.current_thread() is not threading.main_thread()
        or signal.getsignal(signal.SIGHUP) is not signal.SIG_DFL
    ):
        yield
        return

    def stop(*_: object) -> None:
        # A shell and its terminal each send one.
        signal.signal(signal.SIGHUP, signal.SIG_IGN)
        server.stop(from_signal=True)

    signal.signal(signal.SIGHUP, stop)
    try:
        yield
    finally:
        if signal.getsignal(signal.SIGHUP) is stop:
            signal.signal(signal.SIGHUP, signal.SIG_DFL)
