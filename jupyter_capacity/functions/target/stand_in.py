"""An object that takes the place of one that the target does not have."""

from __future__ import annotations

from typing import Any


class StandIn:
    """Accepts nearly anything that is done with it."""

    def __init__(self, label: str = "", uses: set[str] | None = None) -> None:
        self.__dict__.update(_label=label, _uses=set() if uses is None else uses)

    def _use(self, *args: Any, **kwargs: Any) -> Any:
        self._uses.add(self._label)
        return self

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__") or name in ("_uses", "_label"):
            raise AttributeError(name)
        return self._use()

    def __repr__(self) -> str:
        return f"<StandIn for {self._use()._label}>"

    def __format__(self, specification: str) -> str:
        return repr(self)


def _answering(value: Any) -> Any:
    def method(self: StandIn, *args: Any) -> Any:
        self._use()
        return value()

    return method


_ARITHMETIC = ("add", "sub", "mul", "truediv", "floordiv", "mod", "pow", "matmul", "and", "or")
for _name in (
    *("call", "getitem", "setitem", "delitem", "enter", "neg", "abs", "round"),
    *("lt", "le", "gt", "ge", *_ARITHMETIC, *(f"r{each}" for each in _ARITHMETIC)),
):
    setattr(StandIn, f"__{_name}__", StandIn._use)
for _name, _value in {
    "bool": lambda: True,
    "exit": lambda: False,
    "float": lambda: 1.0,
    "index": lambda: 1,
    "iter": lambda: iter(()),
    "len": lambda: 0,
}.items():
    setattr(StandIn, f"__{_name}__", _answering(_value))
