"""Hadoop's XML configuration files, read as Hadoop reads them.

yarn-api-client's reader fixes its directory at import and knows neither references nor includes.
"""

import codecs
import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from urllib.parse import unquote
from xml.etree.ElementTree import Element, ParseError
from xml.parsers.expat import ErrorString, errors

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import fromstring

from jupyter_capacity.model.errors import ClusterError
from jupyter_capacity.model.text import encoding_of

_MAX_FILE_BYTES = 4 * 2**20
_MAX_FILES = 64
_MAX_DEPTH = 32
_MAX_SUBSTITUTIONS = 20  # Hadoop's own limit.
_XINCLUDE = "{http://www.w3.org/2001/XInclude}"
_REFERENCE = re.compile(r"\$\{([^${} ]+)\}")
_ENVIRONMENT_REFERENCE = re.compile(r"env\.([^:-]+)(?:(:?-)(.*))?")
_LEGACY_ENCODING = re.compile(rb"""<\?xml\s[^>]*encoding\s*=\s*["'](?!utf-)([\w.-]+)""", re.I)
_SAVE_AS_UTF_8 = 'Save it as UTF-8 and declare encoding="UTF-8",'
_CORRECT_THE_FILE = "Correct the file"
_FIX_BY_XML_ERROR = {
    errors.XML_ERROR_INCORRECT_ENCODING: _SAVE_AS_UTF_8,
    errors.XML_ERROR_MISPLACED_XML_PI: "Remove everything before <?xml, blank lines too,",
    errors.XML_ERROR_INVALID_TOKEN: (
        "Correct that character, save the file in the encoding that it declares (UTF-8 if none),"
    ),
}


class UnusableFile(ClusterError):
    def __init__(self, path: Path, reason: str, fix: str = _CORRECT_THE_FILE) -> None:
        self.problem = f"Cannot use {path}: {reason}."
        message = f"{self.problem} {fix} or set CapacityApp.resource_managers."
        super().__init__("bad_configuration", message)


class HadoopConf:
    """The settings of one file, over `inherited` ones and those of core-site.xml beside it."""

    def __init__(self, path: Path, inherited: Mapping[str, str] | None = None) -> None:
        self.path = path
        self.values = dict(inherited or {})
        """As they are written, with their references left in."""
        self._final: set[str] = set()
        self._files_read = 0
        core_site = path.with_name("core-site.xml")
        if os.access(core_site, os.R_OK):
            self._load(core_site, 0)
        self._load(path, 0)

    def get(self, name: str) -> str:
        """The value with its references filled in; empty if it is unset."""
        value = self.values.get(name, "")
        for _ in range(_MAX_SUBSTITUTIONS + 1):
            match = _REFERENCE.search(value)
            if not match:
                return value.strip()
            found = self._look_up(match[1])
            if found is None:
                raise UnusableFile(self.path, f"{name} refers to {match[0]}, which is not set")
            value = value[: match.start()] + found + value[match.end() :]
        raise UnusableFile(self.path, f"the references in {name} go round in a circle or too deep")

    def _look_up(self, name: str) -> str | None:
        if match := _ENVIRONMENT_REFERENCE.fullmatch(name):
            variable, operator, fallback = match.groups()
            value = os.environ.get(variable)
            return fallback if value is None or (operator == ":-" and not value) else value
        default = "0.0.0.0" if name == "yarn.resourcemanager.hostname" else None
        return self.values.get(name, default)

    def _load(self, path: Path, depth: int) -> None:
        self._files_read += 1
        if self._files_read > _MAX_FILES:
            raise UnusableFile(path, f"it is one of more than {_MAX_FILES} included files")
        self._walk(iter([parse_xml(path)]), path, depth)

    def _walk(self, elements: Iterator[Element], path: Path, depth: int) -> None:
        if depth > _MAX_DEPTH:
            raise UnusableFile(path, "it includes itself or is nested too deeply")
        for element in elements:
            if element.tag == f"{_XINCLUDE}include":
                self._include(element, path, depth + 1)
            elif _local_name(element) == "property":
                self._set(element)
            else:
                self._walk(iter(element), path, depth + 1)

    def _include(self, element: Element, path: Path, depth: int) -> None:
        href = element.get("href", "")
        file_url = re.match(r"file:(?://[^/]*)?([^?#]*)", href)
        target = path.parent / (unquote(file_url[1]) if file_url else href)
        fallback = element.find(f"{_XINCLUDE}fallback")
        if os.path.isfile(target):
            self._load(target, depth)
        elif fallback is not None:
            self._walk(iter(fallback), path, depth)
        else:
            raise UnusableFile(path, f"it includes {href.rpartition('@')[2]}, not a local file")

    def _set(self, element: Element) -> None:
        fields = element.attrib | {_local_name(child): child.text or "" for child in element}
        name, value = fields.get("name", "").strip(), fields.get("value", "")
        # Blanks stay, since they matter in an access list: " admins" names a group.
        if value and name not in self._final:
            self.values[name] = value
        if fields.get("final", "").strip() == "true":
            self._final.add(name)


def _local_name(element: Element) -> str:
    return element.tag.rpartition("}")[2]


def parse_xml(path: Path) -> Element:
    try:
        if not path.is_file():
            raise UnusableFile(path, "it is not a file")
        with path.open("rb") as file:
            data = file.read(_MAX_FILE_BYTES + 1)
    except OSError as error:
        raise UnusableFile(path, error.strerror or "it cannot be read") from None
    if len(data) > _MAX_FILE_BYTES:
        raise UnusableFile(path, f"it is larger than {_MAX_FILE_BYTES >> 20} MiB")
    try:
        root: Element = fromstring(_decode_if_unsupported(data))
    except DefusedXmlException:
        raise UnusableFile(path, "it declares XML entities, which are not expanded") from None
    except ParseError as error:
        fix = _FIX_BY_XML_ERROR.get(ErrorString(error.code), _CORRECT_THE_FILE)
        raise UnusableFile(path, f"it is not well-formed XML ({error})", fix) from None
    except (LookupError, ValueError) as error:
        raise UnusableFile(path, f"its encoding cannot be read ({error})", _SAVE_AS_UTF_8) from None
    return root


def _decode_if_unsupported(data: bytes) -> bytes | str:
    """Hadoop reads UTF-32 and encodings such as GBK, which Python's XML parser does not."""
    if (encoding := encoding_of(data)).startswith("utf-32"):
        return data.decode(encoding)
    data = data.removeprefix(codecs.BOM_UTF8)
    declared = _LEGACY_ENCODING.match(data)
    return data.decode(declared[1].decode(), errors="replace") if declared else data
