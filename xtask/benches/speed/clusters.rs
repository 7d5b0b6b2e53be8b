//! The same log on plain cores, and on nodes.

use std::fs::{self, File};

use flate2::read::GzDecoder;

use crate::markdown::{header, row};
use crate::measure::{Result, gridweave, trace};

/// Each log, with about the cores that its machine had.
const LOGS: [(&str, &str, u32); 3] = [
    ("RICC", "swf/RICC-2010-2.swf.gz", 8192),
    ("Thunder", "swf/LLNL-Thunder-2007-1.1-cln.swf.gz", 4096),
    ("COARE", "swf/COARE-Saliksik-2020.swf.gz", 2048),
];

pub(crate) fn run() -> Result {
    let folder = tempfile::tempdir()?;
    let scenario = folder.path().join("cluster.toml").display().to_string();
    let titles =
        ["Log", "Plain cores", "One node", "144 nodes", "`slurm` and `multifactor` on 1,024"];
    header(&titles, &[0]);
    for (name, file, cores) in LOGS {
        let Some(packed) = trace(file) else { continue };
        let mut log = File::create(folder.path().join("log.swf"))?;
        std::io::copy(&mut GzDecoder::new(File::open(packed)?), &mut log)?;
        let nodes = |count: u32| {
            format!("nodes = [{{ count = {count}, cores = {} }}]", cores.div_ceil(count))
        };
        let slurm = nodes(1024) + "\nqueue = 'slurm'\npriority = 'multifactor'";
        let sites = [format!("cores = {cores}"), nodes(1), nodes(144), slurm];
        let mut best = [f64::INFINITY; 4];
        for _ in 0..3 {
            for (keys, best) in sites.iter().zip(&mut best) {
                let text = format!(
                    "workload = [{{ trace = 'log.swf', site = 'a' }}]\n[[site]]\nname = 'a'\n{keys}"
                );
                fs::write(&scenario, text)?;
                *best = best.min(gridweave(&["run", &scenario])?.cpu_s);
            }
        }
        let ratios = best[1..].iter().map(|own| format!("{:.1} times", own / best[0]));
        row(&Vec::from_iter([name.into(), format!("{:.2} s", best[0])].into_iter().chain(ratios)));
    }
    Ok(())
}
