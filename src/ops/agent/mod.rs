//! Coding agents: wiring their hooks, and acting on the events that those report.

mod briefing;
pub mod event;
pub mod health;
mod lifecycle;

mod tools;
mod trees;
mod visit;
pub mod wiring;
