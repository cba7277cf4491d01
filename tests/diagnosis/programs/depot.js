// node depot.js MODE [fixed]: the cases of tests/diagnosis/cases.py in Node.
import { once } from "node:events";
import { createServer } from "node:http";
import { URL } from "node:url";
import { argv } from "node:process";
import { Worker, isMainThread, workerData } from "node:worker_threads";

/** @param {number} milliseconds */
function loadCatalog(milliseconds) {
    let seed = 1;
    for (let i = 0; i < milliseconds * 6e5; i++) seed = (Math.imul(seed ^ (seed >>> 15), 0x2c1b3c6d) + i) | 0;
    return seed;
}

/** @param {number} milliseconds */
function rankShelves(milliseconds) {
    let seed = 2;
    for (let i = 0; i < milliseconds * 6e5; i++) seed = (Math.imul(seed ^ (seed >>> 12), 0x297a2d39) + i) | 0;
    return seed;
}

/** @param {number[][]} shares for each worker, its time to load and its time to rank */
function onWorkers(...shares) {
    return Promise.all(shares.map((share) => once(new Worker(new URL(import.meta.url), { workerData: share }), "exit")));
}

const [mode, fixed] = argv.slice(2);
if (!isMainThread) {
    loadCatalog(workerData[0]);
    rankShelves(workerData[1]);
} else if (mode === "serial") {
    loadCatalog(fixed ? 0 : 900);
    await onWorkers([fixed ? 450 : 0, 500], [fixed ? 450 : 0, 500]);
} else if (mode === "shares") {
    await onWorkers([0, fixed ? 850 : 300], [0, fixed ? 850 : 1400]);
} else {
    createServer().listen(0, "127.0.0.1");
}
