//! The tests of the container format.

mod container;
