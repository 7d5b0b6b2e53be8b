//! The orders in which a queue can stand.

mod fair_tree;
mod last_two;
mod least_attained;
mod multifactor;
mod simple;
