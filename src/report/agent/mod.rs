//! What we say about coding agents, and to them.

pub mod briefing;
pub mod health;
pub mod wiring;
