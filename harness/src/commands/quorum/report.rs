//! An analysis as text, as a table and as JSON.

use gridweave_coterie::Nodes;
use serde::Serialize;
use serde_json::{Map, json};

use super::analysis::{Analysis, Figures, Verdict};
use crate::output::{Cell, Table, printable};
use crate::render::report::Report;

pub(crate) struct QuorumReport {
    pub(super) analysis: Analysis,
    pub(super) max_quorums: Option<usize>,
}

impl Report for QuorumReport {
    fn text(&self) -> String {
        let (analysis, max_quorums) = (&self.analysis, self.max_quorums.unwrap_or(20));
        let names = &analysis.system.processes;
        let (mut lists, mut strategies) = (Vec::new(), Vec::new());
        for (name, figures) in names.list.iter().zip(&analysis.figures) {
            if let Some(quorums) =
                listed(figures, max_quorums).filter(|quorums| !quorums.is_empty())
            {
                let sets: Vec<_> = quorums.iter().map(|quorum| names.set(quorum)).collect();
                lists.push(printable(&format!("{name}: {}", sets.join(" "))).into_owned());
            }
            for (quorum, probability) in
                figures.strategy.iter().flat_map(|strategy| strategy.quorums())
            {
                strategies.push(
                    printable(&format!("{name}: {probability:.4} {}", names.set(quorum)))
                        .into_owned(),
                );
            }
        }
        let verdict = match &analysis.verdict {
            Verdict::Nondominated => {
                "Nondominated: no process could safely have another quorum.".into()
            }
            Verdict::Unknown => "Too large to tell whether it is nondominated.".into(),
            Verdict::Dominated(witness) => format!(
                "Dominated: {} could safely have the quorum {} too.",
                names.list[witness.process],
                names.set(&witness.nodes)
            ),
        };
        let mut parts = vec![processes(analysis).to_string()];
        for (title, lines) in [("Quorums", lists), ("How often to use each quorum", strategies)] {
            parts.extend((!lines.is_empty()).then(|| format!("{title}\n{}", lines.join("\n"))));
        }
        parts.push(printable(&verdict).into_owned());
        parts.join("\n\n")
    }

    fn document(&self) -> impl Serialize {
        let (analysis, max_quorums) = (&self.analysis, self.max_quorums.unwrap_or(10_000));
        let system = &analysis.system;
        let names = &system.processes;
        let mut processes = Map::new();
        for (process, figures) in analysis.figures.iter().enumerate() {
            let mut entry = json!({
                "resources": system.resources.of(system.local.graph().resources_of(process)),
                "up": system.up[process],
                "quorums": listed(figures, max_quorums)
                    .map(|quorums| quorums.iter().map(|quorum| names.of(quorum)).collect::<Vec<_>>()),
                "quorum_count": figures.quorums.as_ref().map(Vec::len),
                "smallest": figures.sizes.as_ref().map(|sizes| sizes.start()),
                "largest": figures.sizes.as_ref().map(|sizes| sizes.end()),
                "resilience": figures.resilience,
                "availability": figures.availability,
                "load": figures.load,
            });
            if let Some(strategy) = &figures.strategy {
                let uses = strategy.quorums().iter();
                entry["strategy"] = uses
                    .map(|(quorum, p)| json!({"quorum": names.of(quorum), "probability": p}))
                    .collect();
            }
            processes.insert(names.list[process].clone(), entry);
        }
        let (nondominated, witness) = match &analysis.verdict {
            Verdict::Nondominated => (Some(true), None),
            Verdict::Unknown => (None, None),
            Verdict::Dominated(witness) => {
                let witness = json!({"process": names.list[witness.process], "quorum": names.of(&witness.nodes)});
                (Some(false), Some(witness))
            }
        };
        json!({
            "format": 1,
            "nondominated": nondominated,
            "witness": witness,
            "skipped_repairs": names.of(system.local.skipped_repairs()),
            "processes": processes,
            "warnings": analysis.warnings,
        })
    }

    fn table(&self) -> Option<Table> {
        Some(processes(&self.analysis))
    }
}

fn processes(analysis: &Analysis) -> Table {
    let system = &analysis.system;
    let resources = |process| system.resources.of(system.local.graph().resources_of(process));
    Table::of(analysis.figures.iter().enumerate())
        .column("process", |(process, _)| &system.processes.list[process])
        .column("resources", |(process, _)| resources(process).join(" "))
        .column("quorums", |(_, own)| own.quorums.as_ref().map(Vec::len))
        .column("smallest", |(_, own)| own.sizes.as_ref().map(|sizes| *sizes.start()))
        .column("largest", |(_, own)| own.sizes.as_ref().map(|sizes| *sizes.end()))
        .column("resilience", |(_, own)| own.resilience)
        .column("availability", |(_, own)| own.availability.map(|share| Cell::fixed(share, 6)))
        .column("load", |(_, own)| own.load.map(|load| Cell::fixed(load, 4)))
        .finish()
}

fn listed(figures: &Figures, max_quorums: usize) -> Option<&[Nodes]> {
    figures.quorums.as_deref().filter(|quorums| quorums.len() <= max_quorums)
}
