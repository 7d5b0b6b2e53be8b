//! Qualities of service and associations, from `sacctmgr`.

use gridweave_core::{Association, Limits, Preemption, Qos};
use rustc_hash::FxHashSet;

use super::record::{Field, Record};
use super::settings::Settings;
use crate::Error;
use crate::input::quoted;

const UNMODELLED_LIMITS: &str = "GrpJobsAccrue GrpSubmit GrpTRESMins GrpTRESRunMins GrpWall \
    MaxJobsAccrue MaxJobsAccruePA MaxJobsAccruePU MaxSubmit MaxSubmitPA MaxSubmitPU MaxTRESMins \
    MaxTRESPerNode MaxTRESRunMinsPA MaxTRESRunMinsPU MinPrioThres MinTRES UsageThres";

/// The account that all others are within.
const ROOT: &str = "root";

pub(super) fn qos(rows: &[Record], settings: &Settings<'_>) -> Result<Vec<Qos>, Error> {
    let mut all: Vec<Qos> = Vec::new();
    for row in rows {
        let (name, mut qos) = (row.need("Name")?, Qos::default());
        if all.iter().any(|known| known.name == name.value) {
            return Err(name.error(format_args!("{} is given twice", quoted(&name.value))));
        }
        qos.name.clone_from(&name.value);
        qos.priority = row.count("Priority")?.unwrap_or(0);
        if let Some(field) = row.get("UsageFactor") {
            let factor = field.value.parse().ok().filter(|factor| (0.0..=1e6).contains(factor));
            qos.usage_factor = factor.ok_or_else(|| field.is_not("a number from 0 to 1000000"))?;
        }
        if settings.enforces_limits {
            let limits = |jobs, tres| limits(row, jobs, tres, settings);
            qos.total = limits("GrpJobs", "GrpTRES")?;
            qos.per_account = limits("MaxJobsPA", "MaxTRESPA")?;
            qos.per_user = limits("MaxJobsPU", "MaxTRESPU")?;
            qos.per_job = limits("", "MaxTRES")?;
            qos.time_limit = row.span("MaxWall")?;
            settings.warnings.unmodelled_keys(row, UNMODELLED_LIMITS, "");
            settings.warnings.unmodelled_keys(row, "LimitFactor", "1.000000");
        }
        if let Some(flags) = row.get("Flags") {
            for flag in flags.parts().filter(|flag| !flag.is("DenyOnLimit")) {
                settings.warnings.unmodelled_item(flags, &flag.key);
            }
        }
        all.push(qos);
    }
    if settings.preemption == Preemption::Qos {
        for (index, row) in rows.iter().enumerate() {
            settings.warnings.unmodelled_keys(row, "GraceTime PreemptExemptTime", "");
            all[index].preempt_mode = settings.preempt_mode(row)?;
            let Some(field) = row.get("Preempt") else { continue };
            for name in field.items() {
                let victim = known_qos(&field.place.field(&field.key, name), &all, settings)?;
                all[index].preempts.extend(victim);
            }
        }
    }
    Ok(all)
}

/// The QOS that `field` names, unless the folder has no list of them.
pub(super) fn known_qos(
    field: &Field,
    all: &[Qos],
    settings: &Settings<'_>,
) -> Result<Option<String>, Error> {
    match all.iter().find(|qos| qos.name.eq_ignore_ascii_case(&field.value)) {
        Some(qos) => Ok(Some(qos.name.clone())),
        None if all.is_empty() => {
            settings
                .warnings
                .remark(&field.place, "a QOS is named, but without qos.txt it has no effect");
            Ok(None)
        }
        None => Err(field.is_not("a QOS of qos.txt")),
    }
}

pub(super) fn associations(
    rows: &[Record],
    qos: &[Qos],
    settings: &Settings<'_>,
) -> Result<Vec<Association>, Error> {
    let mut own: Vec<_> = rows.iter().filter(|row| settings.is_own(row)).collect();
    let Some(first) = rows.first() else { return Ok(Vec::new()) };
    if own.is_empty() || own.iter().any(|row| row.text("Cluster") != own[0].text("Cluster")) {
        let cause = "`ClusterName` does not tell which of these rows are the cluster's: export \
                     only its own, with `cluster=NAME`";
        return Err(first.head().place.error(cause));
    }
    // A user may have one more association for each partition. The general one stands for all.
    own.sort_by_key(|row| row.get("Partition").is_some());
    let (mut all, mut seen) = (Vec::new(), FxHashSet::default());
    for row in own {
        settings.warnings.unmodelled_keys(row, "Partition", "");
        if seen.insert((&row.need("Account")?.value, row.text("User"))) {
            all.push(association(row, qos, settings)?);
        }
    }
    let with_users: FxHashSet<_> =
        seen.iter().filter_map(|&(account, user)| user.and(Some(account))).collect();
    if first.field("ParentName ParName").is_none()
        && seen.iter().any(|&(account, _)| account != ROOT && !with_users.contains(account))
    {
        let remark = "there is no `ParentName`, so no account is taken to be within another";
        settings.warnings.remark(&first.head().place.file, remark);
    }
    hang_from_root(&mut all);
    Ok(all)
}

fn association(row: &Record, qos: &[Qos], settings: &Settings<'_>) -> Result<Association, Error> {
    let mut association = Association::default();
    association.account.clone_from(&row.need("Account")?.value);
    association.user = row.text("User").map(str::to_owned);
    let parent = row.text("ParentName ParName").filter(|_| association.user.is_none());
    association.parent = parent.filter(|&parent| parent != ROOT).map(str::to_owned);
    match row.get("Share Shares FairShare") {
        Some(field) if field.says("parent") => settings.warnings.unmodelled_item(field, "parent"),
        Some(field) => association.shares = field.count()?,
        None => {}
    }
    if let Some(field) = row.get("DefQOS DefaultQOS") {
        association.default_qos = known_qos(field, qos, settings)?;
    }
    if settings.enforces_limits {
        let limits = |jobs, tres| limits(row, jobs, tres, settings);
        association.total = limits("GrpJobs", "GrpTRES")?;
        association.per_user = limits("MaxJobs", "")?;
        association.per_job = limits("", "MaxTRES")?;
        association.time_limit = row.span("MaxWall")?;
        settings.warnings.unmodelled_keys(row, UNMODELLED_LIMITS, "");
    }
    Ok(association)
}

/// Puts the highest accounts within the root if that has something to pass on. If not, they stay
/// beside the accounts that the cluster does not list, such as those of other sites.
fn hang_from_root(all: &mut [Association]) {
    let mut bare = Association::default();
    bare.account = ROOT.into();
    if all.iter().any(|root| root.account == ROOT && root.user.is_none() && *root != bare) {
        for account in all.iter_mut().filter(|other| other.user.is_none() && other.account != ROOT)
        {
            account.parent.get_or_insert_with(|| ROOT.into());
        }
    }
}

/// The limits in a row's columns for running jobs and for resources, such as `cpu=32,gres/gpu=4`.
fn limits(row: &Record, jobs: &str, tres: &str, settings: &Settings<'_>) -> Result<Limits, Error> {
    let mut limits = Limits::default();
    limits.jobs = row.count(jobs)?;
    let Some(field) = row.get(tres) else { return Ok(limits) };
    for part in field.parts().filter(|part| !part.says("-1")) {
        match part.key.to_lowercase().as_str() {
            "cpu" => limits.cores = Some(part.count()?),
            "node" => limits.nodes = Some(part.count()?),
            "gres/gpu" => limits.gpus = Some(part.count()?),
            "mem" => limits.memory = Some(part.memory()?).filter(|_| settings.counts_memory),
            other => settings.warnings.unmodelled_item(field, other),
        }
    }
    Ok(limits)
}
