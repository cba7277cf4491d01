"""python3 depot.py MODE [fixed]: the cases of tests/diagnosis/cases.py in Python."""
import asyncio
import http.server
import multiprocessing
import sys
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

FIXED = len(sys.argv) > 2


def tally(milliseconds: int) -> int:
    return sum(number * number % 7 for number in range(milliseconds * 22_000))


async def quote() -> None:
    if FIXED:
        await asyncio.sleep(0.012)
    else:
        time.sleep(0.012)
    tally(3)


async def quote_all() -> None:
    await asyncio.gather(*(quote() for _ in range(100)))


def main(mode: str) -> None:
    if mode == "threads":
        with (ProcessPoolExecutor if FIXED else ThreadPoolExecutor)(2) as pool:
            list(pool.map(tally, [40] * 40))
    elif mode == "chunks":
        with multiprocessing.Pool(2) as pool:
            pool.map(tally, [80] * 20 + [10] * 20, chunksize=1 if FIXED else 20)
    elif mode == "asyncio":
        asyncio.run(quote_all())
    else:
        http.server.HTTPServer(("127.0.0.1", 0), http.server.BaseHTTPRequestHandler).serve_forever()


if __name__ == "__main__":
    main(sys.argv[1])
