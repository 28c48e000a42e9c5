//! The two processes of Bottega's own that each sandbox has.
//!
//! `bottega` can play both parts, and does where this is missing. But each copy of a program that
//! large has megabytes of addresses to relocate, which no other copy shares.

fn main() -> std::process::ExitCode {
    bottega_sandbox::supervise_if_asked();
    std::process::ExitCode::from(2)
}
