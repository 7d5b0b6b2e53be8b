//! End-to-end tests. They form one program, so that they link once.

mod buddy;
mod cases;
mod causes;
mod check;
mod cluster;
mod compare;
mod coterie;
mod fuzz;
mod logs;
mod outputs;
mod pairings;
mod pricing;
mod published;
mod reference;
mod released;
mod scenario;
mod sharing;
mod stacking;
mod study;
mod support;
mod terms;
mod trust;
