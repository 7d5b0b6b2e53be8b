//! The causes of waiting, as text and as a table.

use crate::output::{Cell, Table, count, duration};
use crate::runs::causes::{CauseGroup, CauseMeans, Causes};

/// The most groups of one kind that a terminal is shown.
const SHOWN: usize = 8;

/// The causes that have a part in a wait, the greatest first, as in "capacity 5.0 min (80.0%)".
pub(crate) fn in_words(means: &CauseMeans) -> String {
    let mut parts: Vec<_> = means.parts().filter(|part| part.1 > 0.0).collect();
    parts.sort_by(|a, b| b.1.total_cmp(&a.1));
    let part = |(name, mean)| {
        format!("{name} {} ({})", duration(mean), Cell::percent(mean / means.total()))
    };
    if parts.is_empty() {
        "none".into()
    } else {
        Vec::from_iter(parts.into_iter().map(part)).join(", ")
    }
}

fn kinds(Causes { by, .. }: &Causes) -> [(&'static str, &[CauseGroup]); 5] {
    [
        ("site", &by.site),
        ("partition", &by.partition),
        ("account", &by.account),
        ("user", &by.user),
        ("width", &by.width),
    ]
}

/// A table for each kind of group that tells jobs apart, with each cause's share of the group's wait.
pub(crate) fn tables(causes: &Causes) -> String {
    let table = |(kind, groups): (&str, &[CauseGroup])| {
        let (mut shown, mut footer) = (Vec::from_iter(groups), String::new());
        if groups.len() > SHOWN {
            let waited = |group: &CauseGroup| group.mean_wait_s * group.jobs as f64;
            shown.sort_by(|a, b| waited(b).total_cmp(&waited(a)));
            shown.truncate(SHOWN);
            let all = count(groups.len() as u64);
            footer = format!(
                "\nThese are the {SHOWN} of {all} that waited most. `--format json` has them all."
            );
        }
        let mut table = Table::of(shown)
            .column(kind, |group| &group.name)
            .column_if(causes.by.site.len() > 1 && groups[0].site.is_some(), "site", |group| {
                group.site.as_deref().unwrap_or_default()
            })
            .column("jobs", |group| group.jobs)
            .column("mean wait", |group| Cell::duration(group.mean_wait_s));
        for (index, (name, mean)) in causes.all.parts().enumerate() {
            table = table.column_if(mean > 0.0, name, |group| {
                let (_, mean) = group.wait_causes_s.parts().nth(index)?;
                (group.mean_wait_s > 0.0).then(|| Cell::percent(mean / group.mean_wait_s))
            });
        }
        format!("{}{footer}", table.finish())
    };
    let telling = kinds(causes).into_iter().filter(|(_, groups)| groups.len() > 1);
    telling.map(|kind| format!("\n\n{}", table(kind))).collect()
}

/// A row for each group, with the mean seconds of each cause.
pub(crate) fn rows(causes: &Causes) -> Table {
    let groups = kinds(causes)
        .into_iter()
        .flat_map(|(kind, groups)| groups.iter().map(move |own| (kind, own)));
    let mut table = Table::of(groups)
        .column("by", |(kind, _)| kind)
        .column("name", |(_, group)| &group.name)
        .column("site", |(_, group)| group.site.as_deref())
        .column("jobs", |(_, group)| group.jobs)
        .column("mean_wait_s", |(_, group)| Cell::fixed(group.mean_wait_s, 3));
    for (index, (name, _)) in causes.all.parts().enumerate() {
        table = table.column(&format!("{name}_s"), |(_, group)| {
            group.wait_causes_s.parts().nth(index).map(|(_, mean)| Cell::fixed(mean, 3))
        });
    }
    table.finish()
}
