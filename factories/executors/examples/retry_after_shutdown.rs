//! Shuts a pool down against a deadline, and gives the tasks that never started to another.

use std::error::Error;
use std::time::Duration;

use pool_executors::interrupt;
use pool_executors::prelude::*;

fn main() -> Result<(), Box<dyn Error>> {
    let old = pool_executors::single()?;
    let hanging = old.submit(|| interrupt::sleep(Duration::MAX))?;
    let uploads = (1..=3).map(|n| old.submit(move || format!("upload {n} done")));
    let uploads = uploads.collect::<Result<Vec<_>, _>>()?;

    let report = old.shutdown_timeout(Duration::from_millis(100));
    println!("{} tasks never started", report.never_started.len());

    // They have had no effect yet, so running them elsewhere is safe. Their handles follow them.
    let new = pool_executors::fixed(2)?;
    for task in report.never_started {
        new.execute_task(task)?;
    }
    for upload in uploads {
        println!("{}", upload.join()?);
    }

    // This one did start, so only its own result can say how far it got.
    if let Err(interrupted) = hanging.join()? {
        println!("not retried: {interrupted}");
    }
    Ok(())
}
