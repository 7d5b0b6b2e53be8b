//! Qualities of service and associations, from `sacctmgr`.

use gridweave_core::{Association, Preemption, Qos, Span};
use rustc_hash::FxHashSet;

use super::limits::MAX_QUEUES;
use super::record::{Field, Record};
use super::settings::Settings;
use super::tres::Columns;
use crate::Error;
use crate::input::quoted;

/// Budgets, which depend on what was used before the log. Limits that only refuse a submission are not
/// named, since a log has just the jobs that passed them.
const UNMODELLED_LIMITS: &str = "GrpTRESMins GrpWall UsageThres";
/// The flags of a QOS that are read, or that only bear on a submission.
const KNOWN_FLAGS: &str = "DenyOnLimit NoReserve OverPartQOS PartitionMaxNodes PartitionMinNodes \
    PartitionTimeLimit RequiresReservation";

const PER_USER: Columns = Columns {
    jobs: "MaxJobsPU MaxJobsPerUser MaxJobs",
    accruing: "MaxJobsAccruePU MaxJobsAccruePerUser MaxJobsAccrue",
    held: "MaxTRESPU MaxTRESPerUser",
    minutes: "MaxTRESRunMinsPU MaxTRESRunMinsPerUser MaxTRESRunMins",
    single: ["MaxCPUsPU", "MaxNodesPU", ""],
};
const PER_ACCOUNT: Columns = Columns {
    jobs: "MaxJobsPA MaxJobsPerAccount",
    accruing: "MaxJobsAccruePA MaxJobsAccruePerAccount",
    held: "MaxTRESPA MaxTRESPerAccount",
    minutes: "MaxTRESRunMinsPA MaxTRESRunMinsPerAccount",
    ..Columns::NONE
};

/// The account that all others are within.
const ROOT: &str = "root";

pub(super) fn qos(rows: &[Record], settings: &Settings<'_>) -> Result<Vec<Qos>, Error> {
    let (mut all, mut seen) = (Vec::new(), FxHashSet::default());
    for row in rows {
        let name = row.need("Name")?;
        if !seen.insert(&name.value) {
            return Err(name.error(format_args!("{} is given twice", quoted(&name.value))));
        } else if seen.len() > MAX_QUEUES {
            return Err(name.error("is beyond the limit of 20,000 qualities of service"));
        }
        all.push(one_qos(&name.value, row, settings)?);
    }
    if settings.preemption == Preemption::Qos {
        for (index, row) in rows.iter().enumerate() {
            all[index].preempt_mode = settings.preempt_mode(row)?;
            all[index].grace_time = match row.get("GraceTime") {
                Some(plain) if !plain.value.contains([':', '-']) => {
                    Span::from_secs(plain.count::<u32>()?.into())
                }
                _ => row.seconds("GraceTime")?.unwrap_or_default(),
            };
            let Some(field) = row.get("Preempt") else { continue };
            for name in field.items() {
                settings.names.spend(1 + all.len() / 64, &field.place)?;
                let victim = known_qos(&field.place.field(&field.key, name), &all, settings)?;
                // With `WITHIN`, a QOS may list itself.
                let own = all[index].name.clone();
                all[index].preempts.extend(victim.filter(|victim| *victim != own));
            }
        }
    }
    Ok(all)
}

/// All but whom it preempts, and how it is preempted.
fn one_qos(name: &str, row: &Record, settings: &Settings<'_>) -> Result<Qos, Error> {
    let mut qos = Qos::default();
    qos.name = name.to_owned();
    qos.priority = row.count("Priority")?.unwrap_or(0);
    qos.usage_factor = row.get("UsageFactor").map_or(Ok(1.0), Field::factor)?;
    qos.min_prio_reserve = row.count("MinPrioThres MinPrioThreshold")?;
    if settings.preemption != Preemption::None {
        qos.preempt_exempt_time = row.seconds("PreemptExemptTime")?;
    }
    if settings.enforces_limits {
        // The limits of a relative QOS are percentages. The flag brings a warning.
        if !row.lists("Flags", "Relative") {
            qos.total = Columns::TOTAL.limits(row, settings)?;
            qos.per_account = PER_ACCOUNT.limits(row, settings)?;
            qos.per_user = PER_USER.limits(row, settings)?;
            qos.per_job = Columns::PER_JOB.limits(row, settings)?;
        }
        qos.time_limit = row.span("MaxWall")?;
        qos.limit_factor =
            row.get("LimitFactor").map(Field::factor).transpose()?.filter(|&factor| factor > 0.0);
        settings.warnings.unmodelled_keys(row, UNMODELLED_LIMITS, "");
    }
    qos.over_partition_qos = row.lists("Flags", "OverPartQOS");
    qos.lifts_time_limit = row.lists("Flags", "PartitionTimeLimit");
    qos.lifts_max_nodes = row.lists("Flags", "PartitionMaxNodes");
    qos.no_reserve = row.lists("Flags", "NoReserve");
    settings.warnings.unmodelled_items(row, "Flags", KNOWN_FLAGS);
    Ok(qos)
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
        Some(field) if field.says("parent 2147483647") => association.shares_parent = true,
        Some(field) => association.shares = field.count()?,
        None => {}
    }
    association.priority = row.count("Priority")?;
    // One that may use just one QOS has that as its default.
    let only =
        row.get("QOS").filter(|list| !qos.is_empty() && !list.value.contains([',', '+', '-']));
    let only = only.filter(|only| association.user.is_some() && !only.says("normal"));
    if let Some(field) = row.get("DefQOS DefaultQOS").or(only) {
        association.default_qos = known_qos(field, qos, settings)?;
    }
    if settings.enforces_limits {
        association.total = Columns::TOTAL.limits(row, settings)?;
        association.per_user = PER_USER.limits(row, settings)?;
        association.per_job = Columns::PER_JOB.limits(row, settings)?;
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
