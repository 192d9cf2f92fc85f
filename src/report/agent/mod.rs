//! What we say about coding agents, and to them.

pub mod wiring;
