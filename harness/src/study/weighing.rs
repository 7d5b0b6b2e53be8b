//! Measuring options: over seeds while they may still win, at both ends of calibration's range, and under less
//! kind values.

use super::costs::Bill;
use super::judging::{ENOUGH, Verdict, Weighed, Yardstick};
use super::options::{Candidate, Kind};
use super::replays::{Question, Replays};
use super::sample::{Periods, Sample};
use super::unkind::less_kind;
use crate::Error;

/// An option whose score is this far behind the leader's gets no more seeds.
const LOST: f64 = 0.25;

/// Leaves out the options whose runs fail.
pub(super) fn weigh(
    options: Vec<Candidate>,
    replays: &Replays<'_>,
    yardstick: &Yardstick,
) -> Result<Vec<Weighed>, Error> {
    let samples = race(&options, replays, yardstick)?;
    let finished =
        options.into_iter().zip(samples).filter_map(|(own, sample)| Some((own, sample?)));
    let (options, samples): (Vec<_>, Vec<_>) = finished.unzip();
    let ends = at_both_ends(&options, &samples, replays)?;
    let weighed = |((option, tested), ends): ((Candidate, Sample), Option<[Sample; 2]>)| {
        let shown = tested.first(replays.asked_seeds);
        // The other end stretches runtimes, which nobody pays for.
        let bill =
            bill(&option, ends.as_ref().map_or(&shown, |[held, _]| held), replays, yardstick);
        let ends = ends.map(|ends| ends.map(|end| end.change()));
        let mut weighed =
            Weighed { option, tested, shown, ends, less_kind: None, bill, verdict: Verdict::Today };
        weighed.verdict = yardstick.verdict(&weighed);
        weighed
    };
    Ok(options.into_iter().zip(samples).zip(ends).map(weighed).collect())
}

pub(super) fn bill(
    option: &Candidate,
    sample: &Sample,
    replays: &Replays<'_>,
    yardstick: &Yardstick,
) -> Bill {
    Bill::new([replays.today, &option.scenario], sample, yardstick.span_s, option.stated_cost)
}

/// Doubles the seeds of the options that have not clearly lost. The best of each kind and the user's own get at
/// least those that were asked for.
fn race(
    options: &[Candidate],
    replays: &Replays<'_>,
    yardstick: &Yardstick,
) -> Result<Vec<Option<Sample>>, Error> {
    let mut samples: Vec<Option<Sample>> = vec![None; options.len()];
    let (mut running, mut seeds) = (Vec::from_iter(0..options.len()), 1);
    loop {
        let questions =
            running.iter().map(|&index| Question { seeds, ..options[index].ask(replays) });
        let answers = replays.samples("weighing options", &Vec::from_iter(questions))?;
        running.iter().zip(answers).for_each(|(&index, sample)| samples[index] = sample);
        if seeds >= replays.most_seeds {
            return Ok(samples);
        }
        let scores = Vec::from_iter(running.iter().filter_map(|&index| {
            let (option, sample) = (&options[index], samples[index].as_ref()?);
            let bill = bill(option, sample, replays, yardstick);
            let score = yardstick.score(sample, &bill, |period| Periods::Choosing.has(period));
            let can_win = !sample.drops_jobs() && option.obstacles.is_empty();
            Some((index, if can_win { score } else { f64::INFINITY }))
        }));
        let least = |kind: Option<Kind>| {
            let own =
                scores.iter().filter(|own| kind.is_none_or(|kind| options[own.0].kind == kind));
            own.map(|own| own.1).fold(f64::INFINITY, f64::min)
        };
        let goes_on = |&&(index, score): &&(usize, f64)| {
            let kind = options[index].kind;
            let is_shown = kind == Kind::Own || score <= least(Some(kind));
            is_shown || score <= (least(None) + LOST).min(1.0 + ENOUGH)
        };
        running = scores.iter().filter(goes_on).map(|own| own.0).collect();
        seeds = (2 * seeds + 1).min(replays.most_seeds);
    }
}

/// With the unexplained wait as a hold, and as queueing.
fn at_both_ends(
    options: &[Candidate],
    samples: &[Sample],
    replays: &Replays<'_>,
) -> Result<Vec<Option<[Sample; 2]>>, Error> {
    let Some(todays) = replays.today.ends()? else {
        let both = |sample: &Sample| [(); 2].map(|()| sample.first(replays.asked_seeds));
        return Ok(Vec::from_iter(
            samples.iter().map(|own| replays.today.is_fitted().then(|| both(own))),
        ));
    };
    let ends =
        options.iter().map(|option| option.scenario.ends()).collect::<Result<Vec<_>, _>>()?;
    let mut questions = Vec::new();
    for ((option, sample), ends) in options.iter().zip(samples).zip(&ends) {
        questions.extend([0, 1].map(|end| Question {
            scenario: ends.as_ref().map_or(&option.scenario, |ends| &ends[end]),
            today: &todays[end],
            seeds: sample.runs.len().min(replays.asked_seeds),
            ..option.ask(replays)
        }));
    }
    let samples = replays.samples("trying both ends of the fit", &questions)?;
    Ok(samples.chunks(2).map(|ends| Some([ends[0].clone()?, ends[1].clone()?])).collect())
}

/// Tries an option under less kind values, once, and judges it again.
pub(super) fn doubt(
    weighed: &mut Weighed,
    replays: &Replays<'_>,
    yardstick: &Yardstick,
) -> Result<(), Error> {
    let option = &weighed.option;
    if weighed.less_kind.is_some() {
        return Ok(());
    }
    let Some(scenario) = less_kind(&option.scenario, option.moves_jobs())? else { return Ok(()) };
    let today = less_kind(replays.today, false)?;
    let today = today.as_ref().unwrap_or(replays.today);
    let question = Question {
        scenario: &scenario,
        today,
        seeds: weighed.tested.runs.len(),
        ..option.ask(replays)
    };
    let sample = replays.samples("trying less kind values", &[question])?.remove(0);
    // A run that fails shows no gain.
    weighed.less_kind = Some(sample.map_or(0.0, |sample| sample.change()));
    weighed.verdict = yardstick.verdict(weighed);
    Ok(())
}
