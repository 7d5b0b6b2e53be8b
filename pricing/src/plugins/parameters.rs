//! The five schedulers' names and parameters.

use gridweave_core::{ParameterError, Setup, Span, register};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::scheduler::Splitter;
use super::settings::Settings;
use crate::Scheme;

macro_rules! scheduler {
    (
        $(#[$doc:meta])* $name:literal, $scheme:ident
        $(, published: $drain:literal, $partners:literal)?
        $(; $(#[$printed_doc:meta])+ $printed:ident)?
    ) => {
        $(#[$doc])*
        #[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
        #[serde(default, deny_unknown_fields)]
        struct $scheme {
            /// The mean time between a busy site's solves. A surge of jobs brings one forward.
            interval: Span,
            /// The time over which a site averages its arrival rate.
            window: Span,
            /// A site holds back the rate that would clear its queue in this time. 0 ignores
            /// queues, as the thesis does.
            $(#[schemars(extend("x-published" = $drain))])?
            drain: Span,
            /// Whether the game is played over the cores that sites lend and the jobs that may move.
            /// If not, it is played over all cores and all jobs, as in the thesis.
            #[schemars(extend("x-published" = false))]
            within_terms: bool,
            /// How many sites may be offered one job, each on condition that it waits less there than at
            /// home. With 0, a job queues wherever it is drawn, as in the thesis.
            #[schemars(range(max = 32))]
            #[schemars(extend("x-published" = 0))]
            offers: u8,
            /// The most sites that a site polls for one solve.
            #[schemars(range(min = 1, max = 10_000))]
            $(#[schemars(extend("x-published" = $partners))])?
            partners: u16,
            /// Bargaining goes up to this share above the seller's list price. The site attributes
            /// `min_price` and `max_price` are the least that it takes and the most that it pays.
            #[schemars(range(min = 0.0, max = 100.0))]
            markup: f64,
            /// The standard prices on a bargainer's ladder. More cost more messages.
            #[schemars(range(min = 2, max = 1000))]
            rungs: u16,
            $(
                $(#[$printed_doc])+
                #[serde(skip_serializing_if = "std::ops::Not::not")]
                #[schemars(extend("x-published" = true))]
                $printed: bool,
            )?
        }

        impl Default for $scheme {
            fn default() -> Self {
                Self {
                    interval: Span::from_mins(30),
                    window: Span::from_hours(1),
                    drain: Span::from_hours(1),
                    within_terms: true,
                    offers: 4,
                    partners: 8,
                    markup: 0.25,
                    rungs: 9,
                    $($printed: false,)?
                }
            }
        }

        impl $scheme {
            fn build(&self, setup: &mut Setup) -> Result<Vec<Splitter>, ParameterError> {
                let settings = Settings {
                    scheme: Scheme::$scheme,
                    is_printed: [$(self.$printed)?].contains(&true),
                    interval: self.interval,
                    window: self.window,
                    drain: Some(self.drain).filter(|drain| !drain.is_zero()),
                    within_terms: self.within_terms,
                    offers: self.offers.into(),
                    partners: self.partners.into(),
                    markup: self.markup,
                    rungs: self.rungs,
                };
                build(settings, setup)
            }
        }

        register!(scheduler, $name, $scheme, build = $scheme::build);
    };
}

fn build(settings: Settings, setup: &mut Setup) -> Result<Vec<Splitter>, ParameterError> {
    for (key, span) in [("interval", settings.interval), ("window", settings.window)] {
        if span.is_zero() {
            return Err(ParameterError::new(key, "must be more than 0"));
        }
    }
    for site in setup.sites() {
        for key in ["min_price", "max_price"] {
            if let Some(price) = site.attributes.get(key).filter(|p| !(0.0..=1e12).contains(*p)) {
                let problem =
                    format!("of site {:?} must be from 0 to 1e12, not {price}", site.name);
                return Err(ParameterError::new(key, problem));
            }
        }
    }
    Ok(setup.each_site(|_| Splitter::new(settings)))
}

scheduler! {
    /// Bargains for prices, and splits this site's jobs at least cost to itself.
    "nash", Nash, published: "0s", 10_000;
    /// If true, a site replies by the thesis's printed formula, which is not its best reply.
    printed
}

scheduler! {
    /// Bargains for prices, and splits jobs over what the sites before this one leave.
    "gosp", Gosp, published: "0s", 10_000
}

scheduler! {
    /// Bargains for prices, and splits jobs at least cost to the whole federation.
    "optimal", Optimal
}

scheduler! {
    /// Bargains for prices, then ignores them and fills sites in their order.
    "fill-first", FillFirst, published: "0s", 10_000
}

scheduler! {
    /// Bargains for prices, then ignores them and fills sites in a random order.
    "fill-random", FillRandom, published: "0s", 10_000
}
