//! Where the organizations come from: a generator, or a user's file.

use std::path::Path;

use gridweave_sharing::experiment::{Member, Population};

use crate::Error;
use crate::input::{Column, Fault, Notation, Row, Table, Text, quoted};

const CAPACITY: usize = 0;
const UTILIZATION: usize = 1;
const NAME: usize = 2;

const COLUMNS: [Column; 3] = [
    Column::required("capacity").or(&["cores", "cpus"]),
    Column::required("utilization").or(&["utilisation"]),
    Column::optional("name").or(&["organization", "organisation", "site"]),
];

/// Names of a row that sums up the others.
const SUMMARIES: [&str; 5] = ["total", "grand total", "sum", "mean", "average"];

#[derive(Debug, Clone)]
pub(super) enum Organizations {
    /// Drawn anew for each seed.
    Generated {
        count: usize,
        spread: f64,
        utilization: f64,
    },
    Given {
        file: String,
        population: Population,
    },
}

impl Organizations {
    /// Reads a CSV of capacity and utilization. A bad row is an error, since to skip it would
    /// change the federation.
    pub(super) fn read(path: &Path) -> Result<Self, Error> {
        let text = Text::open(path)?;
        let file = text.name().to_owned();
        let mut table = Table::new(text, &COLUMNS)?;
        let mut members = Vec::new();
        while let Some(row) = table.next_row()? {
            members.push(member(&row).map_err(|fault| row.error(fault))?);
        }
        let population =
            Population::new(members).map_err(|cause| Error::input(format!("{file}: {cause}")))?;
        Ok(Self::Given { file, population })
    }

    pub(super) fn population(&self, seed: u64) -> Result<Population, Error> {
        match *self {
            Self::Generated { count, spread, utilization } => {
                Population::log_normal(count, spread, utilization, seed).map_err(Error::input)
            }
            Self::Given { ref population, .. } => Ok(population.clone()),
        }
    }
}

fn member(row: &Row<'_>) -> Result<Member, Fault> {
    let is_summary = |name: &&str| SUMMARIES.iter().any(|word| name.eq_ignore_ascii_case(word));
    if let Some(name) = row.text(NAME).filter(is_summary) {
        return Err(Fault::Bad(format!("{} is no organization: remove this row", quoted(name))));
    }
    let present = |value: Option<f64>, name| value.ok_or(Fault::Bad(format!("{name} is missing")));
    let capacity = present(row.number(CAPACITY)?, "capacity")?;
    let utilization = match row.text(UTILIZATION).and_then(|text| text.strip_suffix('%')) {
        Some(percent) => percentage(percent).map_err(|fault| fault.of("utilization"))?,
        None => present(row.number(UTILIZATION)?, "utilization")?,
    };
    Member::new(capacity, utilization).map_err(|cause| {
        let hint =
            if utilization > 1.0 { "; write a percentage with its sign, as in 30%" } else { "" };
        Fault::Bad(format!("{cause}{hint}"))
    })
}

/// A percentage has no thousands, so a comma in it is a decimal mark.
fn percentage(text: &str) -> Result<f64, Fault> {
    Ok(Notation::new(&[], ',').number(&text.trim().replace(',', "."))? / 100.0)
}
