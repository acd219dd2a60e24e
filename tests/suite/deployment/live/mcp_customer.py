"""Buys a book from agents/web-shop through `ragent mcp`. Arguments: the command, and the shop's address."""

import asyncio
import json
import os
import sys

from mcp import ClientSession, StdioServerParameters
from mcp.client.stdio import stdio_client


async def buy(session):
    async def call(tool, is_refused=False, **arguments):
        result = await session.call_tool(tool, arguments)
        assert result.is_error == is_refused, result
        return json.loads(result.content[0].text)

    tools = {tool.name: tool.input_schema for tool in (await session.list_tools()).tools}
    assert list(tools) == ["inquire", "accept", "reject", "list_enabled", "wait_for_mail"]
    assert set(tools["accept"]["properties"]) == {"id", "price", "decision", "address"}
    assert tools["accept"]["required"] == ["id", "decision", "address"]

    assert [form["message"] for form in await call("list_enabled")] == ["inquire"]
    assert await call("wait_for_mail", seconds=0) == {"messages": [], "next": 0}
    key = (await call("inquire", item="book"))["parameters"]["id"]
    (offer,) = (await call("wait_for_mail", seconds=100))["messages"]
    assert offer["parameters"] == {"id": key, "item": "book", "price": 12}

    order = {"id": key, "decision": "yes", "address": "1 Main Street"}
    assert (await call("accept", is_refused=True, price=1, **order))["error"] == "not_enabled"
    assert (await call("accept", **order))["parameters"]["price"] == 12
    (shipment,) = (await call("wait_for_mail", seconds=100))["messages"]
    assert shipment["parameters"]["outcome"] == "shipped"
    assert (await call("wait_for_mail", after=0))["messages"] == [offer, shipment]


async def main(command, address):
    server = StdioServerParameters(
        command=command,
        args=["mcp", "--attach", address, "--agent", "customer"],
        env={"RAGENT_TOKEN": os.environ["CUSTOMER_TOKEN"]},
    )
    async with stdio_client(server) as streams, ClientSession(*streams) as session:
        await session.initialize()
        await buy(session)


asyncio.run(main(*sys.argv[1:]))
