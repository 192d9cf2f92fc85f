//! The use cases of a SAIPEN workspace.

mod collect;
mod cut;
mod hand_over;
mod init;
mod lifecycle;
mod overview;
mod pen;
mod progress;
mod recover;
mod role;
mod roster;
mod session;
mod snapshot;
mod spawn;
mod tickets;
mod trespass;

pub use hand_over::Finding;
pub use init::init;
pub use overview::validate;
pub use progress::{PhaseChange, log_applied_patch};
pub use recover::recover;
pub use role::{identify, leave};
pub use roster::{sub_status, subs};
pub use session::{Session, workspace};
pub use tickets::NewTicket;
