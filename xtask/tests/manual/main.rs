//! The manual is true: its examples run, its links lead somewhere, and its generated pages are current.

mod commands_page;
mod examples;
mod keys_page;
mod links;
mod page;
mod shell;
