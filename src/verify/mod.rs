//! Verdicts on patches.
