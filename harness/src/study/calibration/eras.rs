//! The long times for which a machine was smaller: before it grew, after it shrank, or with nodes down.

use std::ops::Range;

use gridweave_core::{Node, Outage, Span, Time};

use crate::study::recorded::{Ceiling, History, Piece, Usage};

/// A site's history is cut into so many parts, with equally many events.
const PARTS: usize = 200;

/// An era lasts at least this many times the site's slack, which is two days at most sites.
const SHORTEST: u64 = 1440;

/// For at least this share of it, use stood at the lower size while jobs waited.
const PRESSED: f64 = 0.2;

const MOST_ERAS: usize = 4;

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct Era {
    from: Time,
    /// None if it lasts beyond the log.
    until: Option<Time>,
    pub(super) ceiling: Ceiling,
    lost: u32,
}

impl Era {
    pub(super) fn is_whole(self) -> bool {
        self.from == Time::ZERO && self.until.is_none()
    }

    /// The core-seconds for which jobs waited because of it.
    pub(super) fn weight(self) -> f64 {
        f64::from(self.lost) * self.ceiling.pressed_s
    }

    /// It takes the last of the `nodes`, if there are any, and never all.
    pub(super) fn outage(self, nodes: &[Node]) -> Option<Outage> {
        let mut outage = Outage::default();
        (outage.at, outage.drains) = (self.from - Time::ZERO, true);
        outage.duration = self.until.map_or(Span::LIMIT - outage.at, |until| until - self.from);
        let Some(first) = nodes.first() else {
            outage.cores = Some(self.lost);
            return Some(outage);
        };
        let count = ((self.lost + first.cores.0 / 2) / first.cores.0) as usize;
        outage.nodes = nodes
            .iter()
            .skip(nodes.len().saturating_sub(count))
            .map(|own| own.name.clone())
            .collect();
        (1..nodes.len()).contains(&count).then_some(outage)
    }
}

/// Those of a pool of so many cores, the weightiest first.
pub(super) fn find(usage: &Usage, cores: u32, history: &History<'_>) -> Vec<Era> {
    let (first, last) = history.period();
    // After the last submission a log lacks the jobs that kept the machine full.
    let pieces = Vec::from_iter(usage.pieces().take_while(|piece| piece.from < last));
    let length = pieces.len().div_ceil(PARTS).max(8);
    let mut tops = Vec::from_iter(pieces.chunks(length).map(usual_top));
    let waited_s = Vec::from_iter(pieces.chunks(length).map(|part| {
        part.iter().filter(|piece| piece.waiting > 0).map(|piece| piece.seconds()).sum::<f64>()
    }));
    let within = |parts: &Range<usize>| parts.start * length..pieces.len().min(parts.end * length);
    let mut found = Vec::new();
    while let Some(parts) = likeliest(&waited_s, &tops, cores) {
        let own = &pieces[within(&parts)];
        let (ceiling, span) =
            (Ceiling::of(own.iter().copied()), own[own.len() - 1].until - own[0].from);
        if span >= history.slack * SHORTEST
            && ceiling.pressed_s >= PRESSED * span.as_secs_f64()
            && is_smaller(ceiling.level.into(), cores)
        {
            found.push((within(&parts), ceiling));
        }
        tops[parts].fill(u64::MAX);
    }
    found.sort_by_key(|(range, _)| range.start);

    // Each lasts for as long as nothing contradicts it.
    let mut eras: Vec<Era> = Vec::new();
    for (index, (range, ceiling)) in found.iter().enumerate() {
        let passes = |piece: &&Piece| piece.level > ceiling.level.into();
        let before = pieces[..range.start + length].iter().rfind(passes).map(|piece| piece.until);
        let from = before.max(eras.last().and_then(|era| era.until)).unwrap_or(Time::ZERO);
        let after = pieces[range.end - length..].iter().find(passes).map(|piece| piece.from);
        let next = found.get(index + 1).map(|(range, _)| pieces[range.start].from);
        let is_lasting = last - pieces[range.start].from >= (last - first) / 10;
        let until = after.into_iter().chain(next).min().or((!is_lasting).then_some(last));
        let era = Era { from, until, ceiling: *ceiling, lost: cores - ceiling.level };
        eras.extend(until.is_none_or(|until| from < until).then_some(era));
    }
    eras.sort_by(|a, b| b.weight().total_cmp(&a.weight()));
    eras.truncate(MOST_ERAS);
    eras
}

fn is_smaller(level: u64, cores: u32) -> bool {
    level > 0 && level as f64 <= 0.95 * f64::from(cores)
}

/// The level that use passed for a tenth of the time.
fn usual_top(pieces: &[Piece]) -> u64 {
    let mut pieces = pieces.to_vec();
    pieces.sort_unstable_by_key(|piece| std::cmp::Reverse(piece.level));
    let mut left_s = 0.1 * pieces.iter().map(|piece| piece.seconds()).sum::<f64>();
    let top = pieces.into_iter().find(|piece| {
        left_s -= piece.seconds();
        left_s <= 0.0
    });
    top.map_or(0, |piece| piece.level)
}

/// The run of parts that stays under one of their `tops`, and in which jobs waited longest near that top.
fn likeliest(waited_s: &[f64], tops: &[u64], cores: u32) -> Option<Range<usize>> {
    let run = |(index, &top): (usize, &u64)| {
        let is_near =
            |part: &usize| waited_s[*part] > 0.0 && tops[*part] as f64 >= 0.92 * top as f64;
        let first =
            (0..=index).rev().take_while(|&part| tops[part] <= top).filter(is_near).last()?;
        let last =
            (index..tops.len()).take_while(|&part| tops[part] <= top).filter(is_near).last()?;
        let near_s = (first..=last).filter(is_near).map(|part| waited_s[part]).sum::<f64>();
        Some((first..last + 1, near_s * (u64::from(cores) - top) as f64))
    };
    let runs = tops.iter().enumerate().filter(|&(_, &top)| is_smaller(top, cores)).filter_map(run);
    runs.filter(|(parts, _)| parts.len() >= 3)
        .max_by(|a, b| a.1.total_cmp(&b.1))
        .map(|(parts, _)| parts)
}
