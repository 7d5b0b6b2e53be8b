//! The first phase: cutting the system graph into subtrees (section 5.3.1).

use super::Clusters;
use crate::Error;
use crate::error::{none_negative, not_negative};

/// Computers with a capability each, and links with a cost each.
///
/// Two linked computers are as unlike as the logarithms of their capabilities differ, plus the
/// [weighted](Self::with_link_weight) cost of their link. Each term is divided by its largest value
/// in the graph, so units do not matter.
#[derive(Debug, Clone, PartialEq)]
pub struct SystemGraph {
    log_capabilities: Vec<f64>,
    links: Vec<(usize, usize, f64)>,
    link_weight: f64,
    max_size: usize,
}

impl SystemGraph {
    /// A graph from each computer's capability (w), and undirected links `(a, b, cost)`. A
    /// capability of 0 counts as the lowest other one.
    ///
    /// # Errors
    ///
    /// A capability or a cost that is negative or not finite, or a link to a computer that does not exist.
    pub fn new(
        capabilities: impl AsRef<[f64]>,
        links: impl IntoIterator<Item = (usize, usize, f64)>,
    ) -> Result<Self, Error> {
        let capabilities = capabilities.as_ref();
        none_negative(capabilities, "capabilities")?;
        let (links, count): (Vec<_>, _) = (links.into_iter().collect(), capabilities.len());
        for (index, &(a, b, cost)) in links.iter().enumerate() {
            not_negative(cost, || format!("the cost of links[{index}]"))?;
            if a.max(b) >= count {
                let entry = format!("an end of links[{index}]");
                return Err(Error::range(entry, a.max(b) as f64, format!("below {count}")));
            }
        }
        let lowest = capabilities.iter().copied().filter(|&value| value > 0.0).reduce(f64::min);
        let log = |&value: &f64| libm::log(value.max(lowest.unwrap_or(1.0)));
        let log_capabilities = capabilities.iter().map(log).collect();
        Ok(Self { log_capabilities, links, link_weight: 1.0, max_size: usize::MAX })
    }

    /// Sets how much link cost counts against capability. The default is 1; 0 ignores it.
    ///
    /// # Errors
    ///
    /// A weight that is negative or not finite.
    pub fn with_link_weight(self, weight: f64) -> Result<Self, Error> {
        Ok(Self { link_weight: not_negative(weight, || "the link weight".into())?, ..self })
    }

    /// Sets the most computers that a group may have. The default is no limit.
    ///
    /// # Errors
    ///
    /// A size of 0.
    pub fn with_max_size(self, max_size: usize) -> Result<Self, Error> {
        if max_size == 0 {
            return Err(Error::range("the size of a group", 0.0, "at least 1"));
        }
        Ok(Self { max_size, ..self })
    }

    /// Joins the most alike neighbors until `groups` groups are left, so that each is a subtree of
    /// the graph. More are left if the graph is not connected or the size limit stops a join.
    ///
    /// # Errors
    ///
    /// Asking for no group.
    pub fn cluster(&self, groups: usize) -> Result<Clusters, Error> {
        if groups == 0 {
            return Err(Error::range("the number of groups", 0.0, "at least 1"));
        }
        let count = self.log_capabilities.len();
        let mut group_of: Vec<usize> = (0..count).collect();
        let mut members: Vec<Vec<usize>> = (0..count).map(|computer| vec![computer]).collect();
        let mut left = count;
        for (_, a, b) in self.links_by_likeness() {
            if left <= groups {
                break;
            }
            let mut pair = [group_of[a], group_of[b]];
            pair.sort_by_key(|&group| members[group].len());
            let [small, large] = pair;
            if small != large && members[small].len() + members[large].len() <= self.max_size {
                let moved = std::mem::take(&mut members[small]);
                moved.iter().for_each(|&computer| group_of[computer] = large);
                members[large].extend(moved);
                left -= 1;
            }
        }
        members.retain(|group| !group.is_empty());
        members.iter_mut().for_each(|group| group.sort_unstable());
        members.sort_unstable();
        Ok(Clusters::new(members))
    }

    /// `(unlikeness, a, b)`, ascending. Ties keep the order given.
    fn links_by_likeness(&self) -> Vec<(f64, usize, usize)> {
        let step = |a: usize, b: usize| (self.log_capabilities[a] - self.log_capabilities[b]).abs();
        let (mut widest, mut dearest) = (f64::MIN_POSITIVE, f64::MIN_POSITIVE);
        for &(a, b, cost) in &self.links {
            (widest, dearest) = (widest.max(step(a, b)), dearest.max(cost));
        }
        let weigh = |&(a, b, cost): &(usize, usize, f64)| {
            (step(a, b) / widest + self.link_weight * (cost / dearest), a, b)
        };
        let mut links: Vec<_> = self.links.iter().map(weigh).collect();
        links.sort_by(|x, y| x.0.total_cmp(&y.0));
        links
    }
}
