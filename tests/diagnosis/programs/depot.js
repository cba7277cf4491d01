// node depot.js MODE [fixed]: the cases of tests/diagnosis/cases.py in Node.
import { once } from "node:events";
import { createServer } from "node:http";
import { URL } from "node:url";
import { argv } from "node:process";
import { Worker, isMainThread, workerData } from "node:worker_threads";

export let total = 0;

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

/**
 * V8 compiles one long call now well and now badly, so that equal shares can differ threefold.
 * @param {(milliseconds: number) => number} work
 * @param {number} milliseconds
 */
function inSteps(work, milliseconds) {
    for (let done = 0; done < milliseconds; done += 2) total += work(2);
}

/** @param {number[][]} shares for each worker, its time to load and its time to rank */
function onWorkers(...shares) {
    return Promise.all(shares.map((share) => once(new Worker(new URL(import.meta.url), { workerData: share }), "exit")));
}

const [mode, fixed] = argv.slice(2);
if (!isMainThread) {
    inSteps(loadCatalog, workerData[0]);
    inSteps(rankShelves, workerData[1]);
} else if (mode === "serial") {
    inSteps(loadCatalog, fixed ? 0 : 900);
    await onWorkers([fixed ? 450 : 0, 500], [fixed ? 450 : 0, 500]);
} else if (mode === "shares") {
    await onWorkers([0, fixed ? 850 : 300], [0, fixed ? 850 : 1400]);
} else {
    createServer().listen(0, "127.0.0.1");
}
