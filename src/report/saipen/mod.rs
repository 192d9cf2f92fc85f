//! Reports for saipen.
