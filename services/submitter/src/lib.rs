//! Generates data sets and grades a server against them.
