//! The columns of sacct that matter, as its manual page names them.

use crate::input::header_key;

/// The command that prints all that a replay can use.
pub(in crate::logs) const COMMAND: &str = "sacct --allusers --allocations --duplicates --parsable2 \
    --starttime now-30days --format JobID,Cluster,Partition,User,Submit,Start,End,Elapsed,Timelimit,NCPUS,ReqTRES,State";

/// What a column holds.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd)]
pub(super) enum Field {
    Id,
    RawId,
    Cluster,
    Partition,
    User,
    Uid,
    Submit,
    Start,
    End,
    Elapsed,
    ElapsedSeconds,
    Suspended,
    Limit,
    LimitMinutes,
    Cpus,
    RequestedCpus,
    AllocatedTres,
    RequestedTres,
    Licenses,
    State,
    Nodes,
    Eligible,
    NodeCount,
    RequestedNodes,
    Account,
    Qos,
    Reservation,
    Memory,
    Gres,
    // The rest are not used, but show where a row's cells belong.
    OtherCount,
    OtherName,
    /// Items separated by commas.
    OtherList,
    /// Whatever a user typed, which may hold the delimiter or a line end.
    FreeText,
    /// Nothing: the column after a closing delimiter.
    Blank,
    Unknown,
}

/// `--format` takes a width after a name.
fn key(name: &str) -> String {
    header_key(name.split('%').next().unwrap_or(name))
}

impl Field {
    fn named(name: &str) -> Self {
        match key(name).as_str() {
            "jobid" => Self::Id,
            "jobidraw" => Self::RawId,
            "cluster" => Self::Cluster,
            "partition" => Self::Partition,
            "user" => Self::User,
            "uid" => Self::Uid,
            "submit" => Self::Submit,
            "start" => Self::Start,
            "end" => Self::End,
            "elapsed" => Self::Elapsed,
            "elapsedraw" => Self::ElapsedSeconds,
            "suspended" => Self::Suspended,
            "timelimit" => Self::Limit,
            // A fixed width cuts the header too.
            "timelimitraw" | "timelimitra" | "timelimitr" => Self::LimitMinutes,
            "ncpus" | "alloccpus" => Self::Cpus,
            "reqcpus" => Self::RequestedCpus,
            "alloctres" => Self::AllocatedTres,
            "reqtres" => Self::RequestedTres,
            "licenses" => Self::Licenses,
            "state" => Self::State,
            "nodelist" => Self::Nodes,
            "eligible" => Self::Eligible,
            "nnodes" | "allocnodes" => Self::NodeCount,
            "reqnodes" => Self::RequestedNodes,
            "account" => Self::Account,
            "qos" => Self::Qos,
            "reservation" => Self::Reservation,
            "reqmem" => Self::Memory,
            "reqgres" => Self::Gres,
            "ntasks" | "gid" | "cputimeraw" | "priority" => Self::OtherCount,
            "group" | "exitcode" | "maxrss" | "cputime" => Self::OtherName,
            "flags" | "allocgres" => Self::OtherList,
            "jobname" | "comment" | "admincomment" | "systemcomment" | "constraints" | "extra"
            | "submitline" | "workdir" | "wckey" | "container" | "stdin" | "stdout" | "stderr" => {
                Self::FreeText
            }
            "" => Self::Blank,
            other if other.starts_with("tresusage") => Self::OtherList,
            _ => Self::Unknown,
        }
    }

    /// Whether its values are numbers, dates or durations that are read.
    pub(super) fn is_figure(self) -> bool {
        (Self::Submit..=Self::RequestedCpus).contains(&self)
    }

    /// Whether a value may hold `delimiter`.
    pub(super) fn may_hold(self, delimiter: &str) -> bool {
        match self {
            Self::FreeText => true,
            Self::Licenses => matches!(delimiter, "," | ";" | "|"),
            Self::AllocatedTres | Self::RequestedTres | Self::Gres | Self::OtherList => {
                delimiter == ","
            }
            Self::Nodes => matches!(delimiter, "," | " "),
            Self::State => delimiter == " ",
            _ => false,
        }
    }
}

/// The columns of a file, in order.
#[derive(Debug, Clone)]
pub(super) struct Columns {
    pub(super) fields: Vec<Field>,
    /// As the header has them.
    pub(super) names: Vec<String>,
    /// Where the free text that is read is: `JobName`, `Constraints` and `SubmitLine`.
    pub(super) texts: [Option<usize>; 3],
    /// Whether a name is spelled as sacct spells none.
    has_underscores: bool,
    positions: Box<[Option<usize>; Field::Unknown as usize + 1]>,
}

impl Columns {
    /// What XDMoD asks of sacct, without a header.
    pub(super) const XDMOD: &str = "jobid,jobidraw,cluster,partition,qos,account,group,gid,user,uid,\
        submit,eligible,start,end,elapsed,exitcode,state,nnodes,ncpus,reqcpus,reqmem,reqtres,\
        alloctres,timelimit,nodelist,jobname";

    pub(super) fn new<'a>(names: impl IntoIterator<Item = &'a str>) -> Self {
        let names: Vec<_> = names.into_iter().collect();
        let has_underscores = names.iter().any(|name| name.contains('_'));
        let texts = ["jobname", "constraints", "submitline"]
            .map(|text| names.iter().position(|name| key(name) == text));
        let fields: Vec<_> = names.iter().copied().map(Field::named).collect();
        let names = names.into_iter().map(String::from).collect();
        let mut positions = Box::new([None; _]);
        for (position, &field) in fields.iter().enumerate().rev() {
            positions[field as usize] = Some(position);
        }
        Self { fields, names, texts, has_underscores, positions }
    }

    pub(super) fn position(&self, field: Field) -> Option<usize> {
        self.positions[field as usize]
    }

    pub(super) fn has_any(&self, fields: &[Field]) -> bool {
        fields.iter().any(|&field| self.position(field).is_some())
    }

    /// How many columns have a name that sacct uses.
    pub(super) fn known(&self) -> usize {
        self.fields.iter().filter(|field| !matches!(field, Field::Blank | Field::Unknown)).count()
    }

    /// Whether two or more are not also the columns of a CSV job file.
    pub(super) fn are_distinctive(&self) -> bool {
        use Field::{Blank, Cluster, Id, Partition, Submit, Unknown, User};
        let is_shared = |field: &&Field| {
            matches!(field, Id | Submit | User | Cluster | Partition | Blank | Unknown)
        };
        !self.has_underscores && self.fields.iter().filter(|field| !is_shared(field)).count() >= 2
    }

    /// What a replay needs and these columns lack.
    pub(super) fn missing(&self) -> Vec<&'static str> {
        let has_runtime = self.has_any(&[Field::Elapsed, Field::ElapsedSeconds])
            || (self.has_any(&[Field::Start]) && self.has_any(&[Field::End]));
        let needs = [
            (self.has_any(&[Field::Submit]), "`Submit`"),
            (has_runtime, "`Elapsed` (or `Start` and `End`)"),
            (self.has_any(&[Field::Cpus, Field::AllocatedTres, Field::RequestedCpus]), "`NCPUS`"),
        ];
        needs.into_iter().filter(|(met, _)| !met).map(|(_, name)| name).collect()
    }
}
