//! The work of `gridweave price`: splitting the load of a market that a file describes.

mod file;
mod solution;

use std::num::NonZeroUsize;
use std::path::Path;

use gridweave_pricing::{Optimal, Scheme, nash};

use self::file::MarketFile;
use self::solution::Solution;
use crate::Error;
use crate::output::Table;

/// How to split the load.
#[derive(Debug)]
pub(crate) struct Options {
    pub(crate) scheme: Scheme,
    /// Group the computers into so many clusters, then split among and within them.
    pub(crate) clusters: Option<NonZeroUsize>,
    /// `optimal` stops once it is proven within this share of the optimum.
    pub(crate) gap: Option<f64>,
    /// The seed of `fill-random`.
    pub(crate) seed: u64,
}

/// A market with the split of its load.
pub(crate) struct Split {
    file: MarketFile,
    solution: Solution,
    pub(crate) warnings: Vec<String>,
}

impl Split {
    pub(crate) fn text(&self) -> String {
        self.solution.summary(self.file.market())
    }

    pub(crate) fn table(&self) -> Table {
        self.solution.pairs(self.file.market())
    }

    pub(crate) fn json(&self) -> &impl serde::Serialize {
        &self.solution
    }
}

pub(crate) fn split(path: &Path, options: &Options) -> Result<Split, Error> {
    if let Some(gap) = options.gap {
        if options.scheme != Scheme::Optimal {
            return Err(Error::input(format!("--gap is for `optimal`, not `{}`", options.scheme)));
        }
        if !(gap.is_finite() && gap >= 0.0) {
            return Err(Error::input(format!("--gap is {gap}, but must be finite and at least 0")));
        }
    }
    let file = MarketFile::read(path)?;
    let mut solution = solve(options, &file).map_err(|error| file.explain(&error))?;
    let mut warnings = Vec::new();
    if let Some((asked, reached)) = options.gap.zip(solution.gap)
        && reached > asked
    {
        warnings.push(format!("the search ended at a gap of {reached:.1e}, above --gap {asked}"));
    }
    solution.prices = file.bargained_prices();
    Ok(Split { file, solution, warnings })
}

fn solve(options: &Options, file: &MarketFile) -> Result<Solution, gridweave_pricing::Error> {
    let (market, scheme) = (file.market(), options.scheme);
    if let Some(groups) = options.clusters {
        let clusters = file.graph()?.cluster(groups.get())?;
        let solution = Solution::new(scheme, &clusters.allocate(market, scheme, options.seed)?);
        return Ok(Solution { clusters: Some(clusters.groups().to_vec()), ..solution });
    }
    Ok(match scheme {
        Scheme::Nash => {
            let found = nash(market)?;
            let (rounds, regret) = (Some(found.rounds), Some(found.regret));
            Solution { rounds, regret, ..Solution::new(scheme, &found.allocation) }
        }
        Scheme::Optimal => {
            let search = options.gap.into_iter().fold(Optimal::default(), Optimal::gap);
            let found = search.solve(market)?;
            Solution {
                lower_bound: Some(found.lower_bound),
                gap: Some(found.gap()),
                multipliers: Some(found.multipliers),
                ..Solution::new(scheme, &found.allocation)
            }
        }
        _ => Solution::new(scheme, &scheme.solve(market, options.seed)?),
    })
}
