"""A buyer or a seller on the Python `bspl` package, which does what the .asl file of that name does.

Usage: trader.py PROTOCOL_FILE buyer|seller BUYER_PORT SELLER_PORT PURCHASES
"""

import asyncio
import logging
import sys
import time
from typing import Any

import bspl  # type: ignore
from bspl.adapter import Adapter  # type: ignore

IN_FLIGHT = 50


class Trader:
    def __init__(self, file: str, name: str, ports: dict[str, int], total: int) -> None:
        protocol = bspl.load_file(file).protocols["EBusiness"]
        roles = {protocol.roles[agent.title()]: agent for agent in ports}
        self.adapter = Adapter(
            name,
            {"shop": {"protocol": protocol, "roles": roles}},
            {agent: [("127.0.0.1", port)] for agent, port in ports.items()},
        )
        self.name, self.total, self.count = name, total, 0
        self.schemas = protocol.messages
        self.done = asyncio.Event()

    async def send(self, schema: str, **values: Any) -> None:
        await self.adapter.send(self.schemas[schema](system="shop", **values))

    async def offer(self, number: int) -> None:
        await self.send("offer", ID=number, item="book", price=10 + number % 90)

    async def buy(self, offer: Any) -> None:
        known = {"ID": offer["ID"], "price": offer["price"], "decision": "yes"}
        await self.send("accept", item=offer["item"], **known)
        await self.send("payment", amountC=offer["price"], **known)

    async def ship(self, payment: Any) -> None:
        known = {name: payment[name] for name in ("ID", "price", "decision")}
        await self.send("shipment", item="book", status="shipped", **known)
        await self.tally(payment)
        if self.count + IN_FLIGHT <= self.total:
            await self.offer(self.count + IN_FLIGHT)

    async def tally(self, _: Any) -> None:
        self.count += 1
        if self.count == self.total:
            self.done.set()

    async def trade(self) -> None:
        """Prints the CPU time that it took, which leaves out start-up."""
        is_buyer = self.name == "buyer"
        reactions = {"offer": self.buy, "shipment": self.tally} if is_buyer else {"payment": self.ship}
        for schema, reaction in reactions.items():
            self.adapter.reaction(self.schemas[schema])(reaction)
        await self.adapter.run()
        print("ready", flush=True)
        start = time.process_time()
        for number in range(0 if is_buyer else min(IN_FLIGHT, self.total)):
            await self.offer(number + 1)
        await self.done.wait()
        print("bought" if is_buyer else "sold", self.count, time.process_time() - start, flush=True)


def main() -> None:
    file, name, buyer, seller, total = sys.argv[1:]
    logging.disable(logging.INFO)
    try:
        from uvloop import run  # type: ignore
    except ImportError:
        run = asyncio.run  # type: ignore
    run(Trader(file, name, {"buyer": int(buyer), "seller": int(seller)}, int(total)).trade())


if __name__ == "__main__":
    main()
