//! What nondomination is worth: exact availabilities of the constructions and of the families.

use gridweave_coterie::{Construction, Family, LocalCoterie, ResourceGraph};

use crate::Error;
use crate::output::{Cell, Table, row};
use crate::papers::Findings;
use crate::plot::LineChart;

/// Each process's resources. The resources have six, four and two users, and so can tie.
const GRAPH: [&[usize]; 8] = [&[0, 1], &[0, 1], &[0, 2], &[0], &[0], &[0], &[1, 2], &[1]];
const SHOWN_CHANCES: [f64; 4] = [0.7, 0.8, 0.9, 0.99];
const FAMILY_NODES: usize = 15;

pub(super) fn run(findings: &mut Findings) -> Result<(), Error> {
    constructions(findings)?;
    let title = format!("The families on {FAMILY_NODES} nodes, each up with the chance 0.9");
    findings.table(title, families().map_err(Error::failure)?);
    Ok(())
}

fn constructions(findings: &mut Findings) -> Result<(), Error> {
    let graph = ResourceGraph::new(GRAPH.map(<[usize]>::to_vec));
    let title = "Mean availability of eight processes that share three resources";
    let header = SHOWN_CHANCES.map(|up| format!("up {up}"));
    let mut table = Table::new(["construction".to_owned()].into_iter().chain(header));
    let mut chart =
        LineChart::new(title, "chance that a process is up", "availability").y_range(0.0, 1.0);
    let chances: Vec<f64> = (10..=20).map(|step| f64::from(step) / 20.0).collect();
    let (mut curves, mut at_nine_tenths) = (Vec::new(), Vec::new());
    for construction in Construction::ALL {
        let local = construction.build(&graph, Family::Majority);
        let at = |chances: &[f64]| {
            chances.iter().map(|&up| mean_availability(&local, up)).collect::<Result<Vec<_>, _>>()
        };
        let shown = at(&SHOWN_CHANCES)?.into_iter().map(|value| Cell::fixed(value, 4));
        table.push(row![construction.to_string()].into_iter().chain(shown).collect());
        let curve = at(&chances)?;
        chart = chart.series(&construction.to_string(), chances.iter().copied().zip(curve.clone()));
        curves.push(curve);
        at_nine_tenths.push(format!("{construction} {:.3}", mean_availability(&local, 0.9)?));
    }
    let never_falls =
        |pair: &[Vec<f64>]| pair[0].iter().zip(&pair[1]).all(|(a, b)| *a <= b + 1e-12);
    findings.claim(
        "Each construction is at least as available as those before it",
        "argued from domination; no figures",
        format!("at 0.9: {}", at_nine_tenths.join(", ")),
        curves.windows(2).all(never_falls),
    );
    findings.table(title, table);
    findings.figure("availability", &chart)
}

fn mean_availability(local: &LocalCoterie, up: f64) -> Result<f64, Error> {
    let coteries = (0..GRAPH.len()).filter_map(|process| local.coterie(process));
    let sum: Result<f64, _> = coteries.map(|coterie| coterie.availability(|_| up)).sum();
    Ok(sum.map_err(Error::failure)? / GRAPH.len() as f64)
}

fn families() -> Result<Table, gridweave_coterie::Error> {
    let mut table = Table::new([
        "family",
        "nondominated",
        "smallest",
        "largest",
        "resilience",
        "availability",
        "load",
    ]);
    for family in Family::ALL {
        let coterie = family.over(0..FAMILY_NODES)?;
        let sizes = coterie.quorum_sizes()?;
        table.push(row![
            family.to_string(),
            coterie.witness()?.is_none(),
            *sizes.start(),
            *sizes.end(),
            coterie.resilience()?,
            Cell::fixed(coterie.availability(|_| 0.9)?, 6),
            Cell::fixed(coterie.optimal_strategy()?.load(), 4),
        ]);
    }
    Ok(table)
}
