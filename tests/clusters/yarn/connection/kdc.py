"""A real MIT Kerberos realm on loopback."""

import os
import shutil
import socket
import subprocess
from contextlib import contextmanager

from tests.support.hosts import eventually, is_listening

NAME = "CAPACITY.TEST"
_SEARCH_PATH = os.pathsep.join([os.environ["PATH"], "/usr/sbin"])
_PROGRAMS = {
    name: shutil.which(name, path=_SEARCH_PATH)
    for name in ("krb5kdc", "kdb5_util", "kadmin.local", "kinit")
}
IS_INSTALLED = all(_PROGRAMS.values())


class Realm:
    """Has the user `analyst` and the service `HTTP/localhost`, both in one keytab."""

    service = f"HTTP/localhost@{NAME}"

    def __init__(self, directory):
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        self.keytab = directory / "all.keytab"
        self.config = directory / "krb5.conf"
        self.config.write_text(f"""
[libdefaults]
  default_realm = {NAME}
  dns_lookup_kdc = false
  dns_lookup_realm = false
  dns_canonicalize_hostname = false
  qualify_shortname = ""
  rdns = false
  udp_preference_limit = 1
[realms]
  {NAME} = {{
    kdc = 127.0.0.1:{self.port}
    kdc_listen = 127.0.0.1:{self.port}
    kdc_tcp_listen = 127.0.0.1:{self.port}
    database_name = {directory}/principal
    key_stash_file = {directory}/stash
  }}
[logging]
  kdc = FILE:{directory}/kdc.log
""")
        self.environment = {
            "KRB5_CONFIG": str(self.config),
            "KRB5_KDC_PROFILE": str(self.config),
            "KRB5_KTNAME": str(self.keytab),
            "KRB5RCACHEDIR": str(directory),
        }
        self._run("kdb5_util", "create", "-s", "-P", "test-only")
        for principal in ("analyst", self.service):
            self._run("kadmin.local", "addprinc", "-randkey", principal)
            self._run("kadmin.local", "ktadd", "-k", self.keytab, principal)

    @contextmanager
    def running(self):
        command = [_PROGRAMS["krb5kdc"], "-n"]
        with subprocess.Popen(command, env=os.environ | self.environment) as self.process:
            try:
                eventually(lambda: is_listening(self.port))
                yield self
            finally:
                self.process.kill()

    def kinit(self, lifetime="1h"):
        self._run("kinit", "-l", lifetime, "-kt", self.keytab, "analyst")

    def _run(self, program, *arguments):
        command = [_PROGRAMS[program], *arguments]
        subprocess.run(command, env=os.environ | self.environment, check=True)
