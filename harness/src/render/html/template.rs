//! The templates of the pages, and filling them.

use minijinja::{Environment, Value, context};

use crate::Error;
use crate::output::{Cell, Table};

/// Fills a template, which may include `frame.html`. Every value is escaped, unless it is marked `safe`.
pub(crate) fn render(template: &str, context: Value) -> Result<String, Error> {
    let mut templates = Environment::new();
    // The names' ending turns on the escaping of HTML.
    let page = templates
        .add_template("frame.html", include_str!("frame.html"))
        .and_then(|()| templates.add_template("frame.css", include_str!("frame.css")))
        .and_then(|()| templates.render_named_str("page.html", template, context));
    page.map_err(|error| Error::failure(format!("cannot make the report: {error}")))
}

pub(crate) fn table(table: &Table) -> Value {
    let rows = table.rows().iter().map(|row| cells(row));
    context! { header => table.header().to_vec(), rows => rows.collect::<Value>() }
}

fn cells(row: &[Cell]) -> Value {
    row.iter().map(|cell| context! { text => cell.to_string(), key => cell.as_number() }).collect()
}
