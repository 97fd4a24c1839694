//! The accounts store suite.
