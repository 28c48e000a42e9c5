//! The smallest program that can stand behind a sandbox, for this crate's tests and benchmark.

fn main() -> std::process::ExitCode {
    bottega_sandbox::supervise_if_asked();
    std::process::ExitCode::from(2)
}
