"""Each task sleeps in the event loop's thread, so the tasks run one after another.

With --fixed they await the sleep, and overlap.
"""
import asyncio
import sys
import time


def fetch_rates() -> None:
    time.sleep(0.01)


async def quote(is_fixed: bool) -> int:
    if is_fixed:
        await asyncio.sleep(0.5)
    else:
        fetch_rates()
    return sum(range(20_000))


async def main() -> None:
    quotes = await asyncio.gather(*(quote("--fixed" in sys.argv) for _ in range(100)))
    print(f"Made {len(quotes)} quotes")


asyncio.run(main())
