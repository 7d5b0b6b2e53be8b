//! Sites that run different schedulers.

use super::layer::{Layer, LinkInterest, Notice, Question, SchedulerLayer};
use crate::api::Report;
use crate::api::call::Call;
use crate::model::{JobId, SiteId};
use crate::placing::Placement;

/// One layer for each name of a scheduler. Each has an instance for every site, and only those of its
/// own sites are called. Sites that differ just in parameters are in one layer, and so share mail.
pub(crate) struct Mixed {
    pub(crate) layers: Vec<Box<dyn SchedulerLayer>>,
    /// The index of each site's layer.
    pub(crate) of_site: Vec<usize>,
}

impl Mixed {
    fn at(&mut self, site: SiteId) -> &mut dyn SchedulerLayer {
        &mut *self.layers[self.of_site[site.index()]]
    }

    fn are_strangers(&self, a: SiteId, b: SiteId) -> bool {
        self.of_site[a.index()] != self.of_site[b.index()]
    }
}

impl Layer for Mixed {
    fn notify(&mut self, call: Call<'_>, notice: Notice<'_>) {
        match notice {
            // To a scheduler, the link to a site that runs another is never up.
            Notice::Link { peer, is_up: true } if self.are_strangers(call.site, peer) => return,
            Notice::Outcome(job, _) => self.drop_terms(job),
            _ => {}
        }
        self.at(call.site).notify(call, notice);
    }

    fn report(&self, report: &mut Report, is_used: &dyn Fn(usize) -> bool) {
        for (index, layer) in self.layers.iter().enumerate() {
            layer.report(report, &|site| is_used(site) && self.of_site[site] == index);
        }
    }

    fn link_interest(&self, is_up: bool) -> LinkInterest {
        self.layers
            .iter()
            .fold(LinkInterest::default(), |all, layer| all.with(layer.link_interest(is_up)))
    }
}

impl SchedulerLayer for Mixed {
    fn decide(
        &mut self,
        call: Call<'_>,
        job: JobId,
        question: Question<'_>,
        delegate: &mut dyn FnMut(Call<'_>) -> Placement,
    ) -> Placement {
        self.at(call.site).decide(call, job, question, delegate)
    }

    fn admit(
        &mut self,
        call: Call<'_>,
        job: JobId,
        from: SiteId,
        delegate: &mut dyn FnMut(Call<'_>) -> bool,
    ) -> bool {
        if self.are_strangers(call.site, from) {
            self.drop_terms(job);
        }
        self.at(call.site).admit(call, job, from, delegate)
    }

    fn drop_terms(&mut self, job: JobId) {
        self.layers.iter_mut().for_each(|layer| layer.drop_terms(job));
    }
}
