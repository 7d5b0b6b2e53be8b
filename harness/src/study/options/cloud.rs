//! Renting cores when jobs wait.

use gridweave_core::{Elastic, Span};

use super::{Candidate, Kind};
use crate::Error;
use crate::input::OneOrMore;
use crate::output::plural;
use crate::scenario::spec::{Patience, SiteTable, Spec};
use crate::study::model::{Model, keep_apart};

/// The sizes of the clouds that a study thinks of, as shares of the sites' own cores. The size caps the bill.
const SIZES: [f64; 3] = [0.125, 0.5, 2.0];
const BOOT: Span = Span::from_mins(5);
const IDLE: Span = Span::from_mins(10);

/// The scenario's own elastic sites, or else a few sizes of one if there is a price for it.
pub(in crate::study) fn options(model: &Model) -> Result<Vec<Candidate>, Error> {
    let given = &model.scenario;
    let price = given.spec().costs.as_ref().and_then(|costs| costs.cloud_core_hour);
    if given.sites().iter().all(|site| site.elastic.is_some()) {
        return Ok(Vec::new());
    } else if given.sites().iter().any(|site| site.elastic.is_some()) {
        return Ok(vec![option(model, None, price)?]);
    }
    let cores: f64 = given.sites().iter().map(|site| f64::from(site.cores.0)).sum();
    let room = f64::from(gridweave_core::Site::MAX_CORES.0) - cores;
    let mut sizes = Vec::from_iter(SIZES.map(|share| (share * cores).ceil().min(room) as u32));
    sizes.dedup();
    sizes.retain(|&size| size > 0 && price.is_some());
    let is_taken = |name: &String| {
        given.sites().iter().any(|site| site.name == *name)
            || given.spec().site.iter().any(|table| *table.name == *name)
    };
    let mut names =
        std::iter::successors(Some("cloud".to_owned()), |name| Some(format!("rented-{name}")));
    let mut table = SiteTable::named(&names.find(|name| !is_taken(name)).unwrap_or_default());
    let mut elastic = Elastic::default();
    (elastic.boot, elastic.idle) = (BOOT, IDLE);
    table.elastic = Some(elastic);
    let sized = |size| SiteTable { cores: Some(OneOrMore::one(size)), ..table.clone() };
    sizes.into_iter().map(|size| option(model, Some(sized(size)), price)).collect()
}

fn option(model: &Model, added: Option<SiteTable>, price: Option<f64>) -> Result<Candidate, Error> {
    let scenario = model.scenario.patched(|spec| {
        spec.site.extend(added);
        open_only_clouds(spec, price);
    })?;
    let nearest = model.system().nearest(&scenario)?;
    let clouds = || scenario.sites().iter().filter(|site| site.elastic.is_some());
    let cores = plural(clouds().map(|site| site.cores.0 as usize).sum(), "core");
    let Elastic { boot, idle, .. } = clouds().find_map(|site| site.elastic).unwrap_or_default();
    let action = format!("Rent up to {cores} in a cloud when jobs wait");
    let mut option =
        Candidate::new(Kind::Cloud, format!("rent up to {cores}"), action, nearest.scenario)?;
    option.details.push(format!(
        "A rented node takes {boot} to start, stops when it has been idle for {idle}, and is paid for while it is up."
    ));
    option.details.extend(nearest.differences);
    option.curve = Some("rented cores".into());
    Ok(option)
}

/// The sites lend each other nothing, and the terms for their guests do not bind a cloud.
fn open_only_clouds(spec: &mut Spec, price: Option<f64>) {
    keep_apart(spec);
    for table in &mut spec.site {
        let terms = table.sharing.get_or_insert_default();
        if table.elastic.is_some() {
            terms.lend_at_most.get_or_insert(1.0);
            table.price = table.price.take().or(price.map(OneOrMore::one));
        } else {
            terms.lend_at_most = Some(0.0);
        }
        terms.reclaim_after = Some(Patience::Never(false));
    }
}
