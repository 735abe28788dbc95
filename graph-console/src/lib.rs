//! A command line, a server and triggers for any graph, from a few lines of `main`.
//!
//! ```no_run
//! use graph_console::Console;
//! use graph_runtime::prelude::*;
//!
//! #[state]
//! pub struct Letter {
//!     pub name: String,
//!     pub text: String,
//! }
//!
//! async fn write(state: &Letter, _: &Context) -> NodeResult<LetterUpdate> {
//!     Ok(Letter::update().text(format!("Dear {},", state.name)))
//! }
//!
//! graph! {
//!     pub enum Greeting(state: Letter) { write }
//!     START -> write -> END;
//! }
//!
//! // greet run --set name=Ada
//! fn main() -> std::process::ExitCode {
//!     Console::<Greeting>::new("greet", async |_| Ok(())).document("text").main()
//! }
//! ```

mod cli;
mod console;
mod failure;
mod holder;
mod markdown;
mod ops;
mod options;
mod program;
mod scheduler;
mod server;
mod store;
#[cfg(feature = "temporal")]
mod temporal;
mod terminal;
pub mod testing;
mod text;
mod triggers;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub use console::{Console, NoOptions};
pub use text::read_text;
pub use triggers::Trigger;

/// No lock here is held across code that can panic half way through a change.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The time as a thread's head has it.
fn now_ms() -> u64 {
    jiff::Timestamp::now().as_millisecond().unsigned_abs()
}

/// `BYTES` bytes that nobody can guess, in hexadecimal.
fn random_hex<const BYTES: usize>() -> String {
    let bytes = ring::rand::generate::<[u8; BYTES]>(&ring::rand::SystemRandom::new());
    hex::encode(bytes.expect("the operating system gives random bytes").expose())
}

/// Compares without telling, by the time it takes, how much of a guess was right.
fn is_same_secret(given: &str, secret: &str) -> bool {
    subtle::ConstantTimeEq::ct_eq(given.as_bytes(), secret.as_bytes()).into()
}

/// For this crate's own types, whose keys are all text.
fn to_json(value: impl serde::Serialize) -> serde_json::Value {
    serde_json::to_value(value).expect("JSON can hold it")
}

#[cfg(doctest)]
mod manual {
    #[doc = include_str!("../../docs/command-line.md")]
    mod command_line {}
    #[doc = include_str!("../../docs/triggers.md")]
    mod triggers {}
}
