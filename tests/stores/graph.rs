//! The graph store suite.
