"""A kernel with a pick, for tests of its applications."""

import asyncio

from jupyter_capacity.server.applications.clean_up import LEFT_BEHIND_EVENT
from tests.support.harness import eventually


class Kernel:
    """A running kernel with a pick, whose user is analyst."""

    def __init__(self, server, kernel_id, tag):
        self.server, self.id, self.tag = server, kernel_id, tag

    @classmethod
    async def start(cls, server, queue="etl", **fields):
        server.add_kernelspec("analyst", env={"HADOOP_USER_NAME": "analyst"}, **fields)
        return await cls.started(server, await server.start_kernel({"queue": queue}, "analyst"))

    @classmethod
    async def started(cls, server, reply):
        assert reply.status == 201, reply
        return cls(server, reply.body["id"], (await server.pick_of(reply.body["id"]))["tag"])

    async def report(self):
        return (await self.server.fetch("GET", f"capacity/v1/kernels/{self.id}/applications")).body

    async def problem(self, code):
        """The message, once an application reports this problem."""

        async def probe():
            await asyncio.sleep(0.2)  # Each report is a request to the cluster.
            applications = (await self.report())["applications"]
            problems = [problem for each in applications for problem in each["problems"]]
            return next((each["message"] for each in problems if each["code"] == code), None)

        return await eventually(probe, timeout=180)

    async def shut_down(self):
        await self.server.fetch("DELETE", f"api/kernels/{self.id}")
        await self.server.app.kernels.finish_hooks()


def listen_for_notices(server):
    notices = []

    async def listener(logger, schema_id, data):
        notices.append(data["message"])

    server.jupyter.event_logger.add_listener(schema_id=LEFT_BEHIND_EVENT, listener=listener)
    return notices
