//! All integration tests, in one binary because each binary takes long to link.

#[cfg(feature = "cli")]
mod command;
mod common;
mod config;
mod crosscheck;
mod devices;
mod files;
mod gates;
mod hills;
mod invariants;
mod known;
mod pipeline;
mod presets;
mod queries;
mod random;
mod resident;
mod seeds;
mod soak;
mod validity;
