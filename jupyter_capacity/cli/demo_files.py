"""The demo's notebooks and policy, which outlast it."""

import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from jupyter_core.paths import jupyter_data_dir

from jupyter_capacity.cli.output import say
from jupyter_capacity.model.errors import CapacityError

_EXAMPLES = {"demo.ipynb": "Example.ipynb", "demo_hanging.ipynb": "Hanging cells.ipynb"}


def kept_folder(*names: str) -> Path:
    folder = Path(jupyter_data_dir(), "capacity-demo", *names)
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        message = f"{folder} cannot be made: {error.strerror}. Set JUPYTER_DATA_DIR."
        raise CapacityError("demo_failed", message) from None
    return folder


def add_examples(folder: Path, sources: Iterable[str] = _EXAMPLES) -> None:
    """A file of the same name is left as it is."""
    for source in sources:
        if not (target := folder / _EXAMPLES[source]).exists():
            try:
                shutil.copyfile(Path(__file__).with_name(source), target)
            except OSError as error:
                say(f"{target} cannot be written: {error.strerror}.")


@contextmanager
def say_where(notebooks: Path, policy: Path) -> Iterator[None]:
    """Before and after, since Jupyter's log pushes the first line off the screen."""
    where = f"The notebooks are kept in {notebooks}, and the policy in {policy}."
    say(f"Ctrl-C ends the demo. {where}")
    try:
        yield
    finally:
        say(where)
