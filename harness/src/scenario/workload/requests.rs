//! Drawing what generated jobs ask for besides cores and time.

use std::sync::Arc;

use gridweave_core::Request;
use rustc_hash::FxHashMap;

use super::arrivals::Size;
use super::draw::Draw;
use crate::scenario::spec::Generator;

/// The requests that have been drawn, each once.
#[derive(Default)]
pub(super) struct Requests {
    pub(super) in_order: Vec<Arc<Request>>,
    places: FxHashMap<Request, usize>,
}

impl Requests {
    pub(super) fn place_of(&mut self, request: Request) -> usize {
        *self.places.entry(request).or_insert_with_key(|request| {
            self.in_order.push(request.clone().into());
            self.in_order.len() - 1
        })
    }
}

impl Generator {
    pub(super) fn has_requests(&self) -> bool {
        let lists = [
            self.nodes.len(),
            self.memory.len(),
            self.gpus.len(),
            self.accounts.len(),
            self.qos.len(),
        ];
        lists != [0; 5] || self.exclusive_share > 0.0
    }

    /// What the jobs of one burst ask for. Each key takes one value from `draw` even if it is not set,
    /// so that setting one leaves the others as they were.
    pub(super) fn request(&self, cores: u32, user: usize, home: Size, draw: &mut Draw) -> Request {
        fn pick<T: Clone>(values: &[T], draw: &mut Draw) -> Option<T> {
            values.get(draw.below(values.len())).cloned()
        }
        let mut request = Request::default();
        let most_nodes = match home.nodes {
            0 => cores,
            nodes => nodes.min(cores),
        };
        request.nodes = pick(&self.nodes, draw).map(|nodes| nodes.min(most_nodes));
        request.memory = pick(&self.memory, draw);
        request.gpus = pick(&self.gpus, draw).unwrap_or(0);
        request.exclusive = draw.chance(self.exclusive_share);
        request.qos = pick(&self.qos, draw);
        let any = pick(&self.accounts, draw);
        let own = user.checked_rem(self.accounts.len()).filter(|_| self.users > 0);
        request.account = own.map(|own| self.accounts[own].clone()).or(any);
        request
    }
}
