"""How places and amounts are written for a person."""

from collections.abc import Sequence

from jupyter_capacity.model.resources import Resources

_NAMES_LISTED = 8


def memory(mib: int) -> str:
    """Exact where a short form exists, so that two different sizes never read alike."""
    if mib % 512 == 0 and mib != 512:
        return f"{mib / 1024:,.1f}".removesuffix(".0") + " GiB"
    return f"{mib:,} MiB"


def rough_memory(mib: float) -> str:
    if mib < 1024:
        return f"{mib:.0f} MiB"
    return f"{mib / 1024:,.1f}".removesuffix(".0") + " GiB"


def duration(seconds: float) -> str:
    if seconds < 60:
        return f"{seconds:.0f} s"
    hours, minutes = divmod(int(seconds // 60), 60)
    return f"{hours} h {minutes} min".removeprefix("0 h ").removesuffix(" 0 min")


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def amount(resources: Resources, dimension: int) -> str:
    """One of memory, cores and GPUs, by its position in `Resources`."""
    value = resources[dimension]
    return memory(value) if dimension == 0 else count(value, "core" if dimension == 1 else "GPU")


def scarcest(need: Resources, room: Resources) -> int:
    """The dimension in which `room` falls furthest short of `need`."""
    return min(range(3), key=lambda i: room[i] / need[i] if need[i] else float("inf"))


def usage(used: Resources, cap: Resources, dimension: int) -> str:
    """For example "124 of 128 GiB"."""
    if dimension == 0 and cap.memory_mib >= 1024:
        used_gib, cap_gib = (f"{r[0] / 1024:,.1f}".removesuffix(".0") for r in (used, cap))
        return f"{used_gib} of {cap_gib} GiB"
    return f"{used[dimension]:,} of {amount(cap, dimension)}"


def percent_over(percent: float, limit: float) -> str:
    """As few decimals as still read as more than the limit."""
    decimals = next((places for places in (0, 1) if round(percent, places) > limit), 2)
    return f"{percent:.{decimals}f}%"


def partition_name(partition: str) -> str:
    return f"partition {partition}" if partition else "the default partition"


def listing(names: Sequence[str], conjunction: str = "and") -> str:
    shown = list(names[:_NAMES_LISTED])
    if len(names) > _NAMES_LISTED:
        shown.append(f"{len(names) - _NAMES_LISTED:,} more")
    return f"{', '.join(shown[:-1])} {conjunction} {shown[-1]}" if len(shown) > 1 else shown[0]


def sentence(text: str) -> str:
    return text[0].upper() + text[1:]


def quoted(value: object) -> str:
    """Someone's input, short and with control characters escaped, for an error message."""
    if isinstance(value, str):
        return repr(value if len(value) <= 60 else value[:60] + "...")
    if isinstance(value, float) or (isinstance(value, int) and abs(value) < 10**20):
        return repr(value).lower()
    kinds = {list: "a list", dict: "an object", int: "a number that large", type(None): "null"}
    return kinds.get(type(value), type(value).__name__)


def printable(text: str) -> str:
    """Control and invisible characters, line breaks included, as visible escapes."""
    if text.isprintable():
        return text
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text)
