//! A sub's OUTBOX.
