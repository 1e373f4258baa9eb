"""Where a ResourceManager's REST API is, from a URL as people write it."""

import re
from dataclasses import dataclass, field
from urllib.parse import unquote, urlsplit

from jupyter_capacity.model.errors import ClusterError

API_PATH = "/ws/v1/cluster"
_KNOX_API = re.compile(r"(.*/resourcemanager)(/v1(/cluster(/info|/scheduler)?)?)?")
_API_OR_WEB_PAGE = re.compile(r"(/ws(/v1)?)?(/cluster(/info|/scheduler|/cluster|/apps)?)?$|/ui2$")


@dataclass(frozen=True)
class Address:
    url: str
    """The form to show: it holds no credentials."""
    api_url: str
    user: str = field(default="", repr=False, compare=False)
    password: str = field(default="", repr=False, compare=False)

    @property
    def host(self) -> str:
        return urlsplit(self.url).hostname or ""

    @property
    def is_https(self) -> bool:
        return self.url.startswith("https:")

    @property
    def is_knox(self) -> bool:
        return not self.api_url.endswith(API_PATH)


def parse_address(text: str) -> Address:
    """Accepts `host:port`, a base URL, a URL of the API or the web page, or a Knox URL."""
    scheme, rest = _split_scheme(text.strip())
    # Split by hand: a password with an unescaped "/" or "#" must not pass for a host or a path.
    userinfo, _, rest = rest.rpartition("@")
    try:
        parts = urlsplit(f"{scheme}://{rest}")
        host, port = parts.hostname or "", parts.port
    except ValueError:
        host, port = "", None
    if scheme not in ("http", "https") or port == 0 or not _is_host(host):
        shown = re.split(r"[?#]", rest)[0][:100]
        raise ClusterError(
            "bad_configuration",
            f"{scheme}://{shown} is not a ResourceManager address. "
            "Write it like http://rm.example.com:8088.",
        )
    origin = f"{scheme}://{parts.netloc.lower()}"
    path = parts.path.rstrip("/")
    user, _, password = (unquote(part) for part in userinfo.partition(":"))
    if knox := _KNOX_API.fullmatch(path):
        return Address(origin + knox[1], f"{origin}{knox[1]}/v1/cluster", user, password)
    url = origin + _API_OR_WEB_PAGE.sub("", path, count=1)
    return Address(url, url + API_PATH, user, password)


def _split_scheme(text: str) -> tuple[str, str]:
    match = re.match(r"([a-zA-Z]+)://", text)
    return (match[1].lower(), text[match.end() :]) if match else ("http", text)


def _is_host(host: str) -> bool:
    if ":" in host:
        return True  # urlsplit has checked the bracketed IPv6 address.
    return all(re.fullmatch(r"\w[\w-]{0,62}", label) for label in host.removesuffix(".").split("."))
