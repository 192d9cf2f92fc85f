//! Reports for patches.
