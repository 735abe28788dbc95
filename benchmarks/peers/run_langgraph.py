"""`WORKLOAD STORE`: runs LangGraph on one workload, with every step stored before the next."""

import asyncio
import json
import operator
import os
import random
import resource
import sys
import tempfile
import time
import uuid
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import asynccontextmanager, contextmanager
from pathlib import Path
from typing import Annotated, Any, TypedDict

from langchain_core.runnables import RunnableConfig
from langgraph.channels import DeltaChannel
from langgraph.checkpoint.base import BaseCheckpointSaver
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.checkpoint.sqlite.aio import AsyncSqliteSaver
from langgraph.graph import END, START, StateGraph
from langgraph.types import Command, Send

SIZE = 1000
UNEVEN_ITEMS = 8

Saver = BaseCheckpointSaver[str]
Graph = StateGraph[Any, Any, Any, Any]


def concatenate(items: list[str], writes: Sequence[list[str]]) -> list[str]:
    return items + [item for write in writes for item in write]


class Counter(TypedDict):
    count: int


class Growing(Counter):
    items: Annotated[list[str], DeltaChannel(concatenate)]


class Batch(TypedDict):
    items: Annotated[list[str], operator.add]


def looping(schema: type, tick: Any, laps: int) -> Graph:
    async def route_async(state: Counter) -> str:
        return route(state)

    def route(state: Counter) -> str:
        return "tick" if state["count"] < laps else END

    graph: Graph = StateGraph(schema).add_node("tick", tick).add_edge(START, "tick")
    # A plain function in an async run would cost a hop to a thread pool.
    router = route_async if asyncio.iscoroutinefunction(tick) else route
    return graph.add_conditional_edges("tick", router, ["tick", END])


def fanning(task: Any, items: int) -> Graph:
    graph: Graph = StateGraph(Batch).add_node("task", task)
    return graph.add_conditional_edges(
        START, lambda _: [Send("task", item) for item in range(items)], ["task"]
    )


def new_thread() -> RunnableConfig:
    return {"configurable": {"thread_id": uuid.uuid4().hex}, "recursion_limit": 2 * SIZE}


@contextmanager
def open_saver(store: str, file: str) -> Iterator[Saver]:
    if store == "memory":
        yield InMemorySaver()
    elif store == "disk":
        with SqliteSaver.from_conn_string(file) as sqlite:
            sqlite.setup()
            yield sqlite
    else:
        from langgraph.checkpoint.postgres import PostgresSaver

        with PostgresSaver.from_conn_string(os.environ["BENCH_POSTGRES"]) as postgres:
            postgres.setup()
            yield postgres


@asynccontextmanager
async def open_async_saver(store: str, file: str) -> AsyncIterator[Saver]:
    if store == "memory":
        yield InMemorySaver()
    elif store == "disk":
        async with AsyncSqliteSaver.from_conn_string(file) as sqlite:
            await sqlite.setup()
            yield sqlite
    else:
        from langgraph.checkpoint.postgres.aio import AsyncPostgresSaver
        from psycopg.rows import dict_row
        from psycopg_pool import AsyncConnectionPool

        options = {"autocommit": True, "prepare_threshold": 0, "row_factory": dict_row}
        pool: Any = AsyncConnectionPool(
            os.environ["BENCH_POSTGRES"], min_size=10, kwargs=options, open=False
        )
        async with pool:
            await pool.wait()
            postgres = AsyncPostgresSaver(pool)
            await postgres.setup()
            yield postgres


def one_thread(workload: str, store: str, file: str, size: int) -> float:
    texts = [random.Random(number).randbytes(512).hex() for number in range(size)]
    graph, given, expected = {
        "loop": (
            looping(Counter, lambda state: {"count": state["count"] + 1}, size),
            {"count": 0},
            {"count": size},
        ),
        "growth": (
            looping(
                Growing,
                lambda state: {"count": state["count"] + 1, "items": [texts[state["count"]]]},
                size,
            ),
            {"count": 0},
            {"count": size, "items": texts},
        ),
        "fan-out": (
            fanning(lambda item: {"items": [str(item)]}, size),
            {"items": []},
            {"items": [str(item) for item in range(size)]},
        ),
    }[workload]
    with open_saver(store, file) as saver:
        app = graph.compile(checkpointer=saver)
        start = time.perf_counter()
        end = app.invoke(given, new_thread(), durability="sync")
        seconds = time.perf_counter() - start
    assert end == expected
    return seconds


async def waiting(workload: str, store: str, file: str, size: int) -> float:
    async def nap(state: Counter) -> Counter:
        await asyncio.sleep(0.01)
        return await tick(state)

    async def tick(state: Counter) -> Counter:
        return {"count": state["count"] + 1}

    async def first(item: int) -> Command[str]:
        await asyncio.sleep(0.05 * (item + 1))
        return Command(goto=Send("second", item))

    async def second(item: Any) -> Batch:
        await asyncio.sleep(0.05 * (UNEVEN_ITEMS - item))
        return {"items": [str(item)]}

    stage: Any = second
    threads, graph, expected = {
        "crowd": (size, looping(Counter, nap, 5), {"count": 5}),
        "hundred": (max(size // 10, 1), looping(Counter, tick, 20), {"count": 20}),
        "uneven": (
            1,
            fanning(first, UNEVEN_ITEMS).add_node("second", stage),
            {"items": [str(item) for item in range(UNEVEN_ITEMS)]},
        ),
    }[workload]
    given: dict[str, Any] = {"items": []} if workload == "uneven" else {"count": 0}
    async with open_async_saver(store, file) as saver:
        app = graph.compile(checkpointer=saver)
        start = time.perf_counter()
        runs = (app.ainvoke(given, new_thread(), durability="sync") for _ in range(threads))
        ends = await asyncio.gather(*runs)
        seconds = time.perf_counter() - start
    assert all(end == expected for end in ends)
    return seconds


def measure(workload: str, store: str, file: str, size: int) -> float:
    if workload in ("crowd", "hundred", "uneven"):
        return asyncio.run(waiting(workload, store, file, size))
    return one_thread(workload, store, file, size)


def main() -> None:
    workload, store = sys.argv[1:]
    measure(workload, "memory", "", 3)  # Imports and first-call caches stay out of the timing.
    with tempfile.TemporaryDirectory() as folder:
        seconds = measure(workload, store, f"{folder}/checkpoints.db", SIZE)
        size = sum(file.stat().st_size for file in Path(folder).iterdir())
    peak_mib = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(json.dumps({"seconds": seconds, "bytes": size, "peak_mib": peak_mib}))


if __name__ == "__main__":
    main()
