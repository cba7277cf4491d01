"""Each of the Python package's markers, on threads and in asyncio tasks."""
import asyncio
import sys
import threading

import cvmarkers

tiles = cvmarkers.Writer("Renderer").series("Tiles")
shared = cvmarkers.span("shared")


@cvmarkers.span("decorated")
def descend(depth):
    return depth if depth == 1 else depth + descend(depth - 1)


@tiles.span("fetch")
async def fetch(turn, following):
    with shared:
        await turn.wait()
    following.set()


async def fetch_all():
    """The tasks leave their spans in the order that they entered them."""
    turns = [asyncio.Event() for _ in range(4)]
    asyncio.get_running_loop().call_later(0.01, turns[0].set)
    await asyncio.gather(*(fetch(turns[i], turns[i + 1]) for i in range(3)))


def work(flow):
    flow.end()
    for i in range(10):
        with cvmarkers.span("step %d", i):
            descend(2)


with cvmarkers.scenario("whole"):
    threads = [threading.Thread(target=work, args=[cvmarkers.flow("job %d", i)]) for i in range(2)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    asyncio.run(fetch_all())
    try:
        with cvmarkers.span("raises"):
            raise KeyError
    except KeyError:
        tiles.flag("100% of caf\u00e9", importance=cvmarkers.Importance.HIGH, category=7)
    cvmarkers.message("%d", "no number")
    cvmarkers.alert("late")
    cvmarkers.counter("queued", 2.5)
print(descend(3), descend.__name__)
sys.exit(3)
