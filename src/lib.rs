//! Lets several coding agents and a person share one git working tree.
