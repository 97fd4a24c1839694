//! The posts store suite.
