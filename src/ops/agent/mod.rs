//! Coding agents: wiring their hooks, and acting on the events that those report.

pub mod wiring;
