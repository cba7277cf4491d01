// Two clerks price baskets side by side, and wait for the till after each.
import { URL } from "node:url";
import { Worker, isMainThread } from "node:worker_threads";

function priceBasket(seed, items) {
    for (let i = 0; i < items; i++) {
        seed = (Math.imul(seed, 1103515245) + (seed >>> 7) + 1) | 0;
    }
    return seed;
}

function bookOrder(till) {
    Atomics.wait(till, 0, 0, 5);
}

if (isMainThread) {
    new Worker(new URL(import.meta.url));
    new Worker(new URL(import.meta.url));
} else {
    const till = new Int32Array(new SharedArrayBuffer(4));
    for (let order = 0; order < 40; order++) {
        priceBasket(order, 5_000_000);
        bookOrder(till);
    }
}
