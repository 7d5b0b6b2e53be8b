//! Where the organizations come from: a generator, or a user's file.

use std::path::Path;

use gridweave_sharing::experiment::{Member, Population};

use crate::Error;
use crate::input::{Column, Fault, Notation, Row, Table, Text};

const CAPACITY: usize = 0;
const UTILIZATION: usize = 1;

const COLUMNS: [Column; 2] = [
    Column::required("capacity").or(&["cores", "cpus"]),
    Column::required("utilization").or(&["utilisation"]),
];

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
