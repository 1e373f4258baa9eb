"""Answers a request of the server or the command line with plain data."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from ..report import CheckError, error_text


def answer(
    request: dict[str, Any],
    namespace: dict[str, Any],
    is_wanted: Callable[[], bool] = lambda: True,
) -> dict[str, Any]:
    def checkpoint() -> None:
        if not is_wanted():
            raise CheckError("check_failed", "The check stopped: the server did not confirm it.")

    # Sent source is compiled anew for each request, so import only what this one needs.
    try:
        checkpoint()
        if "source" in request:
            from .cell.functions import functions_in

            functions = functions_in(request["source"], request["cursor"], namespace)
            return {"result": {"functions": functions}}
        if "data_for" in request:
            from .data.choices import data_choices

            return {"result": data_choices(request["data_for"], request["sources"], namespace)}
        from .check import check_expression
        from .options import CheckOptions

        options = CheckOptions(**request["options"])
        report = check_expression(request["expression"], namespace, options, checkpoint)
        return {"result": report.to_dict()}
    except CheckError as error:
        return {"code": error.code, "message": error.message}
    except KeyboardInterrupt:
        return {"code": "interrupted", "message": "The kernel was interrupted during the check."}
    except Exception as error:
        return {"code": "check_failed", "message": f"The check failed: {error_text(error)}"}
