//! Use cases for saipen.
