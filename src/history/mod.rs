//! Who wrote the lines of a commit: reading that from the ledger or a git note, and keeping it through rewrites.

mod authorship;
mod carry;
mod claims;
pub mod git_ai;
mod records;

pub use authorship::{Author, Authorship, Part, Source};
pub use carry::{carry, foresee};
pub use claims::check_note;
pub use records::Records;
