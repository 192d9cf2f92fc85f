//! Who wrote the lines of a commit: reading that from the ledger or a git note, and keeping it through rewrites.

mod authorship;
mod carry;
pub mod git_ai;
mod records;

pub use authorship::{Author, Authorship, Part, Source};
pub use carry::carry;
pub use records::Records;
