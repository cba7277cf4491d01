"""Two clerks price baskets, and book each order under one lock. With "fork", each is a process."""
import os
import sys
import threading
import time

till = threading.Lock()


def price_basket(seed, items):
    for _ in range(items):
        seed = (seed * 1103515245 + 12345) % 2147483648
    return seed


def book_order():
    with till:
        time.sleep(0.005)


def serve():
    for order in range(40):
        price_basket(order, 150_000)
        book_order()


if sys.argv[1:] == ["fork"]:
    price_basket(0, 1)
    os.wait() if os.fork() else serve()
else:
    for _ in range(2):
        threading.Thread(target=serve).start()
