//! `reproduce buddy`.

mod blind;
mod figures;
mod methods;
mod runs;

use gridweave_core::Span;

use super::{Findings, Settings};
use crate::Error;
use runs::Runner;

const PER_ZONE: u32 = 5;

#[derive(Debug, clap::Args)]
pub(crate) struct Options {
    /// Computers in each of the 24 time zones
    #[arg(long, value_name = "N", default_value_t = PER_ZONE)]
    #[arg(value_parser = clap::value_parser!(u32).range(1..=500))]
    per_zone: u32,
}

impl Default for Options {
    fn default() -> Self {
        Self { per_zone: PER_ZONE }
    }
}

pub(crate) fn run(options: &Options, settings: &Settings) -> Result<Findings, Error> {
    let runner = Runner {
        settings,
        seeds: settings.seeds(10, 3),
        per_zone: options.per_zone,
        duration: Span::from_mins(settings.pick(60, 5)),
    };
    let mut findings = Findings::new(
        "Naghibzadeh, Abrishami, Hamidzadeh and Savadi, \
         \"Grid Scheduling with buddy-based resource discovery\"",
        settings,
    );
    figures::add(&runner, &mut findings)?;
    blind::add(&runner, &mut findings)?;
    methods::add(&runner, &mut findings)?;
    findings.note(format!(
        "{} computers, tasks arriving for {}, {} seeds, 95% confidence intervals. Rates are tasks a \
         second at each computer. Buddies are chosen once, and a task that none can serve in time \
         is rejected.",
        24 * options.per_zone,
        runner.duration,
        runner.seeds.len(),
    ));
    findings.note(
        "The paper gives neither its computers' distributions nor the unit of its rates. Ours \
         are a fit to its saturation points: 120 to 200 MIPS, of which 70% is available from 08:00 \
         to 18:00 local time and 95% otherwise.",
    );
    Ok(findings)
}
