//! `reproduce coterie`.

use super::{Findings, Settings};
use crate::Error;

#[derive(Debug, clap::Args)]
pub(crate) struct Flags {}

pub(super) fn run(_flags: &Flags, _settings: &Settings) -> Result<Findings, Error> {
    Err(Error::failure("`reproduce coterie` is not built yet"))
}
