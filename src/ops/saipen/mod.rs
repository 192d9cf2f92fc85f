//! The use cases of a SAIPEN workspace.

mod collect;
mod cut;
mod hand_over;
mod init;
mod lifecycle;
mod overview;
mod progress;
mod recover;
mod role;
mod roster;
mod session;
mod snapshot;
mod spawn;
mod tickets;

pub use collect::{Collected, Trespass};
pub use cut::{Cut, Penned};
pub use hand_over::Finding;
pub use init::{Initialised, init};
pub use overview::{EventView, Overview, TicketView, Validation, validate};
pub use progress::{PhaseChange, log_applied_patch};
pub use recover::{Recovered, recover};
pub use role::{Role, identify, leave};
pub use roster::{EntryView, SubView, sub_status, subs};
pub use session::{Logged, Session, workspace};
pub use tickets::NewTicket;
