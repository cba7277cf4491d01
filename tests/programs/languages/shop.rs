// Two clerks price baskets side by side, and book each order under one mutex.
use std::sync::Mutex;
use std::thread;

static TILL: Mutex<u64> = Mutex::new(0);

#[inline(never)]
fn price_basket(mut seed: u64, items: u32) -> u64 {
    for _ in 0..items {
        seed = seed.wrapping_mul(6364136223846793005).wrapping_add(seed >> 31);
    }
    seed
}

#[inline(never)]
fn book_order(price: u64) {
    let mut total = TILL.lock().unwrap(); // the locking line
    *total ^= price_basket(price, 1_000_000);
}

fn main() {
    thread::scope(|scope| {
        for _ in 0..2 {
            scope.spawn(|| (0..150).for_each(|order| book_order(price_basket(order, 100_000))));
        }
    });
}
