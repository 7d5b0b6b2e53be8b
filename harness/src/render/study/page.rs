//! The study's report: one file that needs no network, with the decision on its first printed page.

use minijinja::{Value, context};

use super::sentences::wait;
use crate::Error;
use crate::output::{self, Cell, Table, count};
use crate::render::comparison::conclusion::signed;
use crate::render::{html, validation};
use crate::scenario::measure::Measure;
use crate::study::decision::Study;
use crate::study::losers::Loser;
use crate::study::what_if::WhatIf;

const ALONE: &str = "each site alone";

impl Study {
    pub(super) fn page(&self) -> Result<String, Error> {
        let (best, provenance) = (self.recommendation(), &self.results.provenance);
        let mut rows = vec![(ALONE.to_owned(), self.alone().mean(Measure::Wait), !self.shares())];
        let deployable = self.deployable().filter(|row| row.entry != best.entry);
        rows.extend(deployable.map(|row| {
            (format!("{}, deployable today", row.name()), row.mean(Measure::Wait), false)
        }));
        rows.extend(
            self.shares().then(|| (best.name().to_owned(), best.mean(Measure::Wait), true)),
        );
        let questions = self.what_if.chunk_by(|a, b| a.question == b.question).map(question);
        let tables = self.tables().into_iter().filter(|(_, table)| !table.rows().is_empty());
        let context = context! {
            scenario => provenance.scenario.as_str(),
            version => provenance.version.as_str(),
            command => provenance.command.as_str(),
            scope => self.results.scope(),
            headline => self.headline(),
            tiles => self.tiles().into_iter().map(|(title, figure)| Value::from(vec![title.to_owned(), figure])).collect::<Value>(),
            overview => bars(&rows, rows.iter().map(|row| row.1).fold(0.0, f64::max)),
            findings => self.findings().into_iter().map(|(title, text)| Value::from(vec![title.to_owned(), text])).collect::<Value>(),
            caveats => self.caveats(),
            questions => questions.collect::<Value>(),
            tables => tables.map(|(title, table)| context! { title, table => html::table(&table) }).collect::<Value>(),
            assumptions => self.assumptions(),
        };
        html::render(include_str!("../html/study.html"), context)
    }

    fn tiles(&self) -> Vec<(&'static str, String)> {
        let (best, losers) = (self.recommendation(), &self.losers);
        if !self.shares() {
            return vec![("Mean wait alone", wait(best))];
        }
        vec![
            ("Less waiting", format!("{}%", Cell::fixed(100.0 * self.cut(best), 0))),
            (
                "Cores not bought",
                self.equivalent_cores.map_or("no number".into(), |cores| count(cores.into())),
            ),
            ("Sites that lose", format!("{} of {}", losers.sites.len(), losers.out_of.sites)),
        ]
    }

    pub(super) fn ranking(&self) -> Table {
        let mark = |row| if self.deployment(row).is_some() { " (deployable)" } else { "" };
        Table::of(self.standings().ranking())
            .column("policies", |row| format!("{}{}", row.name(), mark(row)))
            .column("mean wait", |row| Cell::duration(row.mean(Measure::Wait)))
            .column("vs alone", |row| Cell::number(-self.cut(row), signed(-self.cut(row))))
            .column("p99", |row| Cell::duration(row.mean(Measure::P99)))
            .column("undone", |row| Cell::fixed(row.mean(Measure::Undone), 0))
            .finish()
    }

    fn tables(&self) -> Vec<(&'static str, Table)> {
        let sites = Table::of(self.recommendation().sites.iter().filter(|_| self.shares()))
            .column("site", |site| &site.name)
            .column("cores", |site| site.cores)
            .column("wait alone", |site| site.wait_alone_s.map(Cell::duration))
            .column("wait shared", |site| site.wait_s.map(Cell::duration))
            .column("net core-h lent", |site| {
                Cell::core_hours(site.lent_core_s - site.borrowed_core_s)
            })
            .finish();
        let losers = |noun, losers: &[Loser]| {
            Table::of(losers)
                .column(noun, |loser| &loser.name)
                .column("wait alone", |loser| Cell::duration(loser.wait_alone_s))
                .column("wait shared", |loser| Cell::duration(loser.wait_s))
                .finish()
        };
        let validated = self.model.validation.as_ref().map_or(&[][..], |found| &found.sites);
        vec![
            ("Every policy, best first", self.ranking()),
            ("Each site", sites),
            ("Users who lose", losers("user", &self.losers.users)),
            ("Classes of job that lose", losers("class", &self.losers.classes)),
            ("The model's sites alone, beside the log", validation::table("site", validated)),
        ]
    }
}

/// All steps of a question share one scale.
fn question(steps: &[WhatIf]) -> Value {
    let rows = |step: &WhatIf| {
        let chosen = &step.contenders[0].name;
        let mut rows = vec![(ALONE.to_owned(), step.alone_wait_s, chosen == "local")];
        for own in step.contenders.iter().filter(|own| own.name != "local") {
            let remark = if own.drops_jobs { ", which drops jobs" } else { "" };
            rows.push((format!("{}{remark}", own.name), own.wait_s, own.name == *chosen));
        }
        rows
    };
    let longest = steps.iter().flat_map(rows).map(|row| row.1).fold(0.0, f64::max);
    let step = |step: &WhatIf| {
        let verdict = match &*step.best {
            _ if !step.changes_recommendation => "the answer stands.".into(),
            "local" => "going alone does best.".into(),
            best => format!("{best} does best."),
        };
        context! { name => step.name.as_str(), verdict, changes => step.changes_recommendation, bars => bars(&rows(step), longest) }
    };
    context! { title => steps[0].question.title(), steps => steps.iter().map(step).collect::<Value>() }
}

/// Each row is a name, a mean wait, and whether it is the recommendation.
fn bars(rows: &[(String, f64, bool)], longest_s: f64) -> Value {
    let bar = |(name, wait_s, chosen): &(String, f64, bool)| {
        let percent = format!("{:.1}", 100.0 * wait_s / longest_s.max(1e-9));
        context! { name => name.as_str(), wait => output::duration(*wait_s), percent, chosen => *chosen }
    };
    rows.iter().map(bar).collect()
}
