//! A resource: its specification, its availability, and what it asks of a buddy.

use crate::Error;
use crate::availability::{DAY_HOURS, WEEK_HOURS, availability_gain, to_utc};

/// A computer, a cluster or any other thing for which another can stand in: the paper's
/// *R*(*S*, *A*) with its `MinReq`. Made by [`Resource::builder`].
#[derive(Clone, Debug, PartialEq)]
pub struct Resource {
    name: String,
    /// None for the empty name, which the matching then compares without a call.
    kind: Option<String>,
    attributes: Vec<f64>,
    weights: Vec<f64>,
    minimum: Vec<f64>,
    size: u32,
    utc_offset_hours: f64,
    local_availability: Vec<f64>,
    utc_availability: Vec<f64>,
}

impl Resource {
    /// Starts to describe a resource. Errors and results refer to it by `name`.
    pub fn builder(name: impl Into<String>) -> ResourceBuilder {
        ResourceBuilder {
            name: name.into(),
            kind: String::new(),
            attributes: Vec::new(),
            weights: None,
            minimum: None,
            size: 1,
            utc_offset_hours: 0.0,
            availability: vec![1.0; DAY_HOURS],
        }
    }

    /// Its name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Its kind. Only resources of one kind can be buddies.
    pub fn kind(&self) -> &str {
        self.kind.as_deref().unwrap_or_default()
    }

    /// Its specification, *S*.
    pub fn attributes(&self) -> &[f64] {
        &self.attributes
    }

    /// How much work it holds at once, such as its cores.
    pub fn size(&self) -> u32 {
        self.size
    }

    /// The hours by which its clock is ahead of UTC.
    pub fn utc_offset_hours(&self) -> f64 {
        self.utc_offset_hours
    }

    /// Its availability, *A*, in each hour of its own day or week.
    pub fn availability(&self) -> &[f64] {
        &self.local_availability
    }

    /// Whether `host` is of this resource's kind and meets each of its minimum requirements
    /// (Figure 2, steps 2 and 3-1).
    pub fn accepts(&self, host: &Resource) -> bool {
        self.kind == host.kind
            && self.attributes.len() == host.attributes.len()
            && self.is_met_by(host)
    }

    /// `AvailDiff` (Figure 2, step 3-3): by how much `host` is more available than this resource,
    /// summed over the UTC hours of a day in which it is. From 0 to 24. Where either has a weekly
    /// availability, it is the mean of the seven days.
    pub fn availability_gain(&self, host: &Resource) -> f64 {
        availability_gain(&self.utc_availability, &host.utc_availability)
    }

    pub(crate) fn is_met_by(&self, host: &Resource) -> bool {
        self.minimum.iter().zip(&host.attributes).all(|(least, value)| value >= least)
    }

    /// All that matters of it as a host.
    pub(crate) fn likeness(&self) -> (&str, u32, [Vec<u64>; 2]) {
        let bits = |values: &Vec<f64>| values.iter().map(|value| value.to_bits()).collect();
        (self.kind(), self.size, [&self.attributes, &self.utc_availability].map(bits))
    }

    pub(crate) fn weights(&self) -> &[f64] {
        &self.weights
    }
}

/// The description of a [`Resource`], which [`build`](Self::build) checks.
#[derive(Clone, Debug)]
#[must_use]
pub struct ResourceBuilder {
    name: String,
    kind: String,
    attributes: Vec<f64>,
    weights: Option<Vec<f64>>,
    minimum: Option<Vec<f64>>,
    size: u32,
    utc_offset_hours: f64,
    availability: Vec<f64>,
}

impl ResourceBuilder {
    /// What must match exactly in a buddy, such as the operating system. Empty by default.
    pub fn kind(mut self, kind: impl Into<String>) -> Self {
        self.kind = kind.into();
        self
    }

    /// The specification *S*, such as speed, cache and memory, in the same order for every resource
    /// of the kind. Empty by default.
    pub fn attributes(mut self, attributes: impl Into<Vec<f64>>) -> Self {
        self.attributes = attributes.into();
        self
    }

    /// How much a difference in each attribute matters to this resource, *c*. All 1 by default.
    pub fn weights(mut self, weights: impl Into<Vec<f64>>) -> Self {
        self.weights = Some(weights.into());
        self
    }

    /// The least that a buddy must have of each attribute, `MinReq`. No minimum by default.
    pub fn minimum(mut self, minimum: impl Into<Vec<f64>>) -> Self {
        self.minimum = Some(minimum.into());
        self
    }

    /// How much work it holds at once, such as its cores. 1 by default. Only
    /// [`Method::Balanced`](crate::Method::Balanced) looks at it.
    pub fn size(mut self, size: u32) -> Self {
        self.size = size;
        self
    }

    /// The hours by which its clock is ahead of UTC, such as 5.5 or -8. 0 by default.
    pub fn utc_offset_hours(mut self, hours: f64) -> Self {
        self.utc_offset_hours = hours;
        self
    }

    /// The availability *A*, from 0 to 1, in each local hour: 24 values from midnight, or 168 from
    /// the start of Monday. Always 1 by default.
    pub fn availability(mut self, hours: impl Into<Vec<f64>>) -> Self {
        self.availability = hours.into();
        self
    }

    /// Checks the description.
    ///
    /// # Errors
    ///
    /// If a list has the wrong length or a number is outside its range. The error names the resource.
    pub fn build(self) -> Result<Resource, Error> {
        self.check_lengths()?;
        self.check_ranges()?;
        Ok(Resource {
            weights: self.weights.unwrap_or_else(|| vec![1.0; self.attributes.len()]),
            minimum: self.minimum.unwrap_or_default(),
            utc_availability: to_utc(&self.availability, self.utc_offset_hours),
            local_availability: self.availability,
            name: self.name,
            kind: Some(self.kind).filter(|kind| !kind.is_empty()),
            attributes: self.attributes,
            size: self.size,
            utc_offset_hours: self.utc_offset_hours,
        })
    }

    fn check_lengths(&self) -> Result<(), Error> {
        let attributes = self.attributes.len();
        for (list, values) in [("weights", &self.weights), ("minimum requirements", &self.minimum)]
        {
            if let Some(found) = values.as_ref().map(Vec::len).filter(|&found| found != attributes)
            {
                let resource = self.name.clone();
                return Err(Error::ListLength { resource, list, found, attributes });
            }
        }
        match self.availability.len() {
            DAY_HOURS | WEEK_HOURS => Ok(()),
            found => Err(Error::AvailabilityLength { resource: self.name.clone(), found }),
        }
    }

    fn check_ranges(&self) -> Result<(), Error> {
        let refuse = |what: String, value, range| {
            Err(Error::OutOfRange { resource: self.name.clone(), what, value, range })
        };
        let weights = self.weights.as_deref().unwrap_or_default();
        let minimum = self.minimum.as_deref().unwrap_or_default();
        for (what, values, valid, range) in [
            ("attribute", &self.attributes[..], f64::MIN..=f64::MAX, "finite"),
            ("weight", weights, 0.0..=f64::MAX, "finite and 0 or more"),
            ("minimum requirement", minimum, f64::NEG_INFINITY..=f64::INFINITY, "a number"),
            ("the availability in hour", &self.availability[..], 0.0..=1.0, "from 0 to 1"),
        ] {
            if let Some(index) = values.iter().position(|value| !valid.contains(value)) {
                return refuse(format!("{what} {index}"), values[index], range);
            }
        }
        if !(-24.0..=24.0).contains(&self.utc_offset_hours) {
            return refuse("the UTC offset".into(), self.utc_offset_hours, "from -24 to 24 hours");
        }
        if self.size == 0 {
            return refuse("the size".into(), 0.0, "1 or more");
        }
        Ok(())
    }
}
