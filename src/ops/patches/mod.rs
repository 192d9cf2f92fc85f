//! Use cases for patches.
