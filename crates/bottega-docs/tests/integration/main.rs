//! Tests that run the real binary.
#![cfg(test)]

mod commands;
mod support;
