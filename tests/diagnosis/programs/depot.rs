// depot MODE [fixed]: the cases of tests/diagnosis/cases.py on rayon and tokio.
use rayon::prelude::*;
use std::hint::black_box;
use std::sync::{Mutex, RwLock};
use std::time::Duration;

#[inline(never)]
fn mix(microseconds: u64) -> u64 {
    black_box((0..microseconds * 500).fold(black_box(1u64), |seed, i| {
        (seed ^ seed >> 27).wrapping_mul(0x2545F4914F6CDD1D).wrapping_add(i)
    }))
}

#[inline(never)]
fn recount(stock: &Mutex<u64>) {
    let mut count = stock.lock().unwrap();
    *count ^= mix(1000);
}

#[inline(never)]
fn reprice(prices: &RwLock<u64>, is_fixed: bool) {
    let ready = is_fixed.then(|| mix(1000));
    let mut price = prices.write().unwrap();
    *price ^= ready.unwrap_or_else(|| mix(1000));
}

#[inline(never)]
fn fetch_rates() {
    std::thread::sleep(Duration::from_millis(15));
    black_box(0);
}

async fn quote(is_fixed: bool) -> u64 {
    if is_fixed {
        tokio::time::sleep(Duration::from_millis(15)).await;
    } else {
        fetch_rates();
    }
    mix(4000)
}

fn main() {
    let is_fixed = std::env::args().count() > 2;
    let (stock, prices) = (Mutex::new(0), RwLock::new(0));
    match std::env::args().nth(1).unwrap().as_str() {
        "mutex" => (0..1400).into_par_iter().for_each(|_| {
            mix(100);
            let own = Mutex::new(0);
            recount(if is_fixed { &own } else { &stock });
        }),
        "rwlock" => (0..1200).into_par_iter().for_each(|_| {
            mix(300);
            reprice(&prices, is_fixed);
        }),
        "naps" => tokio::runtime::Runtime::new().unwrap().block_on(async {
            let count = 4 * std::thread::available_parallelism().unwrap().get();
            let nap = || async { std::thread::sleep(Duration::from_secs(3)) };
            for task in (0..count).map(|_| tokio::spawn(nap())).collect::<Vec<_>>() {
                task.await.unwrap();
            }
        }),
        _ => tokio::runtime::Runtime::new().unwrap().block_on(async {
            let tasks: Vec<_> = (0..160).map(|_| tokio::spawn(quote(is_fixed))).collect();
            for task in tasks {
                task.await.unwrap();
            }
        }),
    }
}
