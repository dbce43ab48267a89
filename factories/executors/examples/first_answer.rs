//! Asks three mirrors at once, takes the first good answer, and stops the others.

use std::error::Error;
use std::time::Duration;

use pool_executors::interrupt;
use pool_executors::prelude::*;

/// Stands in for a request. A real one would close its socket in `interrupt::on_interrupt`.
fn fetch(mirror: &str) -> Result<&str, String> {
    let latency = match mirror {
        "near" => Duration::from_millis(20),
        "far" => Duration::from_secs(3600),
        _ => return Err(format!("the {mirror} mirror does not have the file")),
    };
    interrupt::sleep(latency).map_err(|error| error.to_string())?;
    Ok(mirror)
}

fn main() -> Result<(), Box<dyn Error>> {
    let requests = ["far", "stale", "near"].map(|mirror| move || fetch(mirror));
    let pool = pool_executors::cached()?;
    let winner = pool.invoke_any_timeout(requests, Duration::from_secs(60))?;
    println!("the {winner} mirror answered first");

    // The far mirror has been interrupted, so this does not take its hour.
    pool.close();
    println!("{} requests still running", pool.stats().active);
    Ok(())
}
