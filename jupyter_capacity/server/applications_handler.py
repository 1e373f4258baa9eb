"""The route behind the notebook toolbar's list of applications."""

from jupyter_capacity.server.base import CapacityHandler, HttpFailure, Route


class ApplicationsHandler(CapacityHandler):
    async def get(self, kernel_id: str) -> None:
        if kernel_id not in self.kernel_manager:
            raise HttpFailure(404, "no_such_kernel", "There is no such kernel on this server.")
        if record := self.app.kernels.get(kernel_id):
            self.reply(await self.app.applications.report(record))
        else:
            self.reply({"applications": [], "error": None})


ROUTES: list[Route] = [("kernels/([^/]+)/applications", ApplicationsHandler)]
