//! Figures 4.1 to 4.4, and what the thesis reads from them.

use gridweave_pricing::Allocation;

use super::sweep::{
    CLUSTERED, FILL_FIRST, FILL_RANDOM, GOSP, NASH, OPTIMAL, PLAIN_FIRST, PLAIN_RANDOM, SCHEME_1,
    Series, Sweep, TYPICAL, Trial,
};
use super::system::CLASSES;
use crate::Error;
use crate::output::{Cell, Table, row};
use crate::papers::Findings;
use crate::plot::{BarChart, LineChart};
use crate::stats::Estimate;

const ALL: [Series; 9] =
    [GOSP, CLUSTERED, SCHEME_1, NASH, OPTIMAL, FILL_FIRST, FILL_RANDOM, PLAIN_FIRST, PLAIN_RANDOM];
const PRICED: [Series; 5] = [GOSP, CLUSTERED, SCHEME_1, NASH, OPTIMAL];
/// What Figures 4.2 to 4.4 show. The other schemes lie close to `gosp`, and are in the tables.
const DRAWN: [Series; 2] = [GOSP, NASH];
/// Figure 4.2 divides each server's computers by price into this many equal bands.
const BANDS: usize = 8;

type Curve = Vec<(f64, Estimate)>;

/// Figure 4.1.
pub(super) fn cost_by_load(sweep: &Sweep, findings: &mut Findings) -> Result<(), Error> {
    let cost = |series| sweep.curve(|trial| trial.cost(series));
    let chart = LineChart::new("Figure 4.1: cost by load", "system utilization", "cost of a job");
    let chart = draw(chart, &[GOSP, FILL_FIRST, FILL_RANDOM, PLAIN_FIRST], cost);
    // These lie too close together to be told apart by their costs.
    let above = |series| {
        sweep.excess(series, OPTIMAL).into_iter().map(|(x, y)| (x, y.scaled(100.0))).collect()
    };
    let title = "The schemes that heed prices, against the least cost found";
    let detail = LineChart::new(title, "system utilization", "cost above optimal, %");
    let detail = draw(detail, &[GOSP, SCHEME_1, NASH], above);
    findings.panels("4.1-cost-by-load", &[&chart.log_y(), &detail])?;
    findings.table("Expected cost of a job (Figure 4.1)", tabulate("load", 1, &ALL, 3, cost));

    for series in [GOSP, FILL_RANDOM, FILL_FIRST] {
        let curve = cost(series);
        let mut measured = from_to(&curve, 1.0, 2);
        let lowest = curve.iter().min_by(|a, b| a.1.mean.total_cmp(&b.1.mean));
        if let Some((load, cost)) = lowest.filter(|lowest| lowest.0 > curve[0].0) {
            measured += &format!(", but first down to {:.2} at {load}", cost.mean);
        }
        let claim = format!("Cost rises with utilization under {}", series.name);
        findings.claim(claim, "Figure 4.1", measured, rises(&curve));
    }
    for (cap, baselines) in
        [("our", [FILL_FIRST, FILL_RANDOM]), ("the plain", [PLAIN_FIRST, PLAIN_RANDOM])]
    {
        let [first, random] = baselines.map(|series| sweep.excess(series, GOSP));
        findings.claim(
            format!("gosp costs less than FCFS and Random at every load, with {cap} cap"),
            "Figure 4.1",
            format!("fill-first costs {} more, and fill-random {}", span(&first), span(&random)),
            positive(&first) && positive(&random),
        );
    }
    let excess = sweep.excess(GOSP, OPTIMAL);
    let gap = sweep.trials().map(|trial| trial.optimal.gap()).fold(0.0, f64::max);
    findings.claim(
        "gosp gives the optimum cost of the system",
        "sections 2.5.1 and 4.2",
        format!(
            "it costs {} more than optimal, which is proven within {:.2}% in every market",
            span(&excess),
            100.0 * gap
        ),
        excess.iter().all(|(_, excess)| excess.mean < 1e-3),
    );
    let excess = sweep.excess(NASH, OPTIMAL);
    findings.claim(
        "The equilibrium is not the best for the system",
        "section 2.5.2",
        format!(
            "nash costs {} more than optimal, and Scheme 1 as printed {}",
            span(&excess),
            span(&sweep.excess(SCHEME_1, OPTIMAL))
        ),
        positive(&excess),
    );
    let saving = sweep.curve(|trial| 1.0 - trial.cost(CLUSTERED) / trial.cost(GOSP));
    findings.claim(
        "Clustering improves allocation, taken here to mean its cost",
        "section 5.4, with no experiment",
        format!(
            "gosp on six clusters costs {} more than gosp",
            span(&sweep.excess(CLUSTERED, GOSP))
        ),
        positive(&saving),
    );
    Ok(())
}

/// Figure 4.2.
pub(super) fn share_by_price(sweep: &Sweep, findings: &mut Findings) -> Result<(), Error> {
    let curve = |series: Series| -> Curve {
        let markets: Vec<_> = sweep.at(TYPICAL).map(|trial| bands(trial, series)).collect();
        let point = |band: usize| {
            let price = Estimate::of(markets.iter().map(|bands| bands[band].0)).mean;
            (price, Estimate::of(markets.iter().map(|bands| bands[band].1)))
        };
        (0..BANDS).map(point).collect()
    };
    let title = format!("Figure 4.2: workload by price, at load {TYPICAL}");
    let band = |(rank, (price, _)): (usize, &(f64, Estimate))| match rank {
        0 => format!("price {price:.1} cheapest"),
        _ if rank + 1 == BANDS => format!("price {price:.1} dearest"),
        _ => format!("price {price:.1}"),
    };
    let unit = "% of a server's jobs, against equally fast computers";
    let chart = BarChart::new(title, unit, curve(GOSP).iter().enumerate().map(band));
    findings.figure("4.2-share-by-price", &bars(chart, 100.0, curve))?;
    let table = tabulate("price", 2, &PRICED, 4, curve);
    findings.table("Fraction of a server's jobs, less the mean for that rate (Figure 4.2)", table);

    let gosp = curve(GOSP);
    let (cheapest, dearest) = (gosp[0].1, gosp[BANDS - 1].1);
    findings.claim(
        "gosp sends more work where the agreed price is lower",
        "Figure 4.2",
        format!(
            "against others of their rate, a server's four cheapest computers each differ by {:.2}% \
             of its jobs, and its four dearest by {:.2}%",
            cheapest.scaled(100.0),
            dearest.scaled(100.0)
        ),
        cheapest.low() > dearest.high(),
    );
    Ok(())
}

/// The mean price and mean extra fraction in each band.
///
/// Two things would hide the effect of price. A server that pays more everywhere must still place
/// all its jobs, so bands are taken within a server. And rates differ far more than prices, so a
/// fraction is measured from the server's mean over the computers of that rate.
fn bands(trial: &Trial, series: Series) -> Vec<(f64, f64)> {
    let (mut bands, rates) = (vec![Vec::new(); BANDS], trial.market.rates());
    for (server, row) in (series.of)(trial).fractions().iter().enumerate() {
        let usual =
            |i: usize| mean((0..row.len()).filter(|&j| rates[j] == rates[i]).map(|j| row[j]));
        let pair = |i: usize| Some((trial.market.price(server, i)?, row[i] - usual(i)));
        let mut pairs: Vec<(f64, f64)> = (0..row.len()).filter_map(pair).collect();
        pairs.sort_by(|a, b| a.0.total_cmp(&b.0));
        for (band, part) in bands.iter_mut().zip(pairs.chunks(pairs.len() / BANDS)) {
            band.extend_from_slice(part);
        }
    }
    let means = |band: &Vec<(f64, f64)>| {
        (mean(band.iter().map(|pair| pair.0)), mean(band.iter().map(|pair| pair.1)))
    };
    bands.iter().map(means).collect()
}

/// Figures 4.3 and 4.4.
pub(super) fn by_rate(sweep: &Sweep, findings: &mut Findings) -> Result<(), Error> {
    let curve = |series: Series, measure: fn(&Allocation, usize) -> f64| -> Curve {
        let class = |trial: &Trial, rate: f64| {
            let members =
                (0..trial.market.computers()).filter(|&i| trial.market.rates()[i] == rate);
            mean(members.map(|computer| measure((series.of)(trial), computer)))
        };
        let point = |rate| (rate, Estimate::of(sweep.at(TYPICAL).map(|trial| class(trial, rate))));
        CLASSES.iter().map(|&(rate, _)| point(rate)).collect()
    };
    let share =
        |series| curve(series, |split, i| split.loads()[i] / split.loads().iter().sum::<f64>());
    let time = |series| curve(series, |split, i| split.response_times()[i]);

    let title = format!("Figure 4.3: workload by rate, at load {TYPICAL}");
    let rates = CLASSES.map(|(rate, _)| format!("rate {rate}"));
    let chart = BarChart::new(title, "% of all jobs that one computer gets", rates.clone());
    findings.figure("4.3-share-by-rate", &bars(chart, 100.0, share))?;
    let table = tabulate("rate", 0, &PRICED, 4, share);
    findings.table("A computer's fraction of all jobs, by its rate (Figure 4.3)", table);
    findings.claim(
        "A faster computer gets more of the work",
        "Figure 4.3",
        format!("under gosp, {} percent of all jobs", from_to(&share(GOSP), 100.0, 1)),
        rises(&share(GOSP)),
    );

    let title = format!("Figure 4.4: response time by rate, at load {TYPICAL}");
    let chart = BarChart::new(title, "expected response time", rates);
    findings.figure("4.4-response-time-by-rate", &bars(chart, 1.0, time))?;
    let table = tabulate("rate", 0, &PRICED, 4, time);
    findings.table("Expected response time, by the computer's rate (Figure 4.4)", table);
    findings.claim(
        "A faster computer responds sooner",
        "Figure 4.4",
        format!("under gosp, {}", from_to(&time(GOSP), 1.0, 3)),
        time(GOSP).is_sorted_by(|a, b| a.1.mean > b.1.mean),
    );
    Ok(())
}

fn draw(chart: LineChart, series: &[Series], curve: impl Fn(Series) -> Curve) -> LineChart {
    series.iter().fold(chart, |chart, &series| chart.series(series.name, curve(series)))
}

fn bars(chart: BarChart, scale: f64, curve: impl Fn(Series) -> Curve) -> BarChart {
    DRAWN.iter().fold(chart, |chart, &series| {
        chart.series(series.name, curve(series).into_iter().map(|(_, y)| y.scaled(scale)))
    })
}

/// A column for each series. All curves have the same x.
fn tabulate(
    x: &str,
    x_decimals: usize,
    series: &[Series],
    decimals: usize,
    curve: impl Fn(Series) -> Curve,
) -> Table {
    let mut table = Table::new([x].into_iter().chain(series.iter().map(|series| series.name)));
    let curves: Vec<Curve> = series.iter().copied().map(curve).collect();
    for (index, &(x, _)) in curves[0].iter().enumerate() {
        let mut cells = row![Cell::fixed(x, x_decimals)];
        cells.extend(curves.iter().map(|curve| Cell::estimate(curve[index].1, decimals)));
        table.push(cells);
    }
    table
}

fn mean(values: impl IntoIterator<Item = f64>) -> f64 {
    let (sum, count) = values.into_iter().fold((0.0, 0.0), |(sum, n), x| (sum + x, n + 1.0));
    sum / count
}

fn rises(curve: &Curve) -> bool {
    curve.is_sorted_by(|a, b| a.1.mean < b.1.mean)
}

/// Whether every interval lies above zero.
fn positive(curve: &Curve) -> bool {
    curve.iter().all(|(_, y)| y.low() > 0.0)
}

/// The first and the last point, in words.
fn from_to(curve: &Curve, scale: f64, decimals: usize) -> String {
    let point = |(x, y): (f64, Estimate)| format!("{:.decimals$} at {x}", scale * y.mean);
    format!("from {} to {}", point(curve[0]), point(curve[curve.len() - 1]))
}

/// The least and the greatest mean, in percent.
fn span(curve: &Curve) -> String {
    let means = || curve.iter().map(|(_, y)| 100.0 * y.mean);
    let (least, most) = (means().fold(f64::MAX, f64::min), means().fold(f64::MIN, f64::max));
    format!("{least:.2}% to {most:.2}%")
}
