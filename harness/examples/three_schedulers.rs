//! Builds a scenario in code, runs it under three schedulers and reads the results.

use gridweave_core::{Policies, Site};
use gridweave_harness::scenario::{Generator, Scenario};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let sites = Scenario::builder().site(Site::new("north", 16)).site(Site::new("south", 32));
    let scenario = sites.generator(Generator::realistic()).build()?;
    for scheduler in ["local", "two-choices", "least-wait"] {
        let metrics = scenario.run(&Policies::named(scheduler, "directory", "central")?)?;
        println!("{scheduler}: {:.0} s, {} messages", metrics.wait_s.mean, metrics.messages.total);
    }
    Ok(())
}
