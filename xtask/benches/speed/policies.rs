//! What each policy costs on 170 sites, in multiples of `local`.

use gridweave_core::{Options, Policies, Role, catalog, simulate};
use gridweave_harness::scenario::Scenario;

use crate::measure::{Result, best_of, gridweave, trace};

pub(crate) fn run() -> Result {
    let Some(log) = trace("swf/LCG.swf.gz") else { return Ok(()) };
    let world = Scenario::parse(&format!("[[workload]]\ntrace = {log:?}"))?.world(1)?;
    let log = &*log.to_string_lossy();
    let time = |runs, scheduler, discovery| -> Result<[f64; 2]> {
        let args = ["run", "--trace", log, "--scheduler", scheduler, "--discovery", discovery];
        let whole = (0..runs)
            .try_fold(f64::INFINITY, |best, _| gridweave(&args).map(|run| best.min(run.cpu_s)))?;
        let policies = Policies::named(scheduler, discovery, "central")?;
        Ok([whole, best_of(runs, || Ok(simulate(&world, &policies, &Options::default())?))?])
    };
    let local = time(9, "local", "directory")?;
    println!("  local: {:.3} s as a process, {:.3} s without reading", local[0], local[1]);
    for info in catalog()?.iter().filter(|info| info.package != "xtask" && info.name != "local") {
        let (scheduler, discovery) = match info.role {
            Role::Scheduler => (info.name, info.partner.unwrap_or("directory")),
            Role::Discovery if info.name != "directory" => ("least-wait", info.name),
            _ => continue,
        };
        let [whole, alone] = time(3, scheduler, discovery)?;
        let name = format!("{scheduler} + {discovery}");
        println!(
            "  {name:32} {:5.1} times as a process, {:5.1} without reading",
            whole / local[0],
            alone / local[1]
        );
    }
    Ok(())
}
