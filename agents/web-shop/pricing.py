"""A pricing service that takes a second over each answer."""

import asyncio

from ragent import Actions, Value

COSTS = {"book": 10, "lamp": 38}

pricing = Actions()


@pricing.action
async def cost(item: Value, _: Value) -> list[tuple[Value, Value]]:
    await asyncio.sleep(1)
    return [(name, amount) for name, amount in COSTS.items() if name == item]


pricing.run()
