"""Where functions are checked: the part of `CapacityApp` that names the target environments."""

from typing import Any

from traitlets import Dict, Float, TraitError, Unicode, validate
from traitlets.config import Configurable

from jupyter_capacity.functions.constants import OWN_ENVIRONMENT, TIMEOUT_SECONDS


class FunctionSettings(Configurable):
    target_environments = Dict(
        key_trait=Unicode(),
        value_trait=Unicode(),
        help="""The environments in which users can check a function, as name: path.

        A path is on the kernel's machine. It is an interpreter, an environment's folder, a PEX
        file, or a conda-pack or venv-pack archive. The kernel's own interpreter is always
        offered, as "kernel".
        """,
    ).tag(config=True)

    function_timeout_seconds = Float(
        TIMEOUT_SECONDS,
        min=1,
        help="The time limit for loading a checked function, and again for calling it.",
    ).tag(config=True)

    @validate("target_environments")
    def _refuse_reserved_name(self, proposal: Any) -> Any:
        if OWN_ENVIRONMENT in proposal["value"]:
            raise TraitError(
                f'In CapacityApp.target_environments, "{OWN_ENVIRONMENT}" is the name of the '
                "kernel's own interpreter. Choose another."
            )
        return proposal["value"]
