"""CPU-bound threads that can only take turns: gil.py THREADS."""
import sys
import threading
import time


def sum_squares(deadline: float) -> None:
    while time.monotonic() < deadline:
        sum(n * n for n in range(20000))


deadline = time.monotonic() + 0.8
threads = [threading.Thread(target=sum_squares, args=[deadline]) for _ in range(int(sys.argv[1]))]
for thread in threads:
    thread.start()
for thread in threads:
    thread.join()
