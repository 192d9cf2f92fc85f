//! The plain values that every other module speaks in. Nothing here touches git or the disk.

mod agent;
mod failure;
mod object;
mod owner;
mod path;
mod storage;
mod text;
mod time;

pub use agent::{Actor, AgentName};
pub use failure::{Failure, Severity};
pub use object::{Entry, FileMode, ObjectId};
pub use owner::{ChangeId, Credit, Evidence, Mark, Owner, PatchOrigin, State};
pub use path::RepoPath;
pub use storage::Storage;
pub use text::{counted, printable, shell_word};
pub use time::Timestamp;
