//! Tests of the IR through its text form.

mod text;
mod verify;
