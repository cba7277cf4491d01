//! Each of the crate's markers. The number of evaluated arguments goes to standard error.
use cvmarkers::{alert, counter, flag, flow, message, scenario, span, Importance, Writer};

fn main() {
    let tiles = Writer::new("Renderer").series("Tiles");
    let mut evaluated = 0;
    let mut count = || {
        evaluated += 1;
        evaluated
    };
    let whole = scenario!("whole");
    for i in 0..10 {
        let _frame = span!("frame {i}");
        let _tile = span!(tiles => "tile {}", count());
    }
    let (sent, job) = (span!("sent"), flow!("job {}", count()));
    std::thread::spawn(move || {
        job.end();
        drop(sent);
    })
    .join()
    .unwrap();
    flag!(tiles.with(Importance::High, 7) => "100%s of {}", count());
    message!("line {}", count());
    alert!("late {}", count());
    counter!("queued", count());
    whole.leave();
    println!("done");
    eprintln!("{evaluated} evaluated");
    std::process::exit(3);
}
