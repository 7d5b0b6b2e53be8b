//! A study for scripts and for its page: `study.json`.

use serde_json::{Value, json};

use super::whole::StudyReport;
use crate::ranking::row::Row;
use crate::render::comparison::json::Line;
use crate::runs::FORMAT;
use crate::scenario::measure::Measure;
use crate::study::decision::Study;
use crate::study::judging::Weighed;
use crate::study::losers::{Losers, SiteOutcome};
use crate::study::research::Ranking;
use crate::study::sample::pairing;

impl StudyReport {
    pub(super) fn json(&self) -> Value {
        let (study, provenance) = (&self.study, &self.results().provenance);
        let (research, paths) = (&study.research, study.scenario_paths());
        let options =
            study.listed().into_iter().map(|(place, _)| study.option(place, &paths[place]));
        let sites = study.studied.scenario.sites();
        let equivalent_sites = study.equivalent_cores.as_ref().map(|extra| {
            let each = sites.iter().zip(extra);
            Vec::from_iter(each.map(|(site, extra)| json!({ "name": site.name, "cores": site.cores, "extra_cores": extra })))
        });
        let what_if =
            study.what_if.iter().map(|step| with(json!(step), json!({ "text": step.in_words() })));
        let recommended = research.best().unwrap_or(&study.options[0]);
        let validation = study.model.validation.as_ref();
        let ranked =
            research.ranking.standings().ranking().iter().filter(|_| study.best_share.is_some());
        json!({
            "format": FORMAT,
            "decision": study.headline(),
            "choice": study.chosen().option.name,
            "evidence": study.evidence.strength,
            "evidence_reasons": study.evidence.reasons,
            "findings": study.findings(),
            "scope": study.scope(),
            "filters": study.filters(),
            "provenance": { "scenario": provenance.scenario, "version": provenance.version },
            "system": study.model.system(),
            "currency": study.currency(),
            "causes_s": study.causes(|causes| Some(&causes.all)),
            "options": Vec::from_iter(options),
            "best_share": study.best_share.map(|place| &study.options[place].option.name),
            "deploy": self.deployment,
            "recommendation": line(&research.ranking, research.recommendation()),
            "deployable": research.deployable().map(|(ranking, row)| line(ranking, row)),
            "alone": line(&research.ranking, research.ranking.alone()),
            "equivalent_cores": study.equivalent_total(),
            "equivalent_sites": equivalent_sites,
            "losers": Losers::new(&recommended.shown, &SiteOutcome::all(recommended, &study.yardstick)),
            "what_if": Vec::from_iter(what_if),
            "assumptions": study.assumptions(),
            "model": {
                "calibrated": study.model.held_out.is_some(),
                "assumed_terms": study.studied.is_assumed,
                "trust": validation.map(|found| found.verdict.trust),
                "in_sample": validation.map(|found| &found.all),
                "held_out": study.model.held_out,
            },
            "ranking": Vec::from_iter(ranked.map(|row| study.brief(row))),
            "failures": study.failures,
        })
    }
}

impl Study {
    fn option(&self, place: usize, path: &str) -> Value {
        let own = &self.options[place];
        let (Weighed { option, shown, tested, .. }, leads) = (own, self.leading.contains(&place));
        let [today_s, wait_s] = self.waits_s(own);
        let sites = leads.then(|| SiteOutcome::all(own, &self.yardstick));
        let site = |site: &SiteOutcome| {
            let causes = self.causes(|causes| {
                let own = causes.by.site.iter().find(|own| own.name == site.name)?;
                Some(&own.wait_causes_s)
            });
            with(json!(site), json!({ "causes_s": (place == 0).then_some(causes) }))
        };
        let head = json!({
            "name": option.name,
            "kind": option.kind,
            "description": own.description(),
            "verdict": own.verdict,
            "verdict_text": self.verdict_in_words(own),
            "tied": self.ties.contains(&place),
            "leads": leads,
            "curve": option.curve,
            "wait_s": { "mean": wait_s, "today": today_s, "p95": shown.mean(|run| pairing(run).p95_s) },
            "change": {
                "mean": shown.change(),
                "interval": if place == 0 { Some([0.0; 2]) } else { own.interval() },
                "held_out": own.held_out(),
                "model_range": own.model_range(),
                "less_kind": own.less_kind,
            },
        });
        let tail = json!({
            "jobs_refused": shown.mean(|run| pairing(run).refused as f64),
            "seeds": tested.runs.len(),
            "scenario": path,
            "replay_wait_s": shown.runs[0].results.metrics.wait_s.mean,
            "sites": sites.as_ref().map(|sites| Vec::from_iter(sites.iter().map(site))),
            "losers": sites.as_ref().map(|sites| Losers::new(shown, sites)),
        });
        with(with(head, json!(own.bill)), tail)
    }

    fn brief(&self, row: &Row) -> Value {
        let ranking = &self.research.ranking;
        let (scheduler, alone_s) = (ranking.scheduler(row), ranking.alone().mean(Measure::Wait));
        json!({
            "rank": row.rank(),
            "name": row.name(),
            "summary": scheduler.summary.replace('\n', " "),
            "deployable": scheduler.name == self.model.system().scheduler(),
            "tied": row.tied,
            "wait_s": row.estimate(Measure::Wait),
            "change": (alone_s > 0.0).then(|| row.at_home(Measure::Wait).mean / alone_s - 1.0),
            "drops_jobs": row.drops_jobs,
        })
    }
}

fn line(ranking: &Ranking, row: &Row) -> Value {
    let scheduler = ranking.scheduler(row);
    let more = json!({ "settings": scheduler.deployment(), "summary": scheduler.summary.replace('\n', " ") });
    with(json!(Line::new(&ranking.results, ranking.standings(), row)), more)
}

/// The keys of both objects.
fn with(mut first: Value, second: Value) -> Value {
    if let (Some(keys), Value::Object(more)) = (first.as_object_mut(), second) {
        keys.extend(more);
    }
    first
}
